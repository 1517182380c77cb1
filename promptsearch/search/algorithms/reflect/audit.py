"""Looks for what a candidate breaks, and finds the edits that cost more than they bring."""

import math
from collections.abc import Iterator, Sequence

from promptsearch.edits import Edit, apply, edits_between, in_groups
from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.racing import lead_of, race
from promptsearch.search.algorithms.reflect.outlook import Outlook
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import mean

SENTINELS = 24
"""Random cases on which a candidate must show that it does no harm."""
WAVES = ((3, 1), (7, 3))
"""Of so many neighbours that should do well, so many must have broken for the inquiry to go on."""
WITNESSES = 4
MOST_SUSPECTS = 12
MOST_INQUIRIES = 6
LOSS = 0.25
"""A fall in a case's score of this much is a break."""
WORRYING = -1.2
"""The z below which a first look at the sentinels earns a longer race."""


class Auditor:
    def __init__(self, search: Search, outlook: Outlook) -> None:
        self._search, self._outlook = search, outlook
        self._looked_into: set[Case] = set()

    async def harmful_edits(self, candidate: SeedTrial, gain: float) -> list[Edit]:
        """`gain` is what the candidate is expected to bring over the leader, in whole cases."""
        search, cases = self._search, self._outlook.cases
        unmet = [case for case in search.rng.sample(cases, len(cases)) if case not in candidate.results]
        unmet.sort(key=lambda case: self._outlook.best(case) < LOSS)
        sentinels = unmet[: int(min(SENTINELS, search.affordable(candidate) / 2))]
        await search.score(candidate, sentinels)
        if search.affordable(candidate) >= SENTINELS and (edits := await self._local_harm(candidate)):
            return edits
        if candidate is search.leader or not await self._loses_overall(candidate, sentinels, gain):
            return []
        broken = [case for case in sentinels if self._is_broken(candidate, case)][:WITNESSES]
        culprits = await self._blame(candidate, broken) if broken else []
        return culprits or edits_between(search.leader.prompt.instructions, candidate.prompt.instructions)

    async def _local_harm(self, candidate: SeedTrial) -> list[Edit]:
        harmful: list[Edit] = []
        explained: set[Case] = set()
        for cluster in await self._broken_clusters(candidate):
            if not explained.isdisjoint(cluster):
                continue
            around = self._outlook.neighbours.around(cluster)
            explained.update(around)
            self._looked_into.update(cluster)
            culprits = await self._blame(candidate, cluster[:WITNESSES])
            falls = (self._outlook.best(c) - candidate.score(c) for c in around if c in candidate.results)
            loss = mean(falls) * len(around)
            gain = math.fsum(promise.gain for promise in self._outlook.promises if promise.rests_on(culprits))
            if loss > gain:
                harmful += culprits
        return harmful

    async def _broken_clusters(self, candidate: SeedTrial) -> list[list[Case]]:
        """Follows each break to its neighbours: harm clusters, and noise does not."""
        outlook = self._outlook
        leads = [c for c in outlook.cases if c not in self._looked_into and self._is_broken(candidate, c)]
        clusters = {case: [case] for case in leads[:MOST_INQUIRIES]}
        self._looked_into.update(clusters)
        for size, needed in WAVES:
            near = {
                case: [each for each in outlook.neighbours.of(case)[:10] if outlook.best(each) >= LOSS][:size]
                for case in clusters
            }
            await self._search.score_all((candidate, cases) for cases in near.values())
            broken = {
                case: [c for c in cases if self._is_broken(candidate, c)] for case, cases in near.items()
            }
            clusters = {case: [case, *cases] for case, cases in broken.items() if len(cases) >= needed}
        return list(clusters.values())

    async def _blame(self, candidate: SeedTrial, witnesses: Sequence[Case]) -> list[Edit]:
        """Adds each edit alone to a prompt that handles these cases, and sees which ones break them."""
        search, broken = self._search, mean(candidate.scores(witnesses))
        for good in self._alibis(candidate, witnesses):
            if (
                mean(await search.score(good, witnesses))
                > (mean(map(self._outlook.best, witnesses)) + broken) / 2
            ):
                break
        else:
            return []
        text = good.prompt.instructions
        groups = in_groups(edits_between(text, candidate.prompt.instructions), MOST_SUSPECTS)
        probes = [(group, probe) for group in groups if (probe := search.probe(good, apply(text, group)))]
        await search.score_all((probe, witnesses) for _, probe in probes)
        halfway = (mean(good.scores(witnesses)) + broken) / 2
        return [edit for group, probe in probes if mean(probe.scores(witnesses)) <= halfway for edit in group]

    def _alibis(self, candidate: SeedTrial, witnesses: Sequence[Case]) -> Iterator[SeedTrial]:
        """Prompts that may handle these cases, those with the fewest suspects left first."""
        first, *_ = line = self._outlook.line
        for trial in reversed(line):
            met = [case for case in witnesses if case in trial.results]
            if trial is not candidate and (
                trial is line[-1] or any(not self._is_broken(trial, c) for c in met)
            ):
                yield trial
        promised = [e for each in self._outlook.promises if {*witnesses} & {*each.cases} for e in each.edits]
        if promised and (alone := self._search.probe(first, apply(first.prompt.instructions, promised))):
            yield alone

    async def _loses_overall(self, candidate: SeedTrial, sentinels: Sequence[Case], gain: float) -> bool:
        """Whether losses that are spread thin outweigh the gain."""
        search, outlook = self._search, self._outlook
        moved = [case for case in sentinels if candidate.score(case) != outlook.score(case)]
        change = math.fsum(candidate.score(case) - outlook.score(case) for case in moved)
        if change * len(outlook.cases) >= -gain * len(sentinels):
            return False
        await search.score(search.leader, moved)
        if lead_of(candidate, search.leader, moved).z > WORRYING:
            return False
        cases = search.rng.sample(outlook.cases, min(len(outlook.cases), 2 * SENTINELS))
        return (await race(search, candidate, search.leader, cases)).gain < 0

    def _is_broken(self, trial: SeedTrial, case: Case) -> bool:
        return case in trial.results and trial.score(case) <= self._outlook.best(case) - LOSS
