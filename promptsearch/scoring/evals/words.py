"""Compares text as a reader would: whatever its Unicode form, and by whole words and numbers."""

from unicodedata import normalize

import regex

from promptsearch.scoring.evals.numbers import NUMBER, Number, numbers_in, plainly, value_of
from promptsearch.scoring.evals.scripts import SPACED, UNSPACED

_WORDY = rf"[{SPACED}\d]"
# An underscore joins `late_fee`, and is only Markdown's emphasis in `_fee_`.
_INSIDE = regex.compile(
    rf"(?<={_WORDY}_{{0,2}})(?=_{{0,2}}{_WORDY})|(?<=\p{{L}})(?=\p{{M}})"
    rf"|(?<=\d[.,]|(?<![{_WORDY})])-)(?=\d)|(?<=\d)(?=[.,]\d)",
    regex.V1,
)
_STARTS_A_NUMBER = r"(?<!\d|(?<![\d.])\d+\.|(?<!\w)-)(?!(?<=\d,)\d{3})"
_KOREAN_PREFIX = regex.compile(r"(?<=\p{Hangul})(?=\p{Hangul})")
"""Particles follow a Korean word. What comes before it changes its meaning, as 비 does in 비정상."""

_LETTER_AS_WORD = regex.compile(
    r"""
    (?: (?<=\p{L}['\u2019-]) \p{L} | \p{L} (?=['\u2019-]\p{L}) )  # I'd, e-mail
  | (?<=\b\p{L}\.) \p{L} | \p{L} (?=\.\p{L}\b)  # e.g.
  | (?: [aeiouyI\u0430\u0432\u0438] | (?<=(?:^|[.!?\n])[\s*_"]{0,9}) [AEOY\u0410\u0412] )  # a word in some language
    (?=\ [*_"]*\w) (?!\ (?:is|was|and|or|because|since|seems|would\ be)\b)
    """,
    regex.VERBOSE,
)
_LONE_LETTER = regex.compile(r"(?<![\p{L}\d])\p{L}(?![\p{L}\d])")
_TOKEN = regex.compile(
    rf"(?:{NUMBER})(?P<unit>{SPACED}*) | {UNSPACED} | {SPACED}+ (?:_*{_WORDY}+)* | \d+",
    regex.V1 | regex.VERBOSE,
)


def folded(text: str, *, any_case: bool = False) -> str:
    """The text in one Unicode form, so that é is é however it was typed."""
    return normalize("NFC", normalize("NFD", text).casefold() if any_case else text)


def has_words(
    text: str, words: str, *, any_case: bool = False, at_start: bool = False, as_stem: bool = False
) -> bool:
    """Whether `words` stand whole in the text: 4 is not in 14, 4.5 or -4, and the label A is not in "a cat".

    With `as_stem`, the last word may go on.
    """
    if not at_start and (number := _sole_number(words)):
        return any(_is_written_as(each, number) for each in numbers_in(text))
    if len(words) == 1 and regex.match(SPACED, words, regex.V1):
        text = _LONE_LETTER.sub(_unless_a_word, text)
    text, words = (_comparable(each, any_case) for each in (text, words))
    start = text.find(words)
    while start == 0 or (start > 0 and not at_start):
        edges = (start,) if as_stem else (start, start + len(words))
        if not (any(_INSIDE.match(text, edge) for edge in edges) or _KOREAN_PREFIX.match(text, start)):
            return True
        start = text.find(words, start + 1)
    return False


def has_substring(text: str, part: str, *, any_case: bool = False, at_start: bool = False) -> bool:
    """Whether `part` is in the text, even inside a word. A number is in no other: 5 is in $5.00, and not in 15."""
    text, part = folded(text, any_case=any_case), folded(part, any_case=any_case)
    if not regex.fullmatch(r"-?[0-9]+([.,][0-9]+)*", part):
        return text.startswith(part) if at_start else part in text
    more_digits = r"0*[1-9]" if "." in part else r"\d|,\d{3}|\.0*[1-9]"
    pattern = rf"{_STARTS_A_NUMBER}{regex.escape(part)}(?!{more_digits})"
    return (regex.match if at_start else regex.search)(pattern, text) is not None


def tokens(text: str) -> list[str]:
    """The words of a text, without case or punctuation. A number is one token, which stands for its value."""
    found = []
    for each in _TOKEN.finditer(folded(plainly(text), any_case=True)):
        value = value_of(each) if each["digits"] else None
        found.append(
            each[0] if value is None else f"{value.numerator:x}/{value.denominator:x} {each['unit']}"
        )
    return found


def _comparable(text: str, any_case: bool) -> str:
    text = normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace(r"\_", "_")
    return folded(text, any_case=any_case)


def _unless_a_word(letter: regex.Match[str]) -> str:
    return "…" if _LETTER_AS_WORD.match(letter.string, letter.start()) else letter[0]


def _sole_number(text: str) -> Number | None:
    number = next(numbers_in(text), None)
    return number if number and number.value is not None and number.written == plainly(text) else None


def _is_written_as(found: Number, number: Number) -> bool:
    """Separators may differ. The digits may not, since 3.10 and 3.1 may be versions, and 007 a code."""
    digits = {regex.sub(r"\D", "", each.written) for each in (found, number)}
    return found.stands_alone and found.value == number.value and len(digits) == 1
