"""One entry of a target's `evals`, or of a case's own checks."""

from __future__ import annotations

from typing import Literal

from pydantic import JsonValue, NonNegativeFloat

from promptsearch.config.section import Section, Share


class EvalConfig(Section):
    type: Literal["equals"]
    value: JsonValue = None
    """What to compare with. Left out, it is the case's expected answer."""
    name: str | None = None
    weight: NonNegativeFloat = 1
    floor: Share | None = None
    """The least mean score on this eval that a candidate may have, whatever it gains elsewhere."""

    @property
    def label(self) -> str:
        return self.name or self.type

    @property
    def judged(self) -> bool:
        """Whether a judge model gives the score."""
        return False

    @property
    def files(self) -> tuple[str, ...]:
        """The user's files that the score depends on, from the config's folder."""
        return ()
