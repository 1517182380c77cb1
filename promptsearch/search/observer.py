"""What a search tells the outside world while it runs."""

from collections.abc import Sequence
from typing import Protocol

from promptsearch.records.run import CaseRecord, SeedStatus, TrialRecord


class Observer(Protocol):
    def seed(self, status: SeedStatus) -> None: ...

    def trial(self, trial: TrialRecord, cases: Sequence[CaseRecord]) -> None:
        """A trial has a new fate. `cases` are those of its cases that the seed has not reported before."""


class Unobserved:
    """The observer of work that is no seed's."""

    def seed(self, status: SeedStatus) -> None:
        pass

    def trial(self, trial: TrialRecord, cases: Sequence[CaseRecord]) -> None:
        pass
