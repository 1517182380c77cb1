"""What `promptsearch eval` was asked to do."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from promptsearch.evalset.case import Split


@dataclass(frozen=True)
class Options:
    config: Path
    target: str | None = None
    prompt: Path | None = None
    split: Split = "validation"
    base: str | None = None
