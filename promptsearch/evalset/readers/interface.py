"""What all readers share: the rows that they give, their options, decoding and the size limits."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.names import KNOWN_NAMES
from promptsearch.files import unix_lines


class FileRow(NamedTuple):
    place: str
    """File and line."""
    cells: dict[str, Any]
    promptfoo: Mapping[str, Any] | None = None
    """For one of promptfoo's tests: the config around it, or once it is flattened, its `variables`' names."""


class ReadOptions(NamedTuple):
    encoding: str | None = None
    sheet: str | None = None
    known_names: frozenset[str] = KNOWN_NAMES
    """The column names that tell a table's header from a title above it."""


class TypedNumber(float):
    """A decimal number that prints as it was typed: `1.10` is a version, and not 1.1."""

    __slots__ = ("_typed",)
    _typed: str

    def __new__(cls, typed: str) -> Self:
        number = super().__new__(cls, typed)
        number._typed = str(typed)
        return number

    def __str__(self) -> str:
        return self._typed


class Withdrawn(str):
    """A workbook's cell that is struck through, or whose row was hidden by hand."""


Reader = Callable[[bytes, str, ReadOptions], Iterator[FileRow]]


def as_unix_text(data: bytes, path: str, encoding: str | None) -> str:
    """Decodes an evalset. The encoding is never guessed, since a wrong guess would change cases silently."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeError as error:
        raise _unreadable(path, data.count(b"\n", 0, getattr(error, "start", 0)) + 1, encoding) from None
    if "\0" in text[:100]:
        raise _unreadable(path, 1, encoding)
    return unix_lines(text)


def _unreadable(path: str, line: int, encoding: str | None) -> InputError:
    return InputError(
        f'{path}:{line}: this is not {encoding or "UTF-8"} text. Save the file as UTF-8 (in Excel, "CSV UTF-8"), '
        'or state its encoding: `evalset: {file: ..., encoding: windows-1252}` reads Excel\'s plain "CSV" '
        "from Western Europe and the Americas."
    )


def within_limits(rows: Iterable[FileRow]) -> Iterator[FileRow]:
    """Passes rows on until one is too large. Aliases or shared strings can make a small file's rows huge."""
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


def within_nesting(value: object) -> bool:
    """Whether a structure that was parsed from a cell's text keeps to the limits, as a row must."""
    try:
        _size(value, "", 1)
    except InputError:
        return False
    return True


def too_large(place: str) -> InputError:
    return InputError(
        f"{place}: the case is over the limit of {limits.CASE_BYTES // limits.MEGABYTE} MB. "
        "Shorten it, or look for a quote that is never closed."
    )


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: {limits.TOO_DEEP}")


def _size(value: object, place: str, depth: int) -> int:
    """The bytes that a value holds, roughly. It stops as soon as a limit is passed."""
    if not isinstance(value, dict | list):
        return len(value.encode()) if isinstance(value, str) else 1
    if depth > limits.NESTING:
        raise too_deep(place)
    size = 0
    for item in value.values() if isinstance(value, dict) else value:
        if (size := size + 1 + _size(item, place, depth + 1)) > limits.CASE_BYTES:
            raise too_large(place)
    return size
