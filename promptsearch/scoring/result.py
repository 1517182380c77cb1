"""One prompt's result on one case, once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from promptsearch.budget.cost import Cost
from promptsearch.scoring.evals.interface import Grade
from promptsearch.scoring.task import Output
from promptsearch.stats.intervals import mean


@dataclass(frozen=True, slots=True)
class ScoredCase:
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
        if not self.output.answered:
            return self.output.why_unanswered
        faults = {name: grade.reason for name, grade in self.grades.items() if grade.score < 1}
        named = [reason if len(self.grades) == 1 else f"{name}: {reason}" for name, reason in faults.items()]
        return "; ".join(filter(None, [self.output.note, *named]))


def eval_means(results: Sequence[ScoredCase]) -> dict[str, float]:
    """The mean score by label, over the cases that it grades."""
    labels = dict.fromkeys(label for result in results for label in result.grades)
    return {
        label: mean([result.grades[label].score for result in results if label in result.grades])
        for label in labels
    }
