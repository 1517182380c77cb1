"""Holds rows to the limits. A small file can hold large cases, through aliases or shared strings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.readers.interface import Row


def within_limits(rows: Iterable[Row]) -> Iterator[Row]:
    total = 0
    for row in rows:
        try:
            total += _size(row.cells, row.place, 1)
        except UnicodeEncodeError:
            raise InputError(
                f"{row.place}: a `\\u` escape is half of a character, as when an emoji is cut. Remove it."
            ) from None
        if total > limits.EVALSET_BYTES:
            raise InputError(
                f"{row.place}: the cases come to over {limits.EVALSET_BYTES // limits.MEGABYTE} MB. Use fewer."
            )
        yield row


def too_large(place: str) -> InputError:
    return InputError(
        f"{place}: the case is over the limit of {limits.CASE_BYTES // limits.MEGABYTE} MB. "
        "Shorten it, or look for a quote that is never closed."
    )


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: values are nested over {limits.NESTING} deep. Flatten them.")


def _size(value: object, place: str, depth: int) -> int:
    if not isinstance(value, dict | list):
        return len(value.encode()) if isinstance(value, str) else 1
    if depth > limits.NESTING:
        raise too_deep(place)
    size = 0
    for item in value.values() if isinstance(value, dict) else value:
        if (size := size + 1 + _size(item, place, depth + 1)) > limits.CASE_BYTES:
            raise too_large(place)
    return size
