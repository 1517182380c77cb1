"""Finds the labels of a task whose evals and checks state them as values, in place of expected answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from promptsearch.config.evals import SEARCHING, EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.evalset.unsent import sample_of
from promptsearch.scoring.evals.comparison import AnswerEval
from promptsearch.scoring.evals.interface import Unfit
from promptsearch.scoring.evals.labels import Labels
from promptsearch.target import Target

SAMPLE = 2000
"""Cases enough to meet a label that one case in 500 has."""


def stated_labels(target: Target) -> Labels:
    """The values that one eval, or the cases' first check or their second, looks for, if they are a closed set."""
    cases = sample_of(target.evalset.seen, SAMPLE)
    sought = [list(_sought(case, target)) for case in cases]
    counts = Counter(texts for each in sought for texts in set(each))
    by_position = defaultdict[int, list[str]](list)
    for each in sought:
        # What every case asks for is a part of the form.
        for position, texts in enumerate(texts for texts in each if counts[texts] < len(cases)):
            by_position[position] += texts
    return Labels.among(*by_position.values())


def _sought(case: Case, target: Target) -> Iterator[tuple[str, ...]]:
    for config in filter(_states_an_answer, (*target.settings.evals, *case.checks)):
        with suppress(Unfit):  # The grader refuses such a case.
            yield AnswerEval(config, Labels(()), target.prompt.engine).wanted(case)


def _states_an_answer(config: EvalConfig) -> bool:
    return config.type in (*SEARCHING, "equals") and config.value is not None and not config.files
