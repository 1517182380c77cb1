"""Paired comparisons that stop as soon as the answer is clear."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from promptsearch.evalset.case import Case
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import differences, mean
from promptsearch.terminal import points

BATCH = 16
CLEAR = 2.0


class Lead(NamedTuple):
    """How far one trial is ahead of another on the same cases."""

    gain: float
    z: float
    cases: int

    def __str__(self) -> str:
        return f"{points(self.gain)} points on {self.cases} tuning cases"


def lead_of(child: SeedTrial, parent: SeedTrial, cases: Sequence[Case]) -> Lead:
    gains = differences(child.scores(cases), parent.scores(cases))
    return Lead(mean(gains) if gains else 0.0, z_of(gains), len(gains))


def z_of(gains: Sequence[float]) -> float:
    """McNemar's statistic, which also serves graded scores. The half keeps one lucky case from deciding."""
    spread = math.sqrt(math.fsum(gain**2 for gain in gains) + max(map(abs, gains), default=0) ** 2 / 2)
    return math.fsum(gains) / spread if spread else 0.0


async def race(
    search: Search, child: SeedTrial, parent: SeedTrial, cases: Sequence[Case], give_up: float = -CLEAR
) -> Lead:
    """Scores both on more and more of `cases`, those that the parent has met first."""
    cases = sorted(cases, key=lambda case: case not in parent.results)
    lead = Lead(0.0, 0.0, 0)
    for end in range(BATCH, len(cases) + BATCH, BATCH):
        await search.score_all((trial, cases[:end]) for trial in (child, parent))
        lead = lead_of(child, parent, cases[:end])
        if not give_up < lead.z < CLEAR:
            break
    return lead
