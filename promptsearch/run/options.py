"""What `run` was asked to do."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RunOptions:
    config: Path = Path("search.yaml")
    out: Path = Path("out")
    target: str | None = None
    seeds: tuple[int, ...] | None = None
    search_only: bool = False
    dry_run: bool = False
    allow_same_family: bool = False
    strict_resolution: bool = False
    max_attempts: int | None = None
    run_id: str | None = None
    all_seeds: tuple[int, ...] | None = None
    """For one part of a run on several machines: the whole run's seeds, among which the budget is shared."""
    parts: tuple[Path, ...] = ()
    """The folders of `--from`."""
    candidates: tuple[str, ...] = ()
    """Each `--candidate`: FILE, or NAME=FILE."""
