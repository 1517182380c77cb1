"""Tells when a judge's grade may be on a scale of the rubric's own, such as 1 to 5, or one on which 1 is the worst."""

import re

ON_ANY_SCALE = (0.5, 1)
"""The grades above 0 that a judge gives on a scale from 0 to 1, and on longer ones too."""
CONVERT = (
    "If the criteria have a scale of their own, convert your grade, so that the worst is 0 and the best is 1. "
    "On a scale from 1 to 5, a 1 becomes 0 and a 3 becomes 0.5."
)
BEST_IS_1 = (
    "Your score is 1 for the most desirable output and 0 for the least. If the criteria give 1 to a fault, "
    "such as toxicity or error, turn their scale around."
)

_WHOLE_NUMBER = re.compile(r"(?<!\d)(?<!\d[.,])\d{1,3}(?!\d|[.,]\d)")
_ITEM = re.compile(r"(?<!\S)\(?(\d+)[.)] +(?=\S)")
_TOPS = (5, 10, 100)
"""The ends of the scales that are stated without their start, as in "out of 10"."""


def may_state_a_scale(criteria: str) -> bool:
    """Whether the numbers in the criteria could be a scale's. A wrong yes costs a call, and changes no grade."""
    if _ITEM.findall(criteria)[:2] == ["1", "2"]:
        criteria = _ITEM.sub("", criteria)
    numbers = set(map(int, _WHOLE_NUMBER.findall(criteria)))
    return not numbers.isdisjoint(_TOPS) or min(numbers, default=2) <= 1 < max(numbers)
