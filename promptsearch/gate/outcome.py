"""What the gate found for one prompt, and how it is told."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from promptsearch.config.target import TargetConfig
from promptsearch.errors import CheckFailed
from promptsearch.evalset.case import Split
from promptsearch.terminal import one_line, percent

Status = Literal["passed", "failed", "scored", "skipped", "not run", "error"]
"""`scored`: there is neither a threshold nor a floor to pass."""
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

    @property
    def exit_code(self) -> int:
        return CheckFailed.exit_code if self.status == "failed" else self.error_code

    def held_to(self, settings: TargetConfig) -> Outcome:
        """The same scores, with the status that the threshold and the floors give them."""
        floors = settings.floors
        faults = [
            f"`{label}` is below its floor of {percent(floor)}"
            for label, floor in floors.items()
            if self.evals.get(label, floor) < floor
        ]
        if (threshold := settings.threshold) is None:
            status: Status = "passed" if floors else "scored"
            reason = "it keeps its floors" if floors else "no `threshold` is set"
        else:
            status, reason = "passed", f"the threshold is {percent(threshold)}"
            if (self.score or 0.0) < threshold:
                faults.insert(0, f"below the threshold of {percent(threshold)}")
        return replace(
            self,
            status="failed" if faults else status,
            reason="; ".join(faults) or reason,
            threshold=threshold,
        )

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
        for failure in self.failures[:FAILURES_SHOWN]:
            lines.append(f"  {failure.place}: scored {failure.score:.2g}: {one_line(failure.reason, 400)}")
            lines += [f"    input:  {one_line(failure.input)}", f"    output: {one_line(failure.output)}"]
        if (more := len(self.failures) - FAILURES_SHOWN) > 0:
            lines.append(f"  And {more} more; --json lists them all.")
        return lines
