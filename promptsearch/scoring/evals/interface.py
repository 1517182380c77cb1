"""What an eval is."""

from typing import NamedTuple, Protocol

from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab

EXCERPT = 200
"""Characters of a text that a reason quotes: enough to know it by, and cheap for a proposer to read."""


class Grade(NamedTuple):
    score: float
    """From 0 to 1."""
    reason: str
    """What was found, in few words: a proposer reads them, and each costs money."""


class Eval(Protocol):
    async def grade(self, output: str, case: Case, tab: Tab) -> Grade: ...


class BuiltIn(Eval, Protocol):
    """An eval that can also tell, before any call, whether a case can be graded."""

    def check(self, case: Case) -> None:
        """Raises Unfit when no output could be graded on this case."""


class Unfit(Exception):
    """Says what a case or an eval lacks, and the cure. It never quotes a case, which may be sealed."""


class NoAnswer(Exception):
    """There is nothing to grade, so the eval fails even when it is negated. The message is the reason."""


def clipped(text: str, length: int = EXCERPT) -> str:
    return text if len(text) <= length else f"{text[:length]}..."


def quoted(*texts: str) -> str:
    return ", ".join(f'"{clipped(text)}"' for text in texts)
