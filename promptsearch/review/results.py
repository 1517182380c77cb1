"""What the verifier found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

State = Literal["passed", "failed", "skipped", "self-reported"]


@dataclass(frozen=True)
class Result:
    name: str
    state: State
    detail: str
    """May quote the pull request's files."""


@dataclass(frozen=True)
class Verification:
    base: str
    head: str
    manifest: str | None = None
    """The manifest's path. None when the change is not a candidate."""
    results: tuple[Result, ...] = ()
    untraceable: bool = False
    """An intact ledger lacks a score that the manifest claims."""
    unexplained: tuple[str, ...] | None = ()
    """The annotation's entries that give no reason yet. None when the candidate cannot be read."""

    @property
    def failed(self) -> list[str]:
        return [result.name for result in self.results if result.state == "failed"]

    @property
    def passed(self) -> bool:
        return all(result.state in ("passed", "self-reported") for result in self.results)

    @property
    def summary(self) -> str:
        """One line, in none of the pull request's own words."""
        if self.manifest is None:
            return "Not a candidate: the change adds or edits no manifest."
        if self.passed:
            return f"Verified: all {sum(result.state == 'passed' for result in self.results)} checks passed."
        return f"Not verified. Failed: {', '.join(self.failed)}."

    @property
    def annotated(self) -> bool:
        """Apart from `passed`: it waits for a person, and is no fault of the candidate."""
        return self.unexplained == ()

    @property
    def annotation_summary(self) -> str:
        if self.manifest is None:
            return "Not a candidate: there is nothing to annotate."
        if self.unexplained is None:
            return "The annotation waits for a candidate that can be read."
        if self.unexplained:
            return f"The annotation waits for a person's reason for: {'; '.join(self.unexplained)}."
        return "The annotation explains every changed block."

    def as_text(self) -> str:
        lines = (
            f"{each.state.replace('failed', 'FAILED'):<13}  {each.name:<11}  {' '.join(each.detail.split())}"
            for each in self.results
        )
        return (
            "\n".join([*lines, "", self.summary, self.annotation_summary]) if self.manifest else self.summary
        )
