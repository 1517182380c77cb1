"""The paired interval, and what a holdout of a given size can detect."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy

RESAMPLES = 2000

TYPICAL_DISAGREEMENT = 0.10
"""The share of cases on which two similar prompts differ, assumed until it has been measured."""

_Z_95 = NormalDist().inv_cdf(0.975)
_Z_POWER = NormalDist().inv_cdf(0.80)


class Interval(NamedTuple):
    low: float
    high: float


class _Estimate(NamedTuple):
    mean: float
    error: float
    freedom: float


def mean(values: Iterable[float]) -> float:
    """Exactly rounded, so that it does not depend on order or machine."""
    listed = list(values)
    return math.fsum(listed) / len(listed)


def differences(candidate: Sequence[float], baseline: Sequence[float]) -> list[float]:
    return [new - old for new, old in zip(candidate, baseline, strict=True)]


def standard_error(gains: Sequence[float], clusters: Sequence[Hashable] | None = None) -> float:
    """Of the mean of per-case gains. One cluster tells nothing, so its error is the whole range."""
    totals = _cluster_totals(gains, clusters)
    return _estimate(totals).error if len(totals) > 1 else 1.0


def paired_interval(
    gains: Sequence[float], clusters: Sequence[Hashable] | None = None, bar: float = 0.0
) -> Interval:
    """The 95% interval of the mean gain, whose lower end is to be held against `bar`.

    A small sample may hold none of a prompt's rare large losses, and then looks falsely certain. Two
    pseudo-clusters that gain +1 and -1 stand in for what was not seen. Near a bar below zero the differences
    are mostly losses, and t would pass such a skewed sample twice too often, so one more loses 1.
    """
    totals = _cluster_totals(gains, clusters)
    size = len(gains) / len(totals)
    centre, error, freedom = _estimate([*totals, *((gain * size, size) for gain in _pseudo_gains(bar))])
    reach = t_quantile(freedom) * error
    return Interval(max(-1.0, centre - reach), min(1.0, centre + reach))


@lru_cache
def t_quantile(freedom: float) -> float:
    """Student's t at 97.5%, by the expansion in Abramowitz and Stegun, 26.7.5.

    With few degrees of freedom the expansion falls short (11.3 for 12.7 at one), so Newton's method finishes.
    """
    z = _Z_95
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    t = z + sum(term / freedom**power for power, term in enumerate(terms, 1))
    for _ in range(4 if freedom < 15 else 0):
        tail, density = _t_tail(t, freedom)
        t += (tail - 0.025) / density
    return t


def effective_clusters(clusters: Iterable[Hashable]) -> int:
    """How many equal clusters would tell as much as these."""
    sizes = Counter(clusters).values()
    return round(_effective(list(sizes))) if sizes else 0


def detectable_gain(clusters: int, disagreement: float = TYPICAL_DISAGREEMENT) -> float:
    """The smallest true gain that passes the interval four times in five, for pass-or-fail scores."""
    gains = (step / 1000 for step in range(1, 1000))
    return next((gain for gain in gains if _detects(gain, 0, clusters, disagreement)), 1.0)


def cases_needed(gain: float, disagreement: float = TYPICAL_DISAGREEMENT, bar: float = 0.0) -> int:
    """How many independent cases put the interval of a true `gain` above `bar` four times in five."""
    low, high = 1, 10**8
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if _detects(gain, bar, middle, disagreement) else (middle + 1, high)
    return low


def _t_tail(t: float, freedom: float) -> tuple[float, float]:
    """The chance of exceeding `t`, by the incomplete beta function's power series, and the density at `t`."""
    x, a = freedom / (freedom + t * t), freedom / 2
    density = math.gamma(a + 0.5) / math.gamma(a) / math.sqrt(freedom * math.pi) * x ** (a + 0.5)
    series, term, n = 0.0, 1.0, 0
    while term > 1e-12:
        series, term, n = series + term, term * x * (a + 0.5 + n) / (a + 1 + n), n + 1
    return density * t / freedom * series, density


def _pseudo_gains(bar: float) -> tuple[int, ...]:
    return (1, -1, -1) if bar < 0 else (1, -1)


def _detects(gain: float, bar: float, count: int, disagreement: float) -> bool:
    variance, pseudo = max(disagreement, abs(gain)) - gain**2, _pseudo_gains(bar)
    padded = count + len(pseudo)
    reach = t_quantile(padded - 1) * math.sqrt((count * variance + len(pseudo)) / (padded - 1) / padded)
    centre = (gain * count + sum(pseudo)) / padded
    return centre - bar >= reach + _Z_POWER * math.sqrt(count * variance) / padded


def _cluster_totals(gains: Sequence[float], clusters: Sequence[Hashable] | None) -> list[tuple[float, float]]:
    """Each cluster's summed gain and its number of cases."""
    if clusters is None:
        return [(gain, 1) for gain in gains]
    members: dict[Hashable, list[float]] = defaultdict(list)
    for gain, cluster in zip(gains, clusters, strict=True):
        members[cluster].append(gain)
    return [(math.fsum(group), len(group)) for group in members.values()]


def _estimate(totals: Sequence[tuple[float, float]]) -> _Estimate:
    """The mean over cases with its cluster-robust (CR2) error: a plain t when clusters are equal in size."""
    cases = math.fsum(size for _, size in totals)
    centre = math.fsum(total for total, _ in totals) / cases
    variance = math.fsum((total - size * centre) ** 2 / (1 - size / cases) for total, size in totals)
    freedom = _effective([size for _, size in totals]) - 1
    return _Estimate(centre, math.sqrt(variance) / cases, max(1.0, freedom))


def _effective(sizes: Sequence[float]) -> float:
    """A few large clusters carry less information than their number suggests (Kish's effective size)."""
    return math.fsum(sizes) ** 2 / math.fsum(size**2 for size in sizes)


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
