"""A run's folder. It holds the latest run; earlier ones move to `_earlier/<run id>`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from promptsearch.errors import InputError
from promptsearch.files import write_text
from promptsearch.records.journal import Journal
from promptsearch.records.manifest import Manifest
from promptsearch.records.record import Record, now
from promptsearch.records.run import CaseRecord, SearchRecord, Status, TrialRecord

R = TypeVar("R", bound=Record)

EARLIER = "_earlier"
REPORT = "report.html"
SHEET = "labels.csv"
COMPARISON = "compare.html"
LOCK_SECONDS = 0.2
"""Long enough to outwait `status`, which takes the lock to see whether it is free."""
KILLED = "its process was killed, or its machine went down"
JOURNALS = (".replies.jsonl", ".spend.jsonl")
RECORDS = (
    *JOURNALS,
    "winner.*",
    "manifest.json",
    "search.json",
    "trials.jsonl",
    "cases.jsonl",
    "pr_body.md",
    REPORT,
    SHEET,
    "status.json",  # last, so that a move that was cut short is taken up again
)


def keep_out_of_git(folder: Path) -> None:
    """Has git ignore what promptsearch writes in the folder. A `.gitignore` of the user's own is left alone."""
    names = (*RECORDS, COMPARISON, f"{EARLIER}/", ".lock", ".queue.lock", ".*.partial", ".gitignore")
    ignore, lines = folder / ".gitignore", [f"/{name}" for name in names]
    if not ignore.exists() or set(ignore.read_text(encoding="utf-8", errors="replace").split()) < set(lines):
        write_text(ignore, "".join(f"{line}\n" for line in lines))


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other runs out of the folder, and the folder out of `git status`."""
        if self.status() is None and (foreign := [f for name in RECORDS for f in self.path.glob(name)]):
            raise InputError(
                f"{foreign[0]} is in the way, and no run wrote it. Choose another folder with --out."
            )
        self.path.mkdir(parents=True, exist_ok=True)
        keep_out_of_git(self.path)
        try:
            with FileLock(self.path / ".lock", timeout=LOCK_SECONDS):
                yield
        except Timeout:
            raise InputError(
                f"Another run is using {self.path}. Wait for it, or give this one its own --out."
            ) from None

    def archive(self) -> None:
        """Moves the run that is here, if any, out of the way."""
        if (status := self.status()) and status.state != "queued":
            home = self.path / EARLIER
            names = (status.run_id + (f".{n}" if n > 1 else "") for n in range(1, 10_000))
            destination = next(home / name for name in names if not (home / name / "status.json").exists())
            self._move_records(destination)

    def move_to(self, other: RunFolder) -> None:
        """Makes the run that is here the latest run of `other`."""
        other.archive()
        self._move_records(other.path)

    def _move_records(self, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        for file in [file for name in RECORDS for file in self.path.glob(name)]:
            file.replace(destination / file.name)

    @property
    def is_unfinished(self) -> bool:
        """Whether a run began here and has not completed."""
        return (status := self.status()) is not None and status.state not in ("queued", "completed")

    @property
    def is_unproposed(self) -> bool:
        """Whether the search here is under way, and has no reply of a proposer."""
        replies = Journal(self.path / JOURNALS[0]).read()
        return self.search() is None and all(entry.get("role") != "proposer" for entry in replies)

    def stored(self) -> list[RunFolder]:
        """Every run in or below this folder."""
        patterns = ("", "*/", f"{EARLIER}/*/", f"*/{EARLIER}/*/")
        files = (file for each in patterns for file in sorted(self.path.glob(f"{each}status.json")))
        return [RunFolder(file.parent) for file in files]

    def status(self) -> Status | None:
        return self._one(Status, "status.json")

    def true_status(self) -> Status | None:
        """Reads the status, and shows a killed run as failed: it could not say so, but its lock is free."""
        if (status := self.status()) is None or status.state not in ("queued", "running"):
            return status
        if _is_held(self.path / ".lock" if status.state == "running" else self.path.parent / ".queue.lock"):
            return status
        if (latest := self.status()) != status:  # it moved on meanwhile
            return latest
        return status.model_copy(update={"state": "failed", "error": KILLED})

    @property
    def is_archived(self) -> bool:
        return self.path.parent.name == EARLIER

    def manifest(self) -> Manifest | None:
        return self._one(Manifest, "manifest.json")

    def search(self) -> SearchRecord | None:
        return self._one(SearchRecord, "search.json")

    def trials(self) -> list[TrialRecord]:
        latest = {(each.seed, each.trial): each for each in self._lines(TrialRecord, "trials.jsonl")}
        return list(latest.values())

    def cases(self) -> list[CaseRecord]:
        return list({each.case: each for each in self._lines(CaseRecord, "cases.jsonl")}.values())

    def _one(self, kind: type[R], name: str) -> R | None:
        file = self.path / name
        return kind.parse(file.read_bytes(), str(file)) if file.is_file() else None

    def _lines(self, kind: type[R], name: str) -> list[R]:
        file = self.path / name
        # What follows the last line break is still being written.
        lines = file.read_bytes().split(b"\n")[:-1] if file.is_file() else []
        return [kind.parse(line, f"{file}:{number}") for number, line in enumerate(lines, 1)]


@contextlib.contextmanager
def queued(out: Path, targets: Sequence[str]) -> Iterator[None]:
    """Shows these targets as waiting their turn. One with a run to continue keeps that run's status."""
    folders = [RunFolder(out / target) for target in targets]
    with contextlib.ExitStack() as stack:
        # If another run holds the queue or a folder, this one is refused when its turn comes.
        with contextlib.suppress(Timeout, InputError):
            stack.enter_context(FileLock(out / ".queue.lock", timeout=LOCK_SECONDS))
            for target, folder in zip(targets, folders, strict=True):
                with folder.claimed():
                    if (status := folder.status()) is None or status.state in ("queued", "completed"):
                        folder.archive()
                        waiting = Status(run_id="", target=target, setup="", started=now(), updated=now())
                        write_text(folder.path / "status.json", waiting.to_json())
                        stack.callback(_leave_queue, folder)
        yield


def _leave_queue(folder: RunFolder) -> None:
    if (status := folder.status()) and status.state == "queued":
        (folder.path / "status.json").unlink()


def _is_held(lock: Path) -> bool:
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
