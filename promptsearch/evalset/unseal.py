"""The one way to the holdout's cases. An import rule keeps it for `promptsearch.proof`."""

from promptsearch.evalset.case import Case
from promptsearch.evalset.sealed import SealedHoldout


def unseal(holdout: SealedHoldout) -> tuple[Case, ...]:
    return holdout._cases
