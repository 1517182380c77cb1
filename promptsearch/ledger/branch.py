"""The ledger's branch: read whole and checked, and appended to by fast-forward only."""

import random
import re
import time
from collections.abc import Callable, Sequence

from promptsearch.config.project import Project
from promptsearch.errors import InputError, ServiceError
from promptsearch.git import Commit, Repo
from promptsearch.ledger.citations import citations
from promptsearch.ledger.log import FILE, BrokenLedger, Log
from promptsearch.records.entries import LedgerEntry

BRANCH = "promptsearch/ledger"
MOST_RACES = 60  # Each race has a winner, so this many jobs can append at once.
MOST_FAILED_PUSHES = 3  # A push that fails this often without a race will not mend by itself.
_ACTIONS = {
    "open": "Open the holdout",
    "seen": "Record seen cases",
    "outputs": "Record disagreements",
    "labels": "Record labels",
    "score": "Record scores",
}
_TRAILER = re.compile(r"^Last-entry: ([0-9a-f]{64})$", re.MULTILINE)


class Ledger:
    """Reads and appends to the ledger: on origin, or in this repository when it has no origin."""

    def __init__(self, repo: Repo, project: Project) -> None:
        self._repo = repo
        self._project = project
        self._checked: tuple[str | None, Log] = (None, Log())

    def read(self) -> Log:
        """Fetches and checks the log. Raises BrokenLedger if it was tampered with."""
        return self._read_tip()[1]

    def check_push(self) -> None:
        """Proves that we may push, without changing the ledger."""
        if self._repo.has_origin:
            self._repo.check_push()

    def append(self, make: Callable[[Log], Sequence[LedgerEntry]]) -> Log:
        """Appends what `make` returns for the fresh log, in one commit.

        After a lost race, or a push whose outcome is unknown, `make` is called again: it must look for its
        own entry and recheck the budget.
        """
        failures = 0
        for attempt in range(MOST_RACES):
            tip, log = self._read_tip()
            if not (entries := make(log)):
                return log
            longer = log.extended(entries)
            commit = self._repo.commit(tip, {FILE: longer.data}, commit_message(entries, longer.last_hash))
            try:
                if self._advance(tip, commit):
                    self._checked = (commit, longer)
                    return longer
            except ServiceError:
                if (failures := failures + 1) == MOST_FAILED_PUSHES:
                    raise
            # A random, growing pause keeps the losers of a race from meeting again.
            time.sleep(random.uniform(0, min(2.0, 0.1 * 2**attempt)))
        raise ServiceError(f"The branch {BRANCH} stayed busy for {MOST_RACES} tries. Run again to resume.")

    def _advance(self, tip: str | None, commit: str) -> bool:
        if self._repo.has_origin:
            return self._repo.push(commit, BRANCH)
        return self._repo.move_branch(BRANCH, commit, expected=tip)

    def _read_tip(self) -> tuple[str | None, Log]:
        tip = self._tip()
        if tip != self._checked[0]:
            self._checked = (tip, read_history(self._repo, tip) if tip else Log())
        self._check_citations(*self._checked)
        return self._checked

    def _tip(self) -> str | None:
        local = f"refs/heads/{BRANCH}"
        if not self._repo.has_origin:
            return self._repo.resolve(local)
        tip = self._repo.fetch(local)
        if tip is None and self._repo.resolve(local):
            raise InputError(
                "The ledger is here but not on origin. Run `git push origin 'refs/heads/promptsearch/*'`."
            )
        return tip

    def _check_citations(self, tip: str | None, log: Log) -> None:
        for path, citation in citations(self._project).items():
            if not {citation.opening, citation.last} <= log.ends.keys():
                fault = "no longer holds it" if tip else "is missing"
                raise BrokenLedger(
                    f"{path} cites a scoring, but the branch {BRANCH} {fault}. "
                    "Push the branch from a clone that has it. In a copy of another repository, "
                    "delete the manifest."
                )


def commit_message(entries: Sequence[LedgerEntry], last_hash: str | None) -> str:
    first = entries[0]
    action = _ACTIONS[first.kind]
    return f"{action} of {first.target} for {first.run_id}\n\nLast-entry: {last_hash}\n"


def read_history(repo: Repo, tip: str) -> Log:
    """Reads the log at `tip`. Raises BrokenLedger unless every commit up to it only appended.

    Reading each version of the file would take quadratic time. Instead a commit's message names the hash
    of its last entry, which through the chain stands for everything before it.
    """
    commits = repo.commits(tip)
    log = Log(_content(repo, tip))
    later, later_length = tip, len(log.data)
    for commit, size in zip(reversed(commits), reversed(repo.sizes(commits, FILE)), strict=True):
        if len(commit.parents) > 1:
            raise _broken(f"commit {commit.sha[:12]} is a merge")
        length, is_start = _compare_version(repo, commit, size, log)
        if length > later_length:
            raise _broken(f"commit {later[:12]} removed entries")
        if not is_start:
            raise _broken(f"entries that commit {commit.sha[:12]} holds were later changed")
        later, later_length = commit.sha, length
    return log


def _compare_version(repo: Repo, commit: Commit, size: int | None, log: Log) -> tuple[int, bool]:
    """The length of the file in `commit`, and whether `log` starts with it."""
    trailer = _TRAILER.search(commit.message)
    if trailer and (end := log.ends.get(trailer[1])) and size in (end, None):
        return end, True
    content = _content(repo, commit.sha)
    return len(content), log.data.startswith(content)


def _content(repo: Repo, commit: str) -> bytes:
    tree = repo.tree(commit)
    return tree.read(FILE) if tree.files(FILE) == [FILE] else b""


def _broken(fault: str) -> BrokenLedger:
    return BrokenLedger(
        f"{FILE}: {fault}, but commits may only append. Reset its branch to its last intact commit."
    )
