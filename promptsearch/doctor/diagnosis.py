"""What one check found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from promptsearch.errors import PromptsearchError

State = Literal["ok", "note", "fault"]


@dataclass(frozen=True)
class Diagnosis:
    check: str
    state: State
    detail: str
    """For a fault, this ends in its cure."""
    request: Any = None
    """What the task model was sent."""

    def as_text(self) -> str:
        return f"  {self.state:<6}{self.check:<12}" + self.detail.replace("\n", "\n" + " " * 20)


def attempt(check: str, work: Callable[[], str]) -> Diagnosis:
    """`work` says what it found, or raises the error that a run would."""
    try:
        return Diagnosis(check, "ok", work())
    except PromptsearchError as error:
        return Diagnosis(check, "fault", str(error))
