"""How well a judge ranks pairs of answers whose order is known."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from promptsearch.records.calibration import Band
from promptsearch.records.record import rounded
from promptsearch.stats.intervals import mean

RELIABLE = 0.9
BAND_PAIRS = 5
"""The fewest pairs from which anything is concluded about a gap."""


class Ranking(NamedTuple):
    """How the judge scored one pair."""

    gap: float
    leads: Sequence[float]
    """The better answer's score less the worse one's, on each repeat."""
    longer: int
    """1 when the better answer is the longer, -1 when the worse one is, else 0."""


def agreement_of(rankings: Iterable[Ranking]) -> float:
    """A tie is a miss: the judge did not see the gap."""
    return rounded(mean(lead > 0 for ranking in rankings for lead in ranking.leads))


def bands_of(rankings: Iterable[Ranking]) -> tuple[Band, ...]:
    """From the largest gap down. A gap with too few pairs is pooled with the next smaller."""
    return tuple(
        Band(gap=pool[0].gap, pairs=len(pool), agreement=agreement_of(pool)) for pool in _pools(rankings)
    )


def resolution_of(bands: Iterable[Band]) -> float | None:
    """A small gap counts only if every larger one is ranked reliably too."""
    reliable = itertools.takewhile(
        lambda band: band.pairs >= BAND_PAIRS and band.agreement >= RELIABLE, bands
    )
    return min((band.gap for band in reliable), default=None)


def length_preference_of(rankings: Sequence[Ranking]) -> float | None:
    """Compares pairs whose better answer is the longer with the others, so that quality cancels out."""
    wins = {
        side: [(lead > 0) - (lead < 0) for each in rankings if each.longer == side for lead in each.leads]
        for side in (1, -1)
    }
    return rounded((mean(wins[1]) - mean(wins[-1])) / 2) if all(wins.values()) else None


def _pools(rankings: Iterable[Ranking]) -> Iterator[list[Ranking]]:
    pool: list[Ranking] = []
    for _, same_gap in itertools.groupby(sorted(rankings, reverse=True), key=lambda each: each.gap):
        pool.extend(same_gap)
        if len(pool) >= BAND_PAIRS:
            yield pool
            pool = []
    if pool:
        yield pool
