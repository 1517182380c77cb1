"""One variant's score on one holdout case, the same whether it was just measured or read from the ledger."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from promptsearch.ledger.recorded import Recorded
from promptsearch.records.record import rounded
from promptsearch.scoring.evals.rubric import REFUSED
from promptsearch.scoring.result import ScoredCase, eval_means
from promptsearch.stats.intervals import mean


@dataclass(frozen=True)
class CaseScore:
    score: float
    evals: Mapping[str, float]
    """Empty when the application crashed on every repeat."""
    judged: Mapping[str, tuple[float, ...]]
    found: Mapping[str, float]
    """For each label that is one part of the answer, the share of the replies that have it."""
    cut_off: int
    blocked: int
    task_usd: float
    """A call's price without the prompt cache."""
    cache_discount: float
    answered_by: frozenset[str]
    seconds: Sequence[float] = ()
    recorded_p95_ms: float | None = None
    """The ledger keeps no single timing, so a recorded case brings that of its whole scoring."""
    is_unknown: bool = False
    """The judge refused to grade an output."""

    @classmethod
    def measured(
        cls, repeats: Sequence[ScoredCase], judges: Iterable[str], found: Mapping[str, float]
    ) -> CaseScore:
        return cls(
            score=rounded(mean(result.score for result in repeats)),
            evals={label: rounded(score) for label, score in eval_means(repeats).items()},
            judged={
                label: tuple(rounded(each.grades[label].score) for each in repeats if label in each.grades)
                for label in judges
            },
            found=found,
            cut_off=sum(result.output.finish == "length" for result in repeats),
            blocked=sum(result.output.is_withheld for result in repeats),
            task_usd=mean(result.task_usd for result in repeats),
            cache_discount=repeats[0].cache_discount,
            answered_by=frozenset().union(*(result.versions for result in repeats)),
            seconds=[result.seconds for result in repeats],
            is_unknown=any(REFUSED in grade.reason for each in repeats for grade in each.grades.values()),
        )

    @classmethod
    def recorded(cls, recorded: Recorded) -> CaseScore:
        entry, position = recorded
        by_eval = entry.by_eval or dict.fromkeys(entry.evals, entry.cases)
        cost = entry.cost_per_1k_usd or 0.0
        return cls(
            score=entry.cases[position],
            evals={label: score for label, each in by_eval.items() if (score := each[position]) is not None},
            judged={label: each[position] for label, each in entry.judged.items()},
            found={label: each[position] for label, each in entry.found.items() if position in each},
            cut_off=(entry.cut_off or ()).count(position),
            blocked=(entry.blocked or ()).count(position),
            task_usd=cost / 1000,
            cache_discount=(cost - (entry.billed_per_1k_usd or cost)) / 1000,
            answered_by=frozenset(entry.answered_by),
            recorded_p95_ms=entry.p95_ms,
        )


def scores_by_eval(cases: Sequence[CaseScore]) -> dict[str, tuple[float | None, ...]]:
    """Each case's score on each eval. A crash is a 0 on each, or it would dodge a floor."""
    labels = dict.fromkeys(label for case in cases for label in case.evals)
    return {label: tuple(case.evals.get(label) if case.evals else 0.0 for case in cases) for label in labels}
