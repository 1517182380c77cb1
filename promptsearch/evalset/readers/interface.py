"""What a reader is given, and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

from promptsearch.evalset.names import KNOWN_NAMES


class Row(NamedTuple):
    place: str
    """File and line."""
    cells: dict[str, Any]


class Options(NamedTuple):
    encoding: str | None = None
    sheet: str | None = None
    known_names: frozenset[str] = KNOWN_NAMES
    """The column names that tell a table's header from a title above it."""


class Number(float):
    """A decimal number that prints as it was typed: `1.10` is a version, and not 1.1."""

    __slots__ = ("_typed",)
    _typed: str

    def __new__(cls, typed: str) -> Self:
        number = super().__new__(cls, typed)
        number._typed = str(typed)
        return number

    def __str__(self) -> str:
        return self._typed


Reader = Callable[[bytes, str, Options], Iterator[Row]]
