"""What a kind of file that holds a prompt among other things must do."""

from __future__ import annotations

from typing import Protocol


class StringHolder(Protocol):
    def read(self, source: str, key: str, path: str) -> str:
        """The string at the dotted `key`."""

    def replace(self, source: str, key: str, path: str, value: str) -> str:
        """`source` with `value` as that string, and the rest untouched."""
