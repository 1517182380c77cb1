"""One round of `reflect`: ask for a change, and race what comes of it against the leader."""

import contextlib
from collections.abc import Sequence

from promptsearch.budget.meter import OutOfBudget
from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.combining import combinations, restore_idle_texts
from promptsearch.search.algorithms.failures import Failures
from promptsearch.search.algorithms.finishing import spare_cases
from promptsearch.search.algorithms.racing import (
    BATCH,
    NEW,
    NO_WORSE,
    Bars,
    best_of,
    challenge,
    race_length,
    race_order,
    replace_if_no_worse,
)
from promptsearch.search.algorithms.single_edits import has_missed, salvaged, trimmed, with_paying_edits
from promptsearch.search.harness import Search
from promptsearch.search.proposal_request import Aim
from promptsearch.search.proposer import Stop
from promptsearch.search.trial import SeedTrial

CALLS_PER_RIVAL = 6 * BATCH
"""Each rival in a race needs about this much of the remaining budget, if later rounds are to be paid for."""
MOST_RIVALS = 6
"""With more, the first batch would drop good ones by chance."""
FURTHER_REQUESTS = 2
"""A race cannot see one small change's gain, so this many more are gathered before it."""
DRAFT_CASES = 3 * BATCH
"""The longest race of a draft. Its edits have evidence of their own, so the race only looks for harm elsewhere."""


class Rounds:
    """Plays one seed's rounds on its working cases."""

    def __init__(self, search: Search, cases: Sequence[Case]) -> None:
        self._search, self._cases = search, cases
        self._failures = Failures(search, cases)

    async def play(self, aims: Sequence[Aim]) -> None:
        """Asks for the first aim. A small change is judged edit by edit, and any other races further rivals."""
        search, parent = self._search, self._search.leader
        self._failures.return_to_leader()
        room = int(max(1, min(search.affordable(parent) / CALLS_PER_RIVAL, search.trials_left, MOST_RIVALS)))
        # A leader without examples has won against them, or its proposer writes none.
        with_examples = aims[0] == "method" or bool(parent.prompt.examples)
        proposals = await self._proposals(parent, aims[0], with_examples)
        if len(proposals) == 1 and (draft := await self._draft_from(proposals[0])):
            await self._put_forward(draft, race_order(search, self._cases)[:DRAFT_CASES], NO_WORSE)
            return
        if len(parent.variant.texts) == 1:
            # One set of examples is enough, since a second would be much like it. Half the room is for combinations.
            for aim in aims[1 : room // 2]:
                proposals += await self._proposals(parent, aim)
        if proposals := [each for each in proposals if each.fate == "open"]:
            unread = self._failures.unread() if aims[0] == "method" else []
            order = list(dict.fromkeys([*unread, *race_order(search, self._cases)]))
            order = order[: race_length(search, proposals[0])]
            # A refinement's parts were written for each other, so only a new start is taken apart.
            most = room - len(proposals) if aims[0] != "refine" or len(proposals) > 1 else 0
            rivals = [*proposals, *await combinations(search, proposals, parent, most, order)]
            await self._put_forward(await best_of(search, rivals, order), order, NEW)

    async def _proposals(self, parent: SeedTrial, aim: Aim, with_examples: bool = False) -> list[SeedTrial]:
        """Asks for a change to each of the parent's texts, and returns those that can be scored."""
        search = self._search
        if not (ask := await self._failures.ask(parent, aim)):
            raise Stop("no tuning case fails")
        asks = [ask._replace(with_examples=with_examples)]
        if len(names := parent.variant.names) > 1:
            count = int(max(1, min(len(names), MOST_RIVALS, search.trials_left - 1)))
            chosen = sorted(search.rng.sample(names, count), key=names.index)
            asks = [asks[0]._replace(text=name) for name in chosen]
        proposals = [salvaged(search, each) for each in await search.propose_all(parent, asks)]
        return [each for each in dict.fromkeys(proposals) if each.fate == "open"]

    async def _draft_from(self, proposal: SeedTrial) -> SeedTrial | None:
        """Makes a draft of a proposal's edits that pay, and adds those of further requests. None if none pays."""
        search, failures = self._search, self._failures
        if not (draft := await with_paying_edits(search, proposal, search.leader, failures)):
            if has_missed(proposal, failures):
                search.drop(proposal, "it gains nothing on the cases that it speaks of")
                search.proposer.teach_damage(proposal, search.leader, "was not kept")
            return None
        # Whatever ends the gathering, the draft still gets its race.
        with contextlib.suppress(OutOfBudget, Stop):
            for _ in range(FURTHER_REQUESTS):
                if len(draft.variant.texts) > 1 or spare_cases(search, draft) < DRAFT_CASES:
                    break
                for further in await self._proposals(draft, "refine"):
                    if longer := await with_paying_edits(search, further, draft, failures):
                        search.drop(draft, f"its edits are part of trial {longer.number}")
                        draft = longer
                    else:
                        search.drop(further, "no edit in it gains on the cases that it speaks of")
        return draft

    async def _put_forward(self, rival: SeedTrial, order: Sequence[Case], bars: Bars) -> None:
        """Races a rival against the leader, tells the proposer what it broke, and tries it without idle parts."""
        search, parent = self._search, self._search.leader
        has_won = await challenge(search, rival, order, bars)
        if rival.reason:  # it broke a constraint, and the proposer has been told
            return
        search.proposer.teach_damage(rival, parent, "was kept" if has_won else "was not kept")
        if has_won:
            await restore_idle_texts(search, parent, order)
            if bars is NO_WORSE:  # a draft, each of whose edits has been seen to pay
                return
        if lighter := await trimmed(search, rival, parent):
            await (replace_if_no_worse if has_won else challenge)(search, lighter, order)
