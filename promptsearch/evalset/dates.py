"""Orders cases by the date that their rows give, as logs and exports do."""

import re
from collections.abc import Sequence

from promptsearch.evalset.case import Case

NEARLY_ALL = 0.9

_DATE = re.compile(r"\s*(\d{4}(?=\D\d\d?\D\d\d?)|\d\d?(?=\D\d\d?\D\d{4}))[-/.](\d\d?)[-/.](\d{1,4})(?!\d)")

_Numbers = tuple[int, ...]


def newest_first(cases: Sequence[Case]) -> tuple[str, list[Case]] | None:
    """The first column of dates that is no answer, and the cases that have one there."""
    for column in (name for case in cases[:1] for name in case.row if not name.startswith("__")):
        written = {case: numbers for case in cases if (numbers := _numbers_in(case, column))}
        if len(written) >= NEARLY_ALL * len(cases):
            is_day_first = any(first > 12 for first, _, _ in written.values())
            dates = {
                case: _year_first(numbers, is_day_first=is_day_first) for case, numbers in written.items()
            }
            if len(set(dates.values())) > 1:
                return column, sorted(dates, key=dates.__getitem__, reverse=True)
    return None


def _numbers_in(case: Case, column: str) -> _Numbers:
    cell = str(case.row.get(column))
    found = None if cell in case.expected else _DATE.match(cell)
    return tuple(map(int, found.groups())) if found else ()


def _year_first(numbers: _Numbers, *, is_day_first: bool) -> _Numbers:
    first, second, third = numbers
    if first > 31:
        return numbers
    return (third, second, first) if is_day_first else (third, first, second)
