"""Finds the labels that the winner no longer gives, and whose loss no score shows because no case expects them."""

from collections import Counter
from collections.abc import Sequence

from promptsearch.evalset.case import LONGEST_LABEL, label_key
from promptsearch.scoring.evals.extraction import graded_reply
from promptsearch.scoring.evals.words import has_words
from promptsearch.target import Target

FEWEST_REPLIES = 2
"""One reply that happens to be a word of the prompt is no label."""
STRAY = 1 / 3
"""A model still gives a label now and then after its prompt has dropped it."""


def dropped_labels(before: Sequence[str], after: Sequence[str], target: Target) -> dict[str, int]:
    """How often the baseline gave each such label. Only the live prompt's own words count, so none is a case's."""
    known = target.evalset.labels
    if not (known and after):
        return {}
    old, new = _labels(before, target), _labels(after, target)
    return {
        label: count
        for label, count in old.most_common()
        if count >= FEWEST_REPLIES and label not in known and new[label] <= STRAY * count
        if 0 < len(label) <= LONGEST_LABEL and has_words(target.live.content, label, any_case=True)
    }


def _labels(outputs: Sequence[str], target: Target) -> Counter[str]:
    return Counter(
        label
        for case, text in zip(target.evalset.validation, outputs, strict=False)
        for label in {label_key(graded_reply(text, case, each) or "") for each in target.settings.evals}
    )
