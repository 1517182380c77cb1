"""Paired comparisons that stop as soon as the answer is clear."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from promptsearch.evalset.case import Case
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import differences, mean
from promptsearch.terminal import points

BATCH = 24
"""The cases between two looks at a race. On fewer, even a gain of 20 points is often behind."""
CLEAR = 2.0
"""The z at which a race is won at once."""
CONVINCING = 0.5
"""The z that wins when the cases run out. Validation and the holdout still stand behind it, so it can be low."""
HOPELESS = -1.5
"""The z at which a race is given up at its start. The bar rises from there to CONVINCING."""
RACE_SHARE = 0.2
"""The part of the remaining budget that one rival may take. A long race is a close one, and decides little."""
SHORTEST_RACE = 2 * BATCH
"""A race may take this many cases whatever the budget."""
TOKENS_PER_POINT = 250
"""Between rivals, this much more text must earn one more point."""


class Bars(NamedTuple):
    """The z that wins a race at once, and the z that wins it when the cases run out."""

    at_once: float
    at_end: float


NEW = Bars(CLEAR, CONVINCING)
"""For a change that has no other evidence."""
NO_WORSE = Bars(1.0, 0.0)
"""For one that is shorter, or has already paid on its own cases. It need only show no net loss."""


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


def race_order(search: Search, cases: Sequence[Case]) -> list[Case]:
    """Shuffles the cases, and puts first those that the leader has met, since its results there are paid for."""
    return sorted(search.rng.sample(cases, len(cases)), key=lambda case: case not in search.leader.results)


def race_length(search: Search, trial: SeedTrial) -> int:
    """The most cases that the trial's race may take, so that later rounds can be paid for."""
    cases = min(RACE_SHARE * search.affordable(trial), len(search.tuning) + BATCH)
    return max(SHORTEST_RACE, BATCH * int(cases / BATCH))


async def best_of(search: Search, rivals: Sequence[SeedTrial], cases: Sequence[Case]) -> SeedTrial:
    """Scores all rivals on a batch and drops the worse half, until one is left."""
    field, end = list(rivals), 0
    while len(field) > 1:
        end += BATCH
        sample = cases[:end]
        await search.score_all((trial, sample) for trial in field)
        field.sort(
            key=lambda trial: trial.variant.tokens / TOKENS_PER_POINT / 100 - mean(trial.scores(sample))
        )
        # The last two are usually close, so they get a second batch.
        is_close = (
            len(field) == 2
            and end < min(2 * BATCH, len(cases))
            and lead_of(field[0], field[1], sample).z < CLEAR
        )
        staying = 2 if is_close else math.ceil(len(field) / 2)
        for trial in field[staying:]:
            search.drop(trial, f"{lead_of(trial, field[0], sample)} against trial {field[0].number}")
        field = field[:staying]
    return field[0]


async def race(
    search: Search, child: SeedTrial, parent: SeedTrial, cases: Sequence[Case], bars: Bars = NEW
) -> Lead:
    """Scores both batch by batch, until the child is clearly ahead or has little hope left."""
    cases = _affordable(search, child, parent, cases)
    lead = Lead(0.0, 0.0, 0)
    for end in range(BATCH, len(cases) + BATCH, BATCH):
        await search.score_all((trial, cases[:end]) for trial in (child, parent))
        lead = lead_of(child, parent, cases[:end])
        # The more cases are gone, the further ahead it must be to have a chance of reaching the last bar.
        hopeless = HOPELESS + (bars.at_end - HOPELESS) * lead.cases / len(cases)
        if lead.z >= bars.at_once or lead.z < hopeless:
            break
    return lead


async def challenge(search: Search, child: SeedTrial, cases: Sequence[Case], bars: Bars = NEW) -> bool:
    """Races a trial against the leader, and makes it the leader if it wins."""
    lead = await race(search, child, search.leader, cases, bars)
    if lead.z >= bars.at_end:
        return await search.lead(child, str(lead), lead.gain)
    search.drop(child, str(lead))
    return False


async def replace_if_no_worse(search: Search, shorter: SeedTrial, cases: Sequence[Case]) -> None:
    """Makes a shorter version the leader, if it scores at least as well on the cases that the leader has met."""
    leader = search.leader
    lead = await race(search, shorter, leader, [case for case in cases if case in leader.results], NO_WORSE)
    if lead.z >= NO_WORSE.at_end:
        saved = leader.variant.tokens - shorter.variant.tokens
        await search.lead(shorter, f"{saved} tokens fewer, {lead}", lead.gain)
    else:
        search.drop(shorter, str(lead))


def _affordable(search: Search, child: SeedTrial, parent: SeedTrial, cases: Sequence[Case]) -> Sequence[Case]:
    """Cuts the cases where the budget would end, so that a race is judged and not broken off."""
    left = search.affordable(child)
    for index, case in enumerate(cases):
        left -= (case not in child.results) + (case not in parent.results)
        if left < 0:
            return cases[: max(index, 1)]
    return cases
