"""The words of a text, as cases and prompts are compared by them."""

import re
from collections.abc import Iterator, Sequence

from promptsearch.evalset.case import normalise
from promptsearch.prompt.sentences import VARIABLE

# In scripts without spaces each character counts as a word.
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


def words(text: str) -> list[str]:
    """The words of a text, with letter case and punctuation set aside."""
    return WORD.findall(normalise(text))


def spaced(text: str) -> str:
    """The words with a space on both sides of each, so that `in` finds only whole words."""
    return f" {' '.join(words(text))} "


def runs_of(items: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    """Each stretch of so many words or labels in a row, in order."""
    return zip(*(items[skip:] for skip in range(size)), strict=False)


def opening_words(prompt: str, fewest: int) -> list[str]:
    """The first stretch of so many words between a prompt's variables, or else the longest. Filling in keeps it."""
    stretches = [words(piece) for piece in VARIABLE.split(prompt)]
    return next((each for each in stretches if len(each) >= fewest), max(stretches, key=len))
