"""Tells whether two texts are one value, written in two ways."""

import csv
import html
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from itertools import permutations
from typing import Literal
from urllib.parse import unquote

from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.dates import MONTHS
from promptsearch.evalset.words import words
from promptsearch.json_text import same

Kind = Literal["date", "number", "data", "list", "encoding", "addition", "spelling"]

_MIDNIGHT = re.compile(r"[T ,]+(?:0?0:00(?::00)?|12:00(?::00)? ?AM)(?:\.0+)? ?(?:Z|UTC|[+-]\d\d:?\d\d)?$")
_FIRST_SERIAL_DAY, _FIRST_UNIX_DAY = date(1899, 12, 30), date(1970, 1, 1)
_NUMBER = re.compile(
    r"(?P<before>[^\w.,]*)(?P<digits>\d[\d.,' \xa0\u202f]*?)(?P<power>[eE][+-]?\d{1,3})?(?P<after>[^\w.,]*)"
)
_SQL_ARRAY = re.compile(r"\{([^{}\r\n]{0,1000})\}")
"""How PostgreSQL exports a list: `{billing,urgent}`."""
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([nt\"'/\\]))|_x000D_")


def shared_kind(reply: str, answer: str) -> Kind | None:
    """The kind of value as which two different texts are equal, if there is one."""
    for kind, is_same in _READINGS.items():
        if is_same(reply, answer):
            return kind
    # -5 and 5, or 1.5 and 15, have the same letters and digits.
    if not reply or (numbers_of(reply) and numbers_of(answer)):
        return None
    if reply in answer:
        return "addition"
    if reply.startswith("{") and answer.startswith("{"):  # Their fields are compared one by one.
        return None
    return "spelling" if "".join(words(reply)) == "".join(words(answer)) != "" else None


def _is_same_day(reply: str, answer: str) -> bool:
    return bool(days_of(reply) & (days_of(answer) | _counted_days(answer)))


def days_of(text: str) -> set[date]:
    """The days that a text may mean. Only one that starts with its year has a sure order."""
    parts = re.findall(r"\d+|[^\W\d]{3,}", _MIDNIGHT.sub("", text).casefold())
    parts = [part for part in parts if not part.endswith("day")]
    if len(parts) == 1 and len(parts[0]) == len("YYYYMMDD"):
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if len(parts) != 3:
        return set()
    days = set()
    for year, month, day in [parts] if re.fullmatch(r"\d{4}", parts[0]) else permutations(parts):
        with suppress(ValueError, OverflowError):
            number = int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
            centuries = {2: (1900, 2000), 4: (0,)}.get(len(year), ())
            days |= {date(century + int(year), number, int(day)) for century in centuries}
    return days


def _counted_days(text: str) -> set[date]:
    """The day that a spreadsheet's serial number means, or a Unix time in seconds or milliseconds."""
    if not re.fullmatch(r"\d{5}|\d{9,10}|\d{12,13}", text):
        return set()
    if len(text) == 5:
        return {_FIRST_SERIAL_DAY + timedelta(int(text))}
    return {_FIRST_UNIX_DAY + timedelta(seconds=int(text[:-3] if len(text) > 10 else text))}


def _is_same_number(reply: str, answer: str) -> bool:
    given = numbers_of(reply)
    if "E" in answer:  # A spreadsheet rounds what it shows as a power of ten.
        given = {Decimal(f"{each:.5E}") for each in given}
    return bool(given & numbers_of(answer))


def numbers_of(text: str) -> set[Decimal]:
    """The values that a text may mean, with a decimal point or a decimal comma."""
    if not (found := _NUMBER.fullmatch(text)):
        return set()
    values = set()
    sign = "-" if set(found["before"]) & set("-(\N{MINUS SIGN}") else ""
    for point in ".,":
        whole, _, fraction = found["digits"].partition(point)
        if re.fullmatch(r"\d+|\d{1,3}(\D\d{2,3})*\D\d{3}", whole) and re.fullmatch(r"\d*", fraction):
            values.add(
                Decimal(f"{sign}{''.join(filter(str.isdigit, whole))}.{fraction}0{found['power'] or ''}")
            )
    return values | {each / 100 for each in values if "%" in found["after"]}


def _is_same_data(reply: str, answer: str) -> bool:
    if (array := _SQL_ARRAY.fullmatch(answer)) and isinstance(items := as_structure(reply), list):
        return list(map(str, items)) == next(csv.reader([array[1]]), [])
    return "'" in answer and same(as_structure(reply), as_structure(answer))


def _is_in_list(reply: str, answer: str) -> bool:
    return isinstance(items := as_structure(answer), list) and reply in items


def _is_encoded(reply: str, answer: str) -> bool:
    misread = (
        reply.encode(errors="replace").decode(each, "replace") for each in ("cp1252", "latin-1", "mac-roman")
    )
    return answer in misread or reply in (
        html.unescape(html.unescape(answer)),
        unquote(answer),
        _unescaped(answer),
    )


def _unescaped(text: str) -> str:
    def meant(escape: re.Match[str]) -> str:
        return (
            chr(int(escape[1], 16)) if escape[1] else {"n": "\n", "t": "\t"}.get(escape[2], escape[2] or "")
        )

    return _ESCAPE.sub(meant, text)


_READINGS: dict[Kind, Callable[[str, str], bool]] = {
    "date": _is_same_day,
    "number": _is_same_number,
    "data": _is_same_data,
    "list": _is_in_list,
    "encoding": _is_encoded,
}
