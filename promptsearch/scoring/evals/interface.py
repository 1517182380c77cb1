"""What an eval is."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab


class Grade(NamedTuple):
    score: float
    """From 0 to 1."""
    reason: str
    """What was wrong, in words that a proposer or a person can act on."""


class Eval(Protocol):
    async def grade(self, output: str, case: Case, tab: Tab) -> Grade: ...
