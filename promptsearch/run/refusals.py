"""Counts the replies that refuse in words. A provider marks none of them, and an eval may pass them."""

from collections.abc import Sequence

from promptsearch.search.empty_replies import only_declines
from promptsearch.target import Target


def refusals_in_words(outputs: Sequence[str], target: Target) -> int:
    """How many of the replies on validation only refuse, where no such answer is expected."""
    return sum(
        only_declines(text) and not any(map(only_declines, case.expected))
        for case, text in zip(target.evalset.validation, outputs, strict=False)
    )
