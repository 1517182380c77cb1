"""What the gate found for one prompt, and how it is told."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from promptsearch.compare import wording
from promptsearch.compare.result import Comparison
from promptsearch.config.target import TargetConfig
from promptsearch.errors import CheckFailed
from promptsearch.evalset.case import Split
from promptsearch.review.markdown import code
from promptsearch.terminal import one_line, percent
from promptsearch.verdict.phrases import count

Status = Literal["passed", "failed", "scored", "skipped", "not run", "error"]
"""`scored`: there is no threshold, floor or base to be held to."""
FAILURES_SHOWN = 10


@dataclass(frozen=True)
class Failure:
    """A case that scored below 1, with its worst repeat."""

    place: str
    id: str | None
    score: float
    input: str
    output: str
    reason: str


@dataclass(frozen=True)
class Outcome:
    target: str
    split: Split
    status: Status
    reason: str = ""
    prompt: str | None = None
    score: float | None = None
    threshold: float | None = None
    cases: int = 0
    repeats: int = 0
    evals: Mapping[str, float] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    """Worst first. Always empty for the holdout."""
    scorings_used: int | None = None
    error_code: int = 0
    changed: tuple[str, ...] = ()
    """What differs from the base's variant: texts, settings of the model, or the application."""
    comparison: Comparison | None = None
    not_compared: str = ""
    """Why a change could not be compared with the base."""

    @property
    def exit_code(self) -> int:
        return CheckFailed.exit_code if self.status == "failed" else self.error_code

    def held_to(self, settings: TargetConfig) -> Outcome:
        """The same scores, with the status that the base, the threshold and the floors give them."""
        faults, kept = self._against_base()
        if (threshold := settings.threshold) is not None:
            kept.append(f"the threshold is {percent(threshold)}")
            if (self.score or 0.0) < threshold:
                faults.append(f"below the threshold of {percent(threshold)}")
        elif settings.floors:
            kept.append("it keeps its floors")
        faults += [
            f"{code(label)} is below its floor of {percent(floor)}"
            for label, floor in settings.floors.items()
            if self.evals.get(label, floor) < floor
        ]
        status: Status = "passed" if kept else "scored"
        return replace(
            self,
            status="failed" if faults else status,
            reason="; ".join(faults or kept) or "no `threshold` is set",
            threshold=threshold,
        )

    def _against_base(self) -> tuple[list[str], list[str]]:
        """The faults that the comparison shows, and what is to be said if there is none."""
        if self.comparison is None:
            return [], []
        base, ((_, difference),) = code(self.comparison.rows[0].name), self.comparison.differences
        faults = [f"it is worse than {base}"] if difference.finding == "worse" else []
        if difference.fallen_labels and not faults:
            faults.append(f"it loses recall on {count(len(difference.fallen_labels), 'label')}")
        if difference.fallen_traits and not faults:
            # One trait may fall both in its recall and in its cases' score, so the falls are not counted.
            faults.append("it loses on cases that share a trait")
        if broken := sum(case.breaks_guard for case in difference.cases):
            faults.append(f"it breaks {count(broken, 'guarded case')}")
        standing = "better" if difference.finding == "better" else "not shown to be worse"
        return faults, [f"it is {standing} than {base}"]

    def lines(self) -> list[str]:
        if self.score is None:
            return [f"{self.target}: {self.status}: {self.reason}"]
        repeats = f", {self.repeats} repeats" if self.repeats > 1 else ""
        lines = [
            f"{self.target}: {self.status}: {self.prompt} has {percent(self.score)} on {self.cases} "
            f"{self.split} cases{repeats}; {self.reason}."
        ]
        if len(self.evals) > 1:
            lines.append("  " + ", ".join(f"{label} {percent(mean)}" for label, mean in self.evals.items()))
        if self.scorings_used is not None:
            lines.append(f"  This is scoring {self.scorings_used} of this holdout in its quarter.")
        if self.not_compared:
            lines.append(f"  Not compared. {self.not_compared}")
        if self.comparison:
            told = [f"Changed: {', '.join(self.changed)}.", *wording.as_lines(self.comparison)]
            lines += [f"  {line}".rstrip() for line in told]
            if self.comparison.differences[0][1].broken or self.status != "failed":
                return lines  # The cases that changed say more than those that fail.
        for failure in self.failures[:FAILURES_SHOWN]:
            lines.append(f"  {failure.place}: scored {failure.score:.2g}: {one_line(failure.reason, 400)}")
            lines += [f"    input:  {one_line(failure.input)}", f"    output: {one_line(failure.output)}"]
        if (more := len(self.failures) - FAILURES_SHOWN) > 0:
            lines.append(f"  And {more} more; --json lists them all.")
        return lines
