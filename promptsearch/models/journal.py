"""A file of JSON lines that survives being cut off at any byte."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class Journal:
    """With no file it keeps nothing."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file

    def read(self) -> Iterator[Any]:
        if self._file and self._file.exists():
            with self._file.open("rb") as lines:
                for line in lines:
                    # The blank first line, or one that a kill or a full disk tore.
                    with contextlib.suppress(ValueError):
                        yield json.loads(line)

    def append(self, entry: dict[str, Any]) -> None:
        if self._file:
            with self._file.open("a", encoding="ascii") as lines:
                # The line break comes first, so that a torn line cannot spoil the next.
                lines.write("\n" + json.dumps(entry))
