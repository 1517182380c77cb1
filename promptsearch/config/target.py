"""One entry of `targets`."""

from __future__ import annotations

import math
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from promptsearch import patterns
from promptsearch.config.evals import EvalConfig
from promptsearch.config.evalset import Columns, Splits
from promptsearch.config.models import Models
from promptsearch.config.section import BadKey, Section, Share, Texts, as_list

Syntax = Literal["jinja", "format"]


class Constraints(Section):
    max_tokens: PositiveInt | None = None
    """The longest that a candidate may be, in estimated tokens."""
    max_added_p95_ms: NonNegativeFloat | None = None
    """The most that a candidate may add to the 95th percentile of latency."""
    banned: Annotated[
        tuple[Annotated[str, AfterValidator(patterns.valid)], ...], BeforeValidator(as_list)
    ] = ()
    """Regular expressions that a candidate must not match."""
    frozen: Texts = ()
    """Passages of the baseline that a candidate must keep word for word."""


class MinimumCases(Section):
    tuning: PositiveInt = 15
    validation: PositiveInt = 15
    holdout: PositiveInt = 30


class TargetConfig(Section):
    prompt: str
    """A folder of revisions, or one file."""
    template: Syntax = "jinja"
    evalset: str
    columns: Columns = Columns()
    splits: Splits = Splits()
    min_cases: MinimumCases = MinimumCases()
    evals: Annotated[tuple[EvalConfig, ...], BeforeValidator(as_list), Field(min_length=1)] = (
        EvalConfig(type="equals"),
    )
    models: Models = Models()
    """Overrides the top-level models for this target."""
    margin: Share = 0.01
    """The least gain worth a pull request: 0.01 is one point."""
    max_examples: NonNegativeInt = 0
    """Above 0, tuning cases may be placed in the prompt as examples."""
    constraints: Constraints = Constraints()
    pipeline: Texts = ()
    """Further paths that the result depends on."""

    @model_validator(mode="after")
    def _weighted(self) -> Self:
        if not math.fsum(each.weight for each in self.evals):
            raise BadKey("evals", "every weight is 0. Give at least one eval a weight.")
        return self
