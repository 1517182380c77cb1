"""Sets the baseline's replies beside the expected answers, whole and field by field."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from promptsearch.config.evals import CASE_CHECKS
from promptsearch.evalset.case import Case
from promptsearch.evalset.graded_parts import fields_in
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target

FEWEST_CASES, LEAST_SHARE = 3, 0.05
"""Fewer cases may be chance, and could not make a gain."""


class Pair(NamedTuple):
    case: Case
    field: str
    """Empty for the whole reply."""
    reply: str
    answer: str
    is_mismatch: bool
    """They differ, and the case fails an eval that may have compared them."""


def pairs_in(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> Iterator[Pair]:
    """Yields a pair for each case's first reply, and one for each field that it shares with a JSON answer."""
    comparing = {
        CASE_CHECKS,
        *(
            each.label
            for each in target.evals
            if (each.needs_expected and not each.judged) or each.kind == "python"
        ),
    }
    for case, (first, *_) in results.items():
        if not case.answer:
            continue
        has_failed = any(first.grades[label].score < 1 for label in comparing & first.grades.keys())
        replies, answers = (
            {"": text, **fields_in(text)} for text in (first.output.text.strip(), case.answer)
        )
        for field, answer in answers.items():
            if (reply := replies.get(field)) is not None:
                yield Pair(case, field, reply, answer, has_failed and reply != answer)


def is_enough_for_a_gain(count: int, cases: int) -> bool:
    return count >= max(FEWEST_CASES, LEAST_SHARE * cases)
