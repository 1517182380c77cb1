"""What is known of the leader without scoring it afresh: each case's latest result along its line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from promptsearch.edits import Edit
from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.neighbours import Neighbours
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import mean


@dataclass(frozen=True)
class Promise:
    """Edits that were seen to pay, and the failing cases that they should therefore lift to `score`."""

    edits: Sequence[Edit]
    cases: Sequence[Case]
    score: float
    gain: float
    """The expected gain, in whole cases."""

    def rests_on(self, edits: Iterable[Edit]) -> bool:
        return not {edit.new or edit.old for edit in edits}.isdisjoint(
            edit.new or edit.old for edit in self.edits
        )


class Outlook:
    def __init__(self, cases: Sequence[Case], first: SeedTrial) -> None:
        """`first` has a result on every case."""
        self.cases = cases
        self.neighbours = Neighbours(cases)
        self.line = [first]
        """The leaders so far, the latest last."""
        self.promises: list[Promise] = []

    def score(self, case: Case) -> float:
        return next(trial.score(case) for trial in reversed(self.line) if case in trial.results)

    def best(self, case: Case) -> float:
        """The most that the case has scored, or has been promised."""
        seen = (trial.score(case) for trial in self.line if case in trial.results)
        return max(*seen, 0.0, *(promise.score for promise in self.promises if case in promise.cases))

    def shortfall(self, cases: Sequence[Case]) -> float:
        return mean(1 - self.score(case) for case in cases) if cases else 0.0

    def promise(self, edits: Sequence[Edit], child: SeedTrial, fixed: Sequence[Case]) -> Promise:
        score = mean(child.scores(fixed))
        cases = [case for case in self.neighbours.around(fixed) if case in fixed or self.score(case) < score]
        return Promise(edits, cases, score, max(0.0, sum(score - self.score(case) for case in cases)))
