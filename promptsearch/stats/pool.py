"""The statistics of a scoring in which only the disagreements are labelled: when it stops, and its interval."""

from collections.abc import Hashable, Sequence

import numpy
from numpy.typing import ArrayLike

from promptsearch.records.entries import Scoring
from promptsearch.records.manifest import Labelling, Scores
from promptsearch.records.record import BASELINE, rounded
from promptsearch.stats.intervals import (
    Interval,
    detectable_gain,
    differences,
    effective_clusters,
    paired_interval,
)
from promptsearch.stats.labels import losing_labels

WIDENING = 0.5
"""Cases' worth of gain that is added to each end. With the number of disagreements fixed, the count of wins
moves in steps that no longer average out: without this, some numbers pass a no-better prompt 3.3% of the time."""

SKIPPED_CANDIDATE, SKIPPED_OTHER = 0.0, 1.0
"""The scores on a disagreement that got no label: the worst that any label could have meant for the candidate."""


def stopping_point(differs: ArrayLike, wanted: int) -> int | None:
    """How many inputs it takes to hold `wanted` disagreements, if these do. It knows nothing of who is right."""
    found = numpy.flatnonzero(differs)
    return int(found[wanted - 1]) + 1 if len(found) >= wanted else None


def stopped_interval(gains: Sequence[float], clusters: Sequence[Hashable] | None, bar: float) -> Interval:
    """The 95% interval of the mean gain over all inputs up to the stop, on most of which the gain is 0."""
    low, high = paired_interval(gains, clusters, bar)
    step = WIDENING / len(gains)
    return Interval(max(-1.0, low - step), min(1.0, high + step))


def from_disagreements(scores: Scores, scoring: Scoring) -> Scores:
    """Restates the figures of an ordinary holdout for a pool, of which only differences are known."""
    opening = scoring.opening
    baseline, chosen = scoring.scores[BASELINE], scoring.scores[opening.chosen]
    clusters = baseline.clusters
    low, high = stopped_interval(differences(chosen.cases, baseline.cases), clusters, opening.rule.bar)
    by_label = scoring.labels.by_label if scoring.labels else {}
    restated: dict[str, object] = {
        "baseline": None,
        "winners": {},
        "paired_ci_vs_baseline": (rounded(low), rounded(high)),
        "interval": f"{scores.interval}/stopped",
        "detectable_gain": detectable_gain(effective_clusters(clusters), scores.disagreement),
        "breaches": (*scores.breaches, *losing_labels(by_label, baseline.cases, chosen.cases, clusters)),
    }
    return scores.model_copy(update=restated)


def labelling_of(scoring: Scoring, needed: int = 0) -> Labelling | None:
    """Counts a pool's disagreements, and what became of them. None for an ordinary holdout."""
    if (outputs := scoring.outputs) is None:
        return None
    gains: list[float] = []
    if not scoring.missing:
        gains = differences(scoring.scores[scoring.opening.chosen].cases, scoring.scores[BASELINE].cases)
    skipped = [*scoring.labels.given.values()].count(None) if scoring.labels else 0
    by_label = scoring.labels.by_label if scoring.labels and gains else {}
    signs = {label: [gains[i] > 0 for i in positions if gains[i]] for label, positions in by_label.items()}
    return Labelling(
        inputs=outputs.reached,
        disagreements=len(outputs.differing),
        stopped_by=outputs.stopped_by,
        needed=needed,
        skipped=skipped,
        won=sum(gain > 0 for gain in gains),
        lost=sum(gain < 0 for gain in gains) - skipped,
        only_lost={label: len(wins) for label, wins in signs.items() if wins and not any(wins)},
    )
