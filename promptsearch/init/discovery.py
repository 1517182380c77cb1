"""What a repository tells about itself: its prompt, its evalset and its base branch."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from promptsearch.evalset.names import SPLIT_NAMES
from promptsearch.git.command import Commands
from promptsearch.prompt.location import ANNOTATION_ENDING, MANIFEST_ENDING, POINTER

_TEXT = {".txt", ".md", ".prompt", ".prompty", ".j2", ".jinja", ".jinja2"}
_DATA = {".json", ".yaml", ".yml"}
_TABLES = {".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx"}
_CASES = "eval(s|set)?|cases"
_HOUSEKEEPING = re.compile(
    r"readme|licen[cs]e|copying|notice|changelog|changes|contributing|code_of_conduct|security|authors|todo"
    r"|agents|claude|requirements.*|constraints|cmakelists|robots",
    re.IGNORECASE,
)


def likely_prompts(folder: Path) -> list[str]:
    files = [file for file in _files(folder) if not file.name.endswith((MANIFEST_ENDING, ANNOTATION_ENDING))]
    revised = {file.parent for file in files if file.name == POINTER and file.parent.name}
    loose = [file for file in files if file.parent not in revised and not _HOUSEKEEPING.fullmatch(file.stem)]
    named = [file for file in _saying("prompt", loose) if file.suffix.lower() in _TEXT | _DATA]
    named = [file for file in named if not re.fullmatch(_CASES, file.stem)]
    found = [*revised, *named] or [file for file in loose if file.suffix.lower() in _TEXT]
    return sorted(map(str, found))


def likely_evalsets(folder: Path) -> list[str]:
    files = _files(folder)
    tables = [file for file in files if file.suffix.lower() in _TABLES]
    data = [file for file in files if file.suffix.lower() in _DATA]
    return sorted(map(str, _saying(_CASES, tables) or tables or _saying(_CASES, data)))


def by_split(paths: Sequence[str]) -> dict[str, str] | None:
    """When the paths are one file for each split, such as train.csv, dev.csv and test.csv."""
    named = {SPLIT_NAMES.get(PurePosixPath(path).stem.lower()): path for path in paths}
    found: dict[str, str] = {split: named[split] for split in SPLIT_NAMES.values() if split in named}
    return found if len(found) == len(paths) == 3 else None


def base_branch(root: Path) -> str:
    """Origin's default branch as far as this clone knows it, else the branch that is checked out."""
    git = Commands(root)
    if default := git.attempt("symbolic-ref", "refs/remotes/origin/HEAD").text:
        return default.removeprefix("refs/remotes/origin/")
    for prefix in ("refs/remotes/origin", "refs/heads"):
        for name in ("main", "master"):
            if git.attempt("show-ref", "--verify", f"{prefix}/{name}").ok:
                return name
    return git.attempt("branch", "--show-current").text or "main"


def _files(folder: Path) -> list[PurePosixPath]:
    """Those that are or could be committed, outside hidden folders."""
    listed = Commands(folder).run("ls-files", "-z", "--cached", "--others", "--exclude-standard").records
    files = {PurePosixPath(path) for path in listed if (folder / path).is_file()}
    return [file for file in files if not any(part.startswith(".") for part in file.parts)]


def _saying(words: str, files: Sequence[PurePosixPath]) -> list[PurePosixPath]:
    return [file for file in files if re.search(words, str(file), re.IGNORECASE)]
