"""The latency that a candidate adds, with its uncertainty."""

from __future__ import annotations

from collections.abc import Sequence

import numpy

from promptsearch.evidence.statistics import Interval

RESAMPLES = 2000


def p95_ms(seconds: Sequence[float]) -> float:
    return float(numpy.percentile(seconds, 95)) * 1000


def added_p95_ms(candidate: Sequence[float], baseline: Sequence[float]) -> Interval:
    """A seeded 95% bootstrap interval. The 95th percentile rests on a few calls, so it is wide."""
    rng = numpy.random.default_rng(0)
    new, old = (
        numpy.percentile(rng.choice(side, (RESAMPLES, len(side))), 95, axis=1)
        for side in (candidate, baseline)
    )
    low, high = numpy.percentile(new - old, [2.5, 97.5]) * 1000
    return Interval(float(low), float(high))
