"""Finds the failures that the proposer should see, without scoring every new prompt on every case."""

import itertools
from collections import Counter
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.racing import BATCH, SHORTEST_RACE
from promptsearch.search.algorithms.topics import Topics
from promptsearch.search.briefing import size_of
from promptsearch.search.harness import Search
from promptsearch.search.proposal_request import Aim, Ask
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import mean

LEAST_SHOWN = 4
"""A request shows this many failures whatever they cost."""
MOST_TO_REFINE = 24
"""Enough to show each common kind twice. One change cannot answer more."""
MOST_CHARACTERS = 12_000
"""Of cases in one request: about five pages."""
REQUEST_SHARE = 0.01
"""The part of the remaining dollars that one request's cases may cost, so that a small budget has several rounds."""
RECHECKS = 3
"""How often failures that have gone are replaced by others, before a request makes do with fewer."""
FADE = 0.7
"""What is left of a failure's priority each time that it or a case like it is shown."""
COVERED = 0.2
"""What is left of it when the same request already shows a case like it."""


class Failures:
    """Knows each working case's latest score. A small change moves few cases, so most old scores still hold."""

    def __init__(self, search: Search, cases: Sequence[Case]) -> None:
        self._search, self._cases = search, cases
        self.topics = Topics(cases)
        self.latest: dict[Case, float] = {}
        self._times_shown: Counter[Case] = Counter()
        self.return_to_leader()

    def note(self, trial: SeedTrial) -> None:
        """Takes the trial's scores as the latest."""
        self.latest |= {case: trial.score(case) for case in self._cases if case in trial.results}

    def return_to_leader(self) -> None:
        """Forgets the scores of trials that never led."""
        search, self.latest = self._search, {}
        leaders = [*(trial for trial in search.trials if trial.fate == "accepted"), search.leader]
        # New examples break cases that the live prompt gets right, and those are the easiest to mend.
        if search.leader.prompt.examples == search.baseline.prompt.examples:
            leaders.insert(0, search.baseline)
        for trial in leaders:
            self.note(trial)

    async def ask(self, trial: SeedTrial, aim: Aim) -> Ask | None:
        """Plans a request that shows the trial's failures and some successes. None if it fails no case."""
        room = min(MOST_CHARACTERS, 4 * self._search.proposer.affordable_tokens() * REQUEST_SHARE)
        if not (failures := await self._confirmed(trial, self._count(trial, aim, room))):
            return None
        for case in failures:
            self._times_shown.update([case, case, *self.topics.nearest(case)])
        shuffled = self._search.rng.sample(self._cases, len(self._cases))
        successes = [case for case in shuffled if case in trial.results and trial.score(case) == 1]
        shown = [*failures, *successes[: len(failures) // 2]]
        if aim != "method":
            return Ask(aim, shown)
        # A case's expected answer teaches the task without a call, so these fill what room is left.
        room -= sum(size_of(case, trial) for case in shown)
        withheld = {*shown, *self.unread()}
        others = [case for case in shuffled if case.expected and case not in withheld]
        sizes = itertools.accumulate(size_of(case, trial, is_solved=True) for case in others)
        return Ask(aim, shown, solved=[c for c, size in zip(others, sizes, strict=True) if size <= room])

    def unread(self) -> list[Case]:
        """A race's worth of cases that have been neither scored nor shown, and so favour no prompt.

        A rewrite is fitted to the cases that its writer read, and on those it beats rivals that are truly better.
        """
        shown = self._search.proposer.shown
        return [case for case in self._cases if case not in self.latest and case not in shown][:SHORTEST_RACE]

    def _count(self, trial: SeedTrial, aim: Aim, room: float) -> int:
        """How many failures fit in `room` characters, with a success for every two."""
        sizes = [size_of(case, trial) for case in self._cases if case in trial.results]
        count = max(LEAST_SHOWN, int(room / (1.5 * mean(sizes)))) if sizes else LEAST_SHOWN
        return min(count, MOST_TO_REFINE) if aim == "refine" else count

    async def _confirmed(self, trial: SeedTrial, count: int) -> list[Case]:
        """Finds up to `count` cases that this very trial fails."""
        search = self._search
        while sum(score < 1 for score in self.latest.values()) < MOST_TO_REFINE:
            unmet = [case for case in self._cases if case not in self.latest]
            if not unmet or search.affordable(trial) < 3 * BATCH:
                break
            await self._score(trial, unmet[:BATCH])
        for _ in range(RECHECKS):
            picked = self._most_telling(count)
            await self._score(trial, picked)
            failures = [case for case in picked if trial.score(case) < 1]
            if len(failures) >= 0.75 * len(picked):
                break
        if not failures:  # a case that used to pass may fail by now
            await self._score(trial, self._cases)
            return self._most_telling(count)
        return failures

    async def _score(self, trial: SeedTrial, cases: Sequence[Case]) -> None:
        await self._search.score(trial, cases)
        self.note(trial)

    def _most_telling(self, count: int) -> list[Case]:
        """Picks failures of different kinds, first those that similar cases share. A lone one is often a slip."""
        priority = {
            case: self._loss_around(case) ** 2
            * FADE ** self._times_shown[case]
            * self._search.rng.uniform(0.5, 1)
            for case, score in self.latest.items()
            if score < 1
        }
        picked: list[Case] = []
        while priority and len(picked) < count:
            picked.append(best := max(priority, key=priority.__getitem__))
            del priority[best]
            for case in priority:
                if best in self.topics.alike(case) or case in self.topics.alike(best):
                    priority[case] *= COVERED
        return picked

    def _loss_around(self, case: Case) -> float:
        around = (case, *self.topics.nearest(case))
        return sum(1 - self.latest[each] for each in around if each in self.latest)
