"""The ledger's branch: read whole and checked, and appended to by fast-forward only."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence

from promptsearch.config.project import Project
from promptsearch.errors import InputError, ServiceError
from promptsearch.git import Repo
from promptsearch.ledger.citations import citations
from promptsearch.ledger.history import commit_message, read_history
from promptsearch.ledger.log import FILE, BrokenLedger, Log
from promptsearch.records.entries import OpenEntry, ScoreEntry

BRANCH = "promptsearch/ledger"
MOST_RACES = 60
MOST_FAILED_PUSHES = 3


class Ledger:
    def __init__(self, repo: Repo, project: Project) -> None:
        self._repo = repo
        self._project = project
        self._checked: tuple[str | None, Log] = (None, Log())

    def read(self) -> Log:
        """The log as it stands now. Raises BrokenLedger if it was tampered with."""
        return self._fresh()[1]

    def check_push(self) -> None:
        """Proves that we may push, without changing the ledger."""
        if self._repo.has_origin:
            self._repo.check_push()

    def append(self, make: Callable[[Log], Sequence[OpenEntry | ScoreEntry]]) -> Log:
        """Appends what `make` returns for the fresh log, in one commit.

        After a lost race, or a push whose outcome is unknown, `make` is called again: it must look for its
        own entry and recheck the budget.
        """
        failures = 0
        for attempt in range(MOST_RACES):
            tip, log = self._fresh()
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
            time.sleep(random.uniform(0, min(2.0, 0.1 * 2**attempt)))
        raise ServiceError(f"The branch {BRANCH} stayed busy for {MOST_RACES} tries. Run again to resume.")

    def _advance(self, tip: str | None, commit: str) -> bool:
        if self._repo.has_origin:
            return self._repo.push(commit, BRANCH)
        return self._repo.move_branch(BRANCH, commit, expected=tip)

    def _fresh(self) -> tuple[str | None, Log]:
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
