"""The `search` section."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from promptsearch.config.section import Section, as_list


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(sorted(set(seeds)))


class Budget(Section):
    """Hard caps for one target: all seeds, roles and retries, and the holdout."""

    calls: PositiveInt | None = None
    usd: PositiveFloat | None = None
    minutes: PositiveFloat | None = None


class SearchConfig(Section):
    seeds: Annotated[
        tuple[NonNegativeInt, ...], BeforeValidator(as_list), AfterValidator(_distinct), Field(min_length=1)
    ] = (7, 13, 29)
    algorithm: str = "reflect"
    """`reflect`, `rewrite`, `examples`, `gepa`, or your own class as `file.py:Name`."""
    trials: PositiveInt | None = None
    """The most candidates that one seed may make."""
    max_rows: PositiveInt | None = None
    """The most tuning cases that one trial is scored on."""
    max_attempts: PositiveInt = 3
    """The number of rewrites that `rewrite` makes."""
    concurrency: Annotated[int, Field(ge=1, le=256)] = 8
    """The most calls in flight at once."""
    repeats: PositiveInt | None = None
    """Times each case is scored. The default is 3 with a judge or a sampling task model, else 1."""
    audit: bool = True
    """Whether the proposer reads each winner's replies and edits, for faults that the evals miss."""
    budget: Budget = Budget()
