"""The traits of free text: the words of an answer, and the script and length of an input."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from promptsearch.evalset.case import Case

MOST_WORDS = 20
"""So many words of the answers are guarded. Each further one makes every trait's test less keen."""
FEWEST_WORDS, SHORTEST_WORD = 3, 4
"""A shorter answer is a label or a value, and a shorter word is any sentence's."""
REACH = 2000
"""So many characters of a text are read."""
LENGTHS = (300, 1000, 3000, 10_000)

NUMBERS = "numbers in the answer"

_NUMBER = re.compile(r"\b\d+\b")
_HAS = "answer has "
_WORD = re.compile(r"\[[^\W\d]+\]|<[^\W\d]+>|[^\W\d_]+")
"""A mask such as `[EMAIL]` is another word than `email`."""
_NEGATION = re.compile(r"(?i)\b(no|not|never|cannot)\b|n['\u2019]t\b")


def wording_of(answer: str, case: Case) -> Iterator[str]:
    """The words that a written answer does not take from its input, such as `JOIN`, `[EMAIL]` or `not`."""
    written = _WORD.findall(answer[:REACH].casefold())
    if len(written) >= FEWEST_WORDS and not answer.lstrip().startswith(("{", "[{", '["')):
        given = set(_WORD.findall(case.input[:REACH].casefold()))
        own = (each for each in written if each not in given and len(each) >= SHORTEST_WORD)
        yield from (_HAS + each for each in own if each.isalpha())
        yield from turning_words(answer, answer)


def turning_words(text: str, answer: str) -> Iterator[str]:
    """The traits of the answer's numbers, a negation and each mask. A score by shared words hardly shows their loss."""
    if (numbers := set(_NUMBER.findall(answer[:REACH]))) and numbers <= set(_NUMBER.findall(text[:REACH])):
        yield NUMBERS
    if _NEGATION.search(text[:REACH]):
        yield _HAS + "a negation"
    yield from (_HAS + each for each in _WORD.findall(text[:REACH].casefold()) if not each.isalpha())


def is_of_a_word(trait: str) -> bool:
    return trait.startswith(_HAS)


def form_of(text: str) -> Iterator[str]:
    """The script of most of an input's letters, and the lengths that it reaches."""
    yield from (f"input of {each:,} characters or more" for each in LENGTHS if len(text) >= each)
    letters = "a" if text.isascii() else filter(str.isalpha, text[: LENGTHS[0]])
    for script, _ in Counter(unicodedata.name(each, "?").split()[0] for each in letters).most_common(1):
        yield f"input in {script.lower()} script"
