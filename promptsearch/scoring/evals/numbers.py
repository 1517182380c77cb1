"""Finds the numbers in a text, with their sign, separators and fractions, in any script and in TeX."""

import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import regex

from promptsearch.scoring.evals.scripts import SPACED

_BRACED = r"\{\s*([-+]?[\d.,]+)\s*\}"
_VALUE_STARTS = r"(?<=(?:[{(\[=≈:]|\bis) *|\$)"
# In this order. Each comes before Unicode's own folding, which would make 103 of 10³ and 21/2 of 2½.
_SPELLINGS = [
    (regex.compile(pattern), plain)
    for pattern, plain in (
        (r"[\N{MINUS SIGN}\N{HYPHEN}\N{NON-BREAKING HYPHEN}]|\N{EN DASH}(?=\p{Sc}?\d)", "-"),
        (r"(?:[负負]|マイナス|\b[Nn]egative )(?=\d)", " -"),
        (r"(?<=\d)(?=[¼-¾⅐-⅞])", " "),
        (r"[⁻⁺]?[⁰¹²³⁴-⁹]+", r"^\g<0>"),
        (r"[₀-₉]+", r"_\g<0>"),
        # In Chinese and Japanese this comma mostly parts a list.
        (r"\N{FULLWIDTH COMMA}(?!\d{3}(?!\d))", ", "),
        (r"\N{ARABIC DECIMAL SEPARATOR}", "."),
        (r"\N{ARABIC THOUSANDS SEPARATOR}", ","),
        (r"\{([,.])\}|\\([$%])|\\!", r"\1\2"),
        (r"\\[,;: ]|\\thinspace\s*|(?<=\d)~(?=\d{3})", " "),
        (r"\\(?:times|cdot)(?![a-zA-Z])", "*"),
        (r"\\[dtc]?frac\s*(\d)\s*(\d)", r"\\frac{\1}{\2}"),
        (rf"(?<=\d)\s*(?=\\[dtc]?frac\s*{_BRACED})", " "),
        (rf"\\[dtc]?frac\s*{_BRACED}\s*{_BRACED}", r"\1/\2"),
        # Where a value starts, a minus is its sign however it is spaced. Elsewhere it subtracts, or is a bullet.
        (rf"{_VALUE_STARTS}-\s*(?:\\left)?\(\s*([\d.,/]+)\s*(?:\\right)?\)", r"-\1"),
        (rf"{_VALUE_STARTS}- +(?=\d)", "-"),
        (r"\^\{\s*([-+]?\d+)\s*\}", r"^\1"),
    )
]

NUMBER = r"""
    (?P<minus> (?<![SPACED\d)]) - \p{Sc}? )?
    (?:
        # A root or a multiple of pi is matched whole and not read, since its digits are not its value.
        (?P<symbolic>
            (?: \\(?:[dtc]?frac|sqrt(?:\[\d\])?) (?:\s*(?:\{(?:[^{}]++|\{[^{}]*+\})*+\})){1,2}
              | √\(?\d+\)? | (?<!\d)\d++\ ?(?:\\pi\b|π) | (?:\\pi|π)(?=/\d)
            ) (?:/\d+)?
        )
      | (?<! \d | \^[-+]? | \p{L}_\{? )  # not the exponent of a unit, nor an index
        (?P<whole> \d++ \ (?=\d++/\d) )?
        (?P<digits> (?: [1-9]\d{0,2} (?:[\ '\u2019]\d{3})+ (?!\d) | (?<![\w.])\.\d | \d ) (?:[.,]?\d)*+ )
        (?: \ ?/\ ? (?P<under> -?\d(?:[.,/]?\d)*+ ) )?
        (?: (?:[eE] | \ ?[*x\u00d7·]\ ?10\^) (?P<tens>[-+]?\d+) | \^ (?P<power>[-+]?\d+) )?
    )
""".replace("SPACED", SPACED)
"""A verbose pattern for one number in a text that has been through `plainly`."""
_NUMBER = regex.compile(NUMBER, regex.V1 | regex.VERBOSE)

_WITH_POINT = regex.compile(r"([1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|\d*)(\.\d+)?")
"""1,234.5, and 1,23,456 as in India. It is tried first, so 1,234 is over a thousand and 1.234 is not."""
_WITH_COMMA = regex.compile(r"([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?")
LARGEST_EXPONENT, LONGEST = 999, 200
"""Past these, working a number out exactly would only exhaust memory."""


class Number(NamedTuple):
    written: str
    value: Fraction | None
    """None when it has no one reading, as a date or a version has."""
    stands_alone: bool
    """No letter touches it, as one does in A4."""


def plainly(text: str) -> str:
    """The text with one spelling for digits, signs and separators."""
    for pattern, plain in _SPELLINGS:
        text = pattern.sub(plain, text)
    text = (
        unicodedata.normalize("NFKC", text).replace("\N{FRACTION SLASH}", "/").replace("\N{MINUS SIGN}", "-")
    )
    return regex.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0], 0)), text)


def numbers_in(text: str) -> Iterator[Number]:
    text = plainly(text)
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        neighbours = text[max(0, start - 1) : start] + text[end : end + 1]
        yield Number(found[0], value_of(found), not regex.search(SPACED, neighbours, regex.V1))


def value_of(found: regex.Match[str]) -> Fraction | None:
    """The exact value of a match of `NUMBER`."""
    if found["symbolic"] or len(found[0]) > LONGEST:
        return None
    tens, power = int(found["tens"] or 0), int(found["power"] or 1)
    if max(abs(tens), abs(power)) > LARGEST_EXPONENT:
        return None
    try:
        part = _decimal(found["digits"]) / _decimal(found["under"] or "1") ** power
        if not found["under"]:
            part **= power
    except (ValueError, ZeroDivisionError):
        return None
    value = (int(found["whole"] or 0) + part) * Fraction(10) ** tens
    return -value if found["minus"] else value


def _decimal(written: str) -> Fraction:
    if written.startswith("-"):
        return -_decimal(written[1:])
    written = regex.sub(r"[ '\u2019]", "", written)
    if _WITH_POINT.fullmatch(written):
        return Fraction(written.replace(",", ""))
    if _WITH_COMMA.fullmatch(written):
        return Fraction(written.replace(".", "").replace(",", "."))
    raise ValueError(written)
