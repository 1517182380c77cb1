"""Why a candidate was closed. Its closing comment starts with the reason's fixed phrase."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum


class Reason(Enum):
    SUPERSEDED = "Closed as superseded."
    STALE = "Closed as stale."
    EXPIRED = "Closed as expired."
    UNTRACEABLE = "Closed as untraceable."

    def comment(self, explanation: str) -> str:
        return f"{self.value} {explanation}"


def reason_in(comments: Sequence[str]) -> Reason | None:
    """The reason given last, or None when a person closed the pull request."""
    return next((each for text in reversed(comments) for each in Reason if text.startswith(each.value)), None)
