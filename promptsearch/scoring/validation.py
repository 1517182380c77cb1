"""Variants with their validation scores: what finding hands over to proving."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from promptsearch.budget.cost import Cost
from promptsearch.constraints import Rejection
from promptsearch.records.manifest import AuditReport
from promptsearch.variant import Variant


@dataclass(frozen=True)
class Validated:
    """A variant that has met every validation case."""

    variant: Variant
    scores: Sequence[float]
    """In the evalset's order."""
    case_cost: Cost
    """What scoring one case once was seen to cost."""
    saving: float = 0.0
    """The part of a task call's cost that it saves."""
    seed: int | None = None
    """The seed that found it, if a search did."""
    outputs: Sequence[str] = ()
    """Its first output on each case. A seed's are in the run's trials instead."""
    audit: AuditReport | None = None


@dataclass(frozen=True)
class Finalists:
    """The variants to choose among, by name, and the baseline that they are held against."""

    baseline: Validated
    by_name: Mapping[str, Validated]
    rejection: Rejection | None = None
    """Why none may be chosen: a person's candidate fails its checks, or the best one harms another target."""
