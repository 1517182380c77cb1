"""Finds the baseline's holdout replies in which an application hides an outage behind a fixed text."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.case import Case, normalise
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.target import Target
from promptsearch.variant import Variant

_LONG_WORD = re.compile(r"[\w-]{8,}")


async def count_fallbacks(
    baseline: Variant,
    results: Mapping[int, Sequence[ScoredCase]],
    cases: Sequence[Case],
    scorer: Scorer,
    target: Target,
) -> Counter[int]:
    """How many of the baseline's replies are fallbacks, by the position of their case.

    A fallback fails on several cases, is no case's expected answer, and is never the baseline's reply on validation.
    """
    # Only the user's code can catch an error. A function given to the Python API has no model config.
    if target.models.task and not target.settings.application:
        return Counter()
    failing = [
        (position, _reply(each))
        for position, repeats in results.items()
        for each in repeats
        if each.score < 1 and not each.output.is_withheld
    ]
    counts = Counter(reply for _, reply in set(failing))
    suspects = {reply for reply, count in counts.items() if count >= FEWEST_CASES}
    suspects -= {_shape(answer) for case in (*target.evalset.seen, *cases) for answer in case.expected}
    if suspects:
        # A run that has validated the baseline has these replies already, and pays nothing.
        usual = await scorer.score((baseline, case, "search/0") for case in target.evalset.validation)
        suspects -= set(map(_reply, usual))
    return Counter(position for position, reply in failing if reply in suspects)


def _reply(result: ScoredCase) -> str:
    return _shape(result.output.replies[-1] if result.output.replies else result.output.text)


def _shape(text: str) -> str:
    """The text without its ids, since an error may name its request. Short numbers stay: they tell answers apart."""
    return _LONG_WORD.sub(lambda word: "0" if re.search(r"\d", word[0]) else word[0], normalise(text))
