"""Sets a candidate's replies beside the baseline's, and tells when too many of them have lost something."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from promptsearch.config.evals import EvalConfig
from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.case import Case
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target

GOOD_SCORE = 0.75
"""A reply that scores this much needed no cure."""
MOST_SPOILT = 1 / 3
"""Of the good replies. An honest cure changes the faulty ones, and a shortcut all alike."""
BETWEEN_TURNS = "\f"
BLANKS = ("", "-", "n/a", "none", "null", "unknown", "not specified", "not provided", "not mentioned")
"""The values of a field that has none."""


class Change(NamedTuple):
    """What the two prompts say to one case."""

    case: Case
    old: str
    new: str
    was_good: bool


def changes_between(baseline: SeedTrial, trial: SeedTrial, cases: Collection[Case]) -> list[Change]:
    return [
        Change(case, _said(baseline, case), _said(trial, case), baseline.score(case) >= GOOD_SCORE)
        for case in cases
    ]


def is_widespread(lost: Sequence[Change], among: Sequence[Change], most: float) -> bool:
    """Whether the losses are too many of the replies that were good, or over the share `most` of all."""
    spoilt, good = (sum(change.was_good for change in each) for each in (lost, among))
    if spoilt >= FEWEST_CASES and spoilt > MOST_SPOILT * good:
        return True
    return len(lost) > max(FEWEST_CASES, most * len(among))


def evals_of(case: Case, target: Target) -> list[EvalConfig]:
    """Those that grade the case: the target's, and its own checks."""
    own = (each for each in target.settings.evals if case.expected or not each.needs_expected)
    return [*own, *case.checks]


def is_read_in_part(target: Target) -> bool:
    """Whether an eval says that the user's code takes only a marked part of the reply."""
    return any(each.extract and not each.extract.path for each in target.settings.evals)


def _said(trial: SeedTrial, case: Case) -> str:
    """In a conversation, only the assistant's part."""
    output = trial.results[case][0].output
    return BETWEEN_TURNS.join(output.replies) or output.text
