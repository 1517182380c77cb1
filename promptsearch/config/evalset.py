"""How a target's evalset is read and split."""

from __future__ import annotations

import math
from typing import Self

from pydantic import model_validator

from promptsearch.config.section import Section, Share

EvalsetFiles = str


class Columns(Section):
    """Column names, needed only when they are unusual."""

    input: str | None = None
    expected: str | None = None
    id: str | None = None
    group: str | None = None
    split: str | None = None


class Splits(Section):
    tuning: Share = 0.4
    validation: Share = 0.25
    holdout: Share = 0.35

    @model_validator(mode="after")
    def _whole(self) -> Self:
        total = self.tuning + self.validation + self.holdout
        if not math.isclose(total, 1, abs_tol=0.011):
            raise ValueError(f"tuning, validation and holdout add up to {total:g}. Make them add up to 1.")
        return self
