"""Holds one variant's results on seen cases to the label guard, for a search and for the gate."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from promptsearch.evalset.case import Case, label_positions
from promptsearch.evalset.traits import trait_positions
from promptsearch.scoring.found_labels import found_labels
from promptsearch.scoring.result import ScoredCase
from promptsearch.stats.intervals import mean
from promptsearch.stats.labels import all_fallen, fallen_exactness, fallen_traits, found_by_label
from promptsearch.target import Target

Results = Mapping[Case, Sequence[ScoredCase]]
"""Each case's repeats."""


class Falls(NamedTuple):
    """What falls by more than the target's rule allows, in words."""

    labels: tuple[str, ...]
    traits: tuple[str, ...]
    """Empty if a label falls, since the traits of its cases would only repeat that."""


def falls_between(baseline: Results, changed: Results, cases: Collection[Case], target: Target) -> Falls:
    """Each label, or else each trait, that falls on `cases`."""
    sides = (baseline, changed)
    before, after = ([mean(result.score for result in side[case]) for case in cases] for side in sides)
    had, has = (found_by_label(found_labels(case, side[case], target) for case in cases) for side in sides)
    labels = label_positions(cases, target.evalset.guarded_labels)
    traits = trait_positions(cases, target.evalset.guarded_traits)
    clusters = [case.cluster for case in cases]
    measured = (before, after, clusters, target.rule, (had, has))
    if fallen := all_fallen(labels, *measured):
        return Falls(labels=tuple(fallen), traits=())
    fallen = fallen_traits(traits, *measured)
    # A judge's 0.9 is no less right than its 1.
    if cases and not (fallen or target.judged):
        fallen = fallen_exactness(before, after, clusters, target.rule)
    return Falls(labels=(), traits=tuple(fallen))
