"""One prompt's result on one case, once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from promptsearch.budget.cost import Cost
from promptsearch.records.record import rounded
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
    cache_discount: float = 0.0
    """What the prompt cache took off `task_usd`."""
    checks: tuple[float, ...] = ()
    """The score on each of the case's own checks, which `grades` has only as one mean."""
    had_reasoning: bool = False
    """Whether reasoning was cut from the reply before it was graded."""

    @property
    def reason(self) -> str:
        if not self.output.answered:
            return self.output.why_unanswered
        faults = {name: grade.reason for name, grade in self.grades.items() if grade.score < 1}
        named = [reason if len(self.grades) == 1 else f"{name}: {reason}" for name, reason in faults.items()]
        return "; ".join(filter(None, [self.output.note, *named]))


class Billed(Protocol):
    @property
    def task_usd(self) -> float: ...

    @property
    def cache_discount(self) -> float: ...


def billed_share(results: Sequence[Billed]) -> float:
    """The part of their price that a variant's task calls are billed, once the prompt cache is warm.

    Give one result for each case, in order: a repeat finds its whole request cached, which no live call would.
    """
    warm = results[len(results) // 2 :]
    price = math.fsum(each.task_usd for each in warm)
    return 1 - math.fsum(each.cache_discount for each in warm) / price if price else 1.0


def costs_per_1k(results: Sequence[Billed]) -> tuple[float, float | None]:
    """What 1,000 task calls cost without the prompt cache, and with it if that differs."""
    cost, share = 1000 * mean(each.task_usd for each in results), billed_share(results)
    return rounded(cost), None if share == 1 else rounded(cost * share)


def eval_means(results: Sequence[ScoredCase]) -> dict[str, float]:
    """The mean score by label, over the cases that it grades."""
    labels = dict.fromkeys(label for result in results for label in result.grades)
    return {
        label: mean([result.grades[label].score for result in results if label in result.grades])
        for label in labels
    }
