"""Finds near-duplicate texts by the words that they share."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import regex
from rapidfuzz.distance import Indel, LCSseq

from promptsearch.evalset.case import normalise
from promptsearch.evalset.dressing import undressed
from promptsearch.evalset.neighbours import Pairs

BLANK = "0"
"""Stands in a template for a number, a code or an address."""
LEAST_WORDS = 2
"""A template with fewer words of its own, such as "ticket 0", says nothing of what its cases are about."""
WORDS_BESIDE_NAMES = 4
"""With fewer, as in "Play X by Y", the names are what a text is about."""
SHARED_LETTERS, SHARED_PART = 40, 0.75
"""Two near-duplicates share, in the same order, words of so many letters that are this part of the longer.

Short requests on one topic often share three quarters of their words, but rarely so many letters.
"""
TYPO_SIMILARITY = 0.97
"""Shorter texts are near-duplicates when they differ by about one letter in thirty."""
FORM_TEXTS, FORM_LETTERS, FORM_PART = 6, 24, 2 / 3
"""So many short texts that share the same words, of so many letters and this part of each, are one form."""

LEAST_AGREEMENT = 0.4
"""Pairs whose signatures agree less are not compared word by word. Near-duplicates agree on 0.6 or more."""
MOST_WORDS = 2000
"""Of a longer text, only its start and its end are compared. That takes time by the square of the length."""

# Each letter of a script without spaces counts as a word.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_ACCENT = re.compile("[\u0300-\u036f]")
_DIGIT_OR_AT = re.compile(r"[\d@]")
_FILLED_IN = re.compile(r"(?<!\S)(?:https?://|[^\s\d@]*[\d@])\S*")
_PUNCTUATION = regex.compile(r"[^\w\s]+")
_NAMES = regex.compile(r"(?:(?<=\s)|^(?=\w+(?:,| \p{Lu})))\p{Lu}\p{Ll}[\w'-]*(?: \p{Lu}[\w'-]*)*")


def template_of(text: str) -> str:
    """The text's words, without accents or punctuation, and with a blank for each number, code and address."""
    text = normalise(undressed(text))
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
        text = _UNSPACED.sub(r" \g<0> ", text)
    # Most texts have nothing to blank, which is quicker to see than to try each word.
    if "://" in text or _DIGIT_OR_AT.search(text):
        # Quotes go first, so that one number does not blank a whole line of compact JSON.
        text = _FILLED_IN.sub(BLANK, text.replace('"', " "))
    words = _PUNCTUATION.sub(" ", text).split()
    del words[MOST_WORDS // 2 : -MOST_WORDS // 2]
    return " ".join(words)


def filled_in(text: str) -> str:
    """What the template blanks, without punctuation."""
    text = _UNSPACED.sub(" ", normalise(text)).replace('"', " ")
    return _PUNCTUATION.sub("", " ".join(_FILLED_IN.findall(text)))


def without_names(text: str) -> str | None:
    """The template with a blank for each run of capitalised words, if there is one and enough words are left."""
    if text[1:].islower() and "," not in text:  # That is far quicker to see than to look for names.
        return None
    blanked, names = _NAMES.subn(BLANK, text)
    if not names:
        return None
    template = template_of(blanked)
    return template if has_words(template, WORDS_BESIDE_NAMES) else None


def has_words(template: str, least: int = LEAST_WORDS) -> bool:
    # No other word has a digit, so counting needs no split.
    return template.count(" ") + 1 - template.count(BLANK) >= least


def alike(
    templates: Sequence[str], pairs: Pairs, are_linked: Callable[[int, int], bool]
) -> Iterator[Sequence[int]]:
    """Yields positions of near-duplicates. Pairs that the caller has linked meanwhile are not compared."""
    forms: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for pair in pairs.where(pairs.agreement >= LEAST_AGREEMENT).positions():
        if are_linked(*pair):
            continue
        one, other = templates[pair[0]], templates[pair[1]]
        shared, part = _shared_words(one.split(), other.split())
        # A letter of a script without spaces says about twice as much.
        letters = sum(map(len, shared)) * (2 if _UNSPACED.search(one) else 1)
        if (part >= SHARED_PART and letters >= SHARED_LETTERS) or _is_typo(one, other):
            yield pair
        elif part >= FORM_PART and letters >= FORM_LETTERS:
            forms[shared].update(pair)
    yield from (sorted(texts) for texts in forms.values() if len(texts) >= FORM_TEXTS)


def _shared_words(ours: list[str], theirs: list[str]) -> tuple[tuple[str, ...], float]:
    """The words that two texts have in the same order, and the part of the longer one that they make up."""
    blocks = LCSseq.editops(ours, theirs).as_matching_blocks()
    shared = tuple(word for block in blocks for word in ours[block.a : block.a + block.size])
    return shared, len(shared) / max(len(ours), len(theirs))


def _is_typo(one: str, other: str) -> bool:
    # Longer texts were compared by their words, and comparing their letters would be slow.
    return len(one) < 2 * SHARED_LETTERS and Indel.normalized_similarity(one, other) >= TYPO_SIMILARITY
