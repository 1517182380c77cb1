"""The parts that the ledger and the manifest both hold: what was measured, and the terms of the decision."""

from __future__ import annotations

from typing import Literal

from promptsearch.config.target import Objective
from promptsearch.records.record import Record


class Fingerprint(Record):
    prompt: str
    """The live prompt."""
    evalset: str
    config: str
    """The measurement config: task, judge, evals, columns and splits."""
    old_task: str | None = None
    """In a migration, the model being left. `config` then holds the new one, so merging moves nothing."""
    eval_code: dict[str, str] = {}
    pipeline: dict[str, str] = {}

    def moved(self, now: Fingerprint) -> list[str]:
        """What differs in `now`. A candidate is stale unless this is empty."""
        names = {"prompt": "the live prompt", "evalset": "the evalset", "config": "the measurement config"}
        before, after = self.eval_code | self.pipeline, now.eval_code | now.pipeline
        return [
            *(name for field, name in names.items() if getattr(self, field) != getattr(now, field)),
            *(["the task model"] if now.old_task not in (None, self.old_task) else []),
            *(path for path in sorted(before | after) if before.get(path) != after.get(path)),
        ]


Verdict = Literal[
    "proposed",
    "regression",
    "tie",
    "below_margin",
    "within_noise",
    "below_resolution",
    "awaiting_labels",
    "no_candidate",
    "skipped",
]
SELECTION_AXIS = "shortest within one standard error of the best on validation"


class Rule(Record):
    """The terms of the decision. They are logged before the holdout is seen."""

    objective: Objective = "quality"
    margin: float
    floors: dict[str, float] = {}
    """The least mean score, by eval."""
    max_cost_per_1k_usd: float | None = None
    resolutions: dict[str, float | None] = {}
    """By calibrated judge: the smallest gap that it ranks reliably, if there is one."""
    tolerance: float | None = None
    """The loss that is accepted for a saving or a new model. Without one, a candidate must be better."""
    min_saving: float | None = None
    """For the cost objective: the part of a call's cost that must be saved."""
    disagreements: int | None = None
    """On a pool: the scoring stops when so many inputs need a label."""

    def has_terms_of(self, declared: Rule) -> bool:
        """Calibrating the judge again does not undo a decision that was made before."""
        return self == declared.model_copy(update={"resolutions": self.resolutions})

    @property
    def bar(self) -> float:
        """What the interval's lower end must exceed."""
        return -self.tolerance if self.tolerance else 0.0


class Finalist(Record):
    """A seed's winner on validation."""

    score: float
    gain: float
    tokens: int
    error_to_best: float
    """The paired standard error of its distance from the best finalist."""
    saving: float = 0.0


class Convergent(Record):
    """An instruction as the proposed prompt words it, and the seeds whose winners have it."""

    text: str
    seeds: tuple[int, ...]


class ResolutionCheck(Record):
    result: Literal["passed", "failed", "skipped"]
    resolution: float | None = None
    improved: int = 0
    """The answers that gained at least the resolution on every repeat."""

    @property
    def summary(self) -> str:
        if self.result == "skipped":
            return "skipped, because this judge is not calibrated"
        if self.resolution is None:
            return "failed: this judge ranked no gap reliably when it was calibrated"
        answers = {0: "no answer", 1: "1 answer"}.get(self.improved, f"{self.improved} answers")
        return f"{self.result}: {answers} gained {self.resolution * 100:g} points or more on every repeat"
