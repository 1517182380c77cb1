"""`reflect`, the default algorithm: open wide, refine from what still fails, then shorten."""

import itertools
from collections.abc import Iterator, Sequence

from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.examples import choose_examples
from promptsearch.search.algorithms.finishing import shorten, spare_cases, try_as_messages
from promptsearch.search.algorithms.racing import (
    BATCH,
    SHORTEST_RACE,
    challenge,
    lead_of,
    race_length,
    race_order,
)
from promptsearch.search.algorithms.rounds import Rounds
from promptsearch.search.algorithms.shrink import Shrink
from promptsearch.search.harness import Search
from promptsearch.search.proposal_request import Aim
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
SLIGHT_GAIN = 0.05
"""A refinement that gains nothing leads by about this much in a short race, since its writer read some of the cases."""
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
    others: list[Aim] = ["define", "format"]
    if search.position % 2:
        others.reverse()
    aims: list[Aim] = ["method", others[0]]
    when_stuck: Iterator[Aim] = itertools.cycle(
        ["refine", others[0], "refine", "method", "refine", others[1]]
    )
    rounds, idle = Rounds(search, cases), 0
    while idle < PATIENCE:
        if spare_cases(search, search.leader) < BATCH:
            return "its share of the budget is spent"
        leader, trials_before = search.leader, len(search.trials)
        await rounds.play(aims)
        await _try_last_winner(search, cases)
        # An unusable reply says nothing of what is left to gain. The proposer has its own limit on those.
        raced = [trial for trial in search.trials[trials_before:] if trial.results]
        if _has_exhausted_examples(search, leader, raced):
            return "other examples gained little or nothing, and its share is too small to see a slight gain"
        if search.leader is not leader:
            aims, idle = ["refine"], 0
        else:
            aims, idle = [next(when_stuck)], idle + bool(raced)
    return f"{PATIENCE} rounds in a row gained nothing"


def _has_exhausted_examples(search: Search, last_leader: SeedTrial, raced: Sequence[SeedTrial]) -> bool:
    """Whether other examples gained little on those that the seed had found, and only short races are left.

    Examples make every call dear, and one good set is within a few points of another.
    """
    leader, examples = search.leader, last_leader.prompt.examples
    has_found_some = examples != search.baseline.prompt.examples and bool(examples)
    has_tried_others = any(trial.prompt.examples not in (examples, ()) for trial in raced)
    common = [case for case in leader.results if case in last_leader.results]
    is_slight = lead_of(leader, last_leader, common).gain < SLIGHT_GAIN
    return has_found_some and has_tried_others and is_slight and race_length(search, leader) == SHORTEST_RACE


async def _try_last_winner(search: Search, cases: Sequence[Case]) -> None:
    """Races the last search's winner, once, against the best of the first round."""
    variant, search.last_winner = search.last_winner, None
    if variant and search.trials_left and search.affordable(search.leader) >= 1:
        trial = search.combine([search.baseline], "last winner", variant)
        if trial.fate == "open":
            await challenge(search, trial, race_order(search, cases))
