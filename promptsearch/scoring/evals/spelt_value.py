"""A table's cell where an eval's code does not tell whether it wants the text or the value.

The eval's own process imports this to unpickle a row, so it imports nothing.
"""

from collections.abc import Iterator
from typing import Any, Self


class SpeltValue(str):
    """Text such as `FALSE`, `3` or `["a"]`. It equals its value too, and is true only if that is."""

    value: Any

    def __new__(cls, text: str, value: Any = None) -> Self:
        cell = super().__new__(cls, text)
        cell.value = value
        return cell

    def __bool__(self) -> bool:
        return bool(self.value)

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, str) else bool(self.value == other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class SpeltStructure(SpeltValue):
    """A list or an object as text. Going over its characters would give a score, and a wrong one."""

    def __iter__(self) -> Iterator[str]:
        raise TypeError(
            "this cell of a table is text that spells a list or an object. Parse it with json.loads"
        )
