"""`reflect`, the default algorithm: open wide, refine from what still fails, then shorten."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from promptsearch.budget.meter import OutOfBudget
from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.combining import combinations, restore_idle_texts
from promptsearch.search.algorithms.examples import choose_examples
from promptsearch.search.algorithms.failures import Failures
from promptsearch.search.algorithms.finishing import FINISHING_CASES, has_grown, shorten, try_as_messages
from promptsearch.search.algorithms.racing import (
    BATCH,
    NEW,
    NO_WORSE,
    Bars,
    best_of,
    challenge,
    race_order,
    replace_if_no_worse,
)
from promptsearch.search.algorithms.shrink import Shrink
from promptsearch.search.algorithms.single_edits import has_missed, salvaged, trimmed, with_paying_edits
from promptsearch.search.harness import Search
from promptsearch.search.proposal_request import Aim, Ask
from promptsearch.search.proposer import Stop
from promptsearch.search.trial import SeedTrial

EXAMPLES_SHARE = 0.35
"""The part of the budget that chooses real cases as examples, when there is a proposer to spend the rest on."""
FULL_RACES, MOST_CASES = 4, 300
"""The search works on as many tuning cases as the budget can score this many times. 300 show a gain of 3 points."""
FAILURES_WANTED = 24
"""The first look goes on until this many cases have failed: enough to show each common kind twice."""
LOOK_SHARE = 0.125
"""It also goes on while it has taken less than this part of the budget, since more cases show what is common."""
CALLS_PER_RIVAL = 4 * BATCH
"""Each rival in a race needs about this much of the remaining budget, if later rounds are to be paid for."""
MOST_RIVALS = 6
"""With more, the first batch would drop good ones by chance."""
FURTHER_REQUESTS = 2
"""A race cannot see one small change's gain, so this many more are gathered before it."""
PATIENCE = 6
"""Rounds in a row without a gain, after which the seed stops."""


class Reflect:
    async def search(self, search: Search) -> str:
        if search.target.rule.objective == "cost":
            return await Shrink(search).run()
        can_choose = search.target.settings.max_examples > 0
        if not search.proposer.exists:
            return await choose_examples(search, 1.0) if can_choose else "there is no proposer"
        if can_choose:
            await choose_examples(search, EXAMPLES_SHARE)
        cases = await _working_cases(search)
        try:
            stopped = await _improve(search, cases)
        except Stop as stop:
            stopped = str(stop)
        await _try_last_winner(search, cases)
        await try_as_messages(search, cases)
        await shorten(search, cases)
        return stopped


async def _working_cases(search: Search) -> list[Case]:
    """Picks the tuning cases to work on. Every seed starts with the same ones, so they are paid for once."""
    leader = search.leader
    size = int(min(MOST_CASES, max(BATCH, search.affordable(leader) / FULL_RACES)))
    if leader is not search.baseline:  # its own examples would flatter it
        unseen = [
            c for c in search.tuning if not (c.expected and search.example(c) in leader.prompt.examples)
        ]
        return unseen[:size] or list(search.tuning)
    cases = list(search.common_order[:size])
    cheap = LOOK_SHARE * search.affordable(leader)
    for end in range(BATCH, size + BATCH, BATCH):
        await search.survey(cases[:end])
        if end >= cheap and sum(score < 1 for score in leader.scores(cases[:end])) >= FAILURES_WANTED:
            break
    return cases


async def _improve(search: Search, cases: Sequence[Case]) -> str:
    """Plays rounds until they stop gaining, and says why they ended."""
    # Seeds differ in the kind of change that they set beside the rewrite, and in what they try when stuck.
    others: list[Aim] = ["method", "format"]
    if search.position % 2:
        others.reverse()
    aims: list[Aim] = ["define", others[0]]
    when_stuck: Iterator[Aim] = itertools.cycle(
        ["refine", others[1], "refine", "define", "refine", others[0]]
    )
    failures, idle = Failures(search, cases), 0
    while idle < PATIENCE:
        if _spare(search, search.leader) < BATCH:
            return "its share of the budget is spent"
        leader, trials_before = search.leader, len(search.trials)
        await _round(search, aims, cases, failures)
        await _try_last_winner(search, cases)
        if search.leader is not leader:
            aims, idle = ["refine"], 0
        else:
            # An unusable reply says nothing of what is left to gain. The proposer has its own limit on those.
            was_scored = any(trial.results for trial in search.trials[trials_before:])
            aims, idle = [next(when_stuck)], idle + was_scored
    return f"{PATIENCE} rounds in a row gained nothing"


async def _round(search: Search, aims: Sequence[Aim], cases: Sequence[Case], failures: Failures) -> None:
    """Asks for a change. A small one is judged edit by edit, and any other races the round's further rivals."""
    parent = search.leader
    failures.return_to_leader()
    room = int(max(1, min(search.affordable(parent) / CALLS_PER_RIVAL, search.trials_left, MOST_RIVALS)))
    # A leader without examples has won against them, or its proposer writes none.
    with_examples = aims[0] == "define" or bool(parent.prompt.examples)
    proposals = await _proposals(search, parent, aims[0], failures, with_examples)
    if len(proposals) == 1 and (draft := await _gathered(search, proposals[0], failures)):
        await _put_forward(search, draft, race_order(search, cases)[: 3 * BATCH], NO_WORSE)
        return
    # One set of examples is enough, since a second would be much like it. Half the room is for combinations.
    for aim in aims[1 : room // 2] if len(parent.variant.texts) == 1 else ():
        proposals += await _proposals(search, parent, aim, failures)
    if proposals := [each for each in proposals if each.fate == "open"]:
        order = race_order(search, cases)
        rivals = [*proposals, *await combinations(search, proposals, parent, room - len(proposals), order)]
        await _put_forward(search, await best_of(search, rivals, order), order, NEW)


async def _proposals(
    search: Search, parent: SeedTrial, aim: Aim, failures: Failures, with_examples: bool = False
) -> list[SeedTrial]:
    """Asks for a change to each of the parent's texts, and returns those that can be scored."""
    if not (ask := await failures.ask(parent, aim)):
        raise Stop("no tuning case fails")
    asks: list[Ask] = [ask._replace(with_examples=with_examples)]
    if len(names := parent.variant.names) > 1:
        count = int(max(1, min(len(names), MOST_RIVALS, search.trials_left - 1)))
        chosen = sorted(search.rng.sample(names, count), key=names.index)
        asks = [asks[0]._replace(text=name) for name in chosen]
    proposals = [salvaged(search, each) for each in await search.propose_all(parent, asks)]
    return [each for each in dict.fromkeys(proposals) if each.fate == "open"]


async def _gathered(search: Search, proposal: SeedTrial, failures: Failures) -> SeedTrial | None:
    """Makes a draft of a proposal's edits that pay, and adds those of further requests. None if none pays."""
    if not (draft := await with_paying_edits(search, proposal, search.leader, failures)):
        if has_missed(proposal, failures):
            search.drop(proposal, "it gains nothing on the cases that it speaks of")
            search.proposer.teach_damage(proposal, search.leader, "was not kept")
        return None
    # Whatever ends the gathering, the draft still gets its race.
    with contextlib.suppress(OutOfBudget, Stop):
        for _ in range(FURTHER_REQUESTS if len(draft.variant.texts) == 1 else 0):
            if _spare(search, draft) < 3 * BATCH:
                break
            for further in await _proposals(search, draft, "refine", failures):
                if longer := await with_paying_edits(search, further, draft, failures):
                    search.drop(draft, f"its edits are part of trial {longer.number}")
                    draft = longer
                else:
                    search.drop(further, "no edit in it gains on the cases that it speaks of")
    return draft


async def _put_forward(search: Search, rival: SeedTrial, order: Sequence[Case], bars: Bars) -> None:
    """Races a rival against the leader, tells the proposer what it broke, and tries it without its idle parts."""
    parent = search.leader
    has_won = await challenge(search, rival, order, bars)
    if rival.reason:  # it broke a constraint, and the proposer has been told
        return
    search.proposer.teach_damage(rival, parent, "was kept" if has_won else "was not kept")
    if has_won:
        await restore_idle_texts(search, parent, order)
        if bars is NO_WORSE:  # each of its edits has been seen to pay
            return
    if lighter := await trimmed(search, rival, parent):
        await (replace_if_no_worse if has_won else challenge)(search, lighter, order)


def _spare(search: Search, trial: SeedTrial) -> float:
    """How many more cases the trial can be scored on, and still leave enough for the last steps."""
    return search.affordable(trial) - FINISHING_CASES * has_grown(search)


async def _try_last_winner(search: Search, cases: Sequence[Case]) -> None:
    """Races the last search's winner, once, against the best of the first round."""
    variant, search.last_winner = search.last_winner, None
    if variant and search.trials_left and search.affordable(search.leader) >= 1:
        trial = search.combine([search.baseline], "last winner", variant)
        if trial.fate == "open":
            await challenge(search, trial, race_order(search, cases))
