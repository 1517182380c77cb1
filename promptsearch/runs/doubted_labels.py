"""Finds the cases that every prompt of a run gets wrong in the same way. Often their label is what is wrong."""

from collections import defaultdict
from typing import NamedTuple

from promptsearch.evalset.case import normalise
from promptsearch.records.run import CaseRecord, CaseResult
from promptsearch.runs.folder import RunFolder

LEAST_PROMPTS = 2
"""One prompt's mistake says nothing of the label."""


class DoubtedLabel(NamedTuple):
    case: CaseRecord
    answer: str
    """What every prompt said in its place."""
    prompts: int


def doubted_labels(folder: RunFolder) -> list[DoubtedLabel]:
    """Lists them, first those that the most prompts met."""
    results: dict[str, list[CaseResult]] = defaultdict(list)
    for trial in folder.trials():
        for result in trial.results:
            results[result.case].append(result)
    found = []
    for case in folder.cases():
        met = results[case.case]
        answers = {normalise(result.output) for result in met}
        if (
            len(met) < LEAST_PROMPTS
            or len(answers) > 1
            or any(result.score == 1 or result.note for result in met)
        ):
            continue
        # An answer that holds the label has the wrong form, which is no fault of the label.
        (answer,) = answers
        if answer and case.expected and not any(normalise(each) in answer for each in case.expected):
            found.append(DoubtedLabel(case, met[0].output.strip(), len(met)))
    return sorted(found, key=lambda each: -each.prompts)
