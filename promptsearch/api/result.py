"""What `optimize` returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from promptsearch.records.manifest import Claims
from promptsearch.records.run import CaseRecord, Fate, SeedStatus, TrialRecord
from promptsearch.records.terms import Verdict


@dataclass(frozen=True)
class HeldOut:
    """The baseline and the search's winner on cases that the search never saw."""

    verdict: Verdict
    cases: int
    base_score: float
    winner_score: float
    interval: tuple[float, float]
    """The paired 95% interval of the gain."""

    @classmethod
    def of(cls, claims: Claims) -> HeldOut | None:
        """Picks these figures from a proof's claims. None when the holdout stayed closed."""
        if (scores := claims.scores) is None or scores.baseline is None:
            return None
        winner = scores.winners[scores.proposed]
        return cls(claims.verdict, scores.cases, scores.baseline, winner, scores.paired_ci_vs_baseline)


@dataclass(frozen=True)
class Trial:
    """One prompt that the search tried."""

    instructions: str
    score: float | None
    """On the validation cases, which only the baseline and the winners meet."""
    tuning_score: float | None
    """On the tuning cases that it met. They differ from trial to trial."""
    fate: Fate
    detail: str
    """Why it was rejected, dropped or accepted."""
    seed: int | None
    number: int
    """0 for the baseline."""


@dataclass(frozen=True)
class Result:
    """What `optimize` found, and how far it can be trusted."""

    best_instructions: str
    """The winner if `improved`, and otherwise the instructions that were given."""
    best_score: float
    base_score: float
    """Both on the validation cases. These chose the winner, so they flatter it."""
    improved: bool
    """A winner beat the baseline on validation by over the margin, and was no worse on held-out cases."""
    confirmed: bool | None
    """Whether the gain held on cases that the search never saw. None: too few cases, or no winner to test."""
    applied: bool
    spb_risk: bool
    """One model or family both proposed and judged, and a judge favours its own wording."""
    held_out: HeldOut | None
    calls: int
    usd: float | None
    """None when a price is unknown."""
    trials: tuple[Trial, ...] = field(repr=False)
    """The baseline first."""

    @property
    def unproven(self) -> bool:
        return not self.confirmed


class TrialList:
    """Observes a search, and keeps each trial's last state."""

    def __init__(self, on_trial: Callable[[Trial], object] | None) -> None:
        self._on_trial = on_trial
        self._trials: dict[tuple[int, int], Trial] = {}

    @property
    def trials(self) -> tuple[Trial, ...]:
        return tuple(self._trials[key] for key in sorted(self._trials))

    def trial(self, trial: TrialRecord, cases: Sequence[CaseRecord]) -> None:
        key = (-1 if trial.seed is None else trial.seed, trial.trial)
        new = Trial(
            trial.prompt, trial.validation, trial.tuning, trial.fate, trial.detail, trial.seed, trial.trial
        )
        if self._on_trial and (key not in self._trials or self._trials[key].fate != new.fate):
            self._on_trial(new)
        self._trials[key] = new

    def seed(self, status: SeedStatus) -> None:
        """A seed's progress is not reported."""
