"""One prompt's result on one case, once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from promptsearch.models.cost import Cost
from promptsearch.scoring.evals.interface import Grade
from promptsearch.scoring.task import Output


@dataclass(frozen=True, slots=True)
class Result:
    output: Output
    score: float
    """The weighted mean of the grades."""
    grades: Mapping[str, Grade]
    cost: Cost
    """Of all roles."""
    task_usd: float
    seconds: float
    """The task's latency."""
    versions: frozenset[str]

    @property
    def reason(self) -> str:
        faults = {name: grade.reason for name, grade in self.grades.items() if grade.score < 1}
        named = [reason if len(self.grades) == 1 else f"{name}: {reason}" for name, reason in faults.items()]
        return "; ".join(filter(None, [self.output.note, *named]))
