"""What the cases say of a change that nobody searched for: better, worse, or too close to tell."""

from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from promptsearch.records.record import rounded
from promptsearch.stats.intervals import (
    TYPICAL_DISAGREEMENT,
    Interval,
    detectable_gain,
    effective_clusters,
    mean,
    paired_interval,
)

Finding = Literal["better", "worse", "within tolerance", "cannot tell"]


class Change(NamedTuple):
    gain: float
    interval: Interval
    finding: Finding


def judge_change(gains: Sequence[float], clusters: Sequence[Hashable], tolerance: float = 0.0) -> Change:
    """A change is `worse` only when its whole interval lies below the loss that is tolerated."""
    low, high = map(rounded, _interval(gains, clusters))
    finding: Finding = "cannot tell"
    if low > 0:
        finding = "better"
    elif high < -tolerance:
        finding = "worse"
    elif tolerance and paired_interval(gains, clusters, -tolerance).low > -tolerance:
        finding = "within tolerance"
    return Change(rounded(mean(gains)), Interval(low, high), finding)


def detectable_change(gains: Sequence[float], clusters: Sequence[Hashable]) -> float:
    """The smallest true difference that these cases would show four times in five."""
    disagreement = max(TYPICAL_DISAGREEMENT, mean(gain**2 for gain in gains))
    return detectable_gain(effective_clusters(clusters), disagreement)


def breaks_guard(before: Sequence[float], after: Sequence[float]) -> bool:
    """Whether a guarded case got worse on every repeat. Comparing means would blame a change for sampling noise."""
    return rounded(max(after)) < rounded(min(before))


def _interval(gains: Sequence[float], clusters: Sequence[Hashable]) -> Interval:
    """The paired interval, with a more careful upper end for graded scores.

    An edit may lose a little nearly everywhere and make up for it on a few cases that the sample lacks. That is
    the mirror image of the skew near a tolerance, and has the same cure: one more pseudo-cluster.
    """
    interval = paired_interval(gains, clusters)
    if all(gain in (-1, 0, 1) for gain in gains):
        return interval
    mirrored = paired_interval([-gain for gain in gains], clusters, bar=-1)
    return Interval(interval.low, max(interval.high, -mirrored.low))
