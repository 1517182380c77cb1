"""What a reader gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Row(NamedTuple):
    place: str
    """File and line."""
    cells: dict[str, Any]


Reader = Callable[[bytes, str], Iterator[Row]]
