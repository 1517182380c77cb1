"""`reflect`, the default algorithm: open wide, refine from what still fails, then shorten."""

import itertools
from collections.abc import Iterator, Sequence

from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.combining import combinations, restore_idle_texts
from promptsearch.search.algorithms.examples import choose_examples
from promptsearch.search.algorithms.finishing import FINISHING_SHARE, has_grown, shorten, try_as_messages
from promptsearch.search.algorithms.racing import (
    BATCH,
    best_of,
    challenge,
    race_order,
    replace_if_no_worse,
)
from promptsearch.search.algorithms.shrink import Shrink
from promptsearch.search.algorithms.single_edits import salvaged, screened, trimmed
from promptsearch.search.algorithms.topics import Topics, about
from promptsearch.search.briefing import size_of
from promptsearch.search.harness import Search
from promptsearch.search.proposal_request import Aim, Ask
from promptsearch.search.proposer import Stop
from promptsearch.search.trial import SeedTrial

EXAMPLES_SHARE = 0.35
"""The part of the budget that chooses real cases as examples, when there is a proposer to spend the rest on."""
FULL_RACES, MOST_CASES = 4, 300
"""The search works on as many tuning cases as the budget can score this many times. 300 show a gain of 3 points."""
FAILURES_WANTED = 24
"""The leader meets more cases until it has failed this many: enough to show each common kind twice."""
LEAST_SHOWN, MOST_SHOWN = 4, 12_000
"""A request shows at least this many failures, and beyond those at most this many characters of cases."""
REQUEST_SHARE = 0.02
"""The part of the remaining dollars that one request's cases may cost, so that a small budget has several rounds."""
CALLS_PER_RIVAL = 4 * BATCH
"""Each rival in a race needs about this much of the remaining budget, if later rounds are to be paid for."""
NEAREST = 4
"""Even a small kind of failure has this many cases."""
LUCK = 2
"""Chance counts as up to this many failing neighbours, so that a stubborn failure does not always lead."""
BACKED_BAR, BACKED_CASES = 0.0, 5 * BATCH
"""Edits that paid on their own cases need only show no net loss, on this many random ones."""
MOST_RIVALS = 6
"""With more, the first batch would drop good ones by chance."""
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
    for end in range(BATCH, size + BATCH, BATCH):
        await search.survey(cases[:end])
        if len(_failed(leader, cases)) >= FAILURES_WANTED:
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
    idle = 0
    while idle < PATIENCE:
        if search.affordable(search.leader) < BATCH or (
            has_grown(search) and search.share.used > 1 - FINISHING_SHARE
        ):
            return "its share of the budget is spent"
        if not await _find_failures(search, cases):
            return "no tuning case fails"
        leader, trials_before = search.leader, len(search.trials)
        await _round(search, aims, cases)
        await _try_last_winner(search, cases)
        if search.leader is not leader:
            aims, idle = ["refine"], 0
        else:
            # An unusable reply says nothing of what is left to gain. The proposer has its own limit on those.
            was_scored = any(trial.results for trial in search.trials[trials_before:])
            aims, idle = [next(when_stuck)], idle + was_scored
    return f"{PATIENCE} rounds in a row gained nothing"


async def _round(search: Search, aims: Sequence[Aim], cases: Sequence[Case]) -> None:
    """Asks for proposals, races them and their combinations, and tells the proposer what the best one broke."""
    parent = search.leader
    room = int(max(1, min(search.affordable(parent) / CALLS_PER_RIVAL, search.trials_left, MOST_RIVALS)))
    asks = _asks(search, aims, cases, room)
    proposals = [salvaged(search, each) for each in await search.propose_all(parent, asks)]
    if not (proposals := [each for each in dict.fromkeys(proposals) if each.fate == "open"]):
        return
    order = race_order(search, cases)
    rivals = [*proposals, *await combinations(search, proposals, parent, room - len(asks), order)]
    best, is_backed = await screened(search, await best_of(search, rivals, order), parent, cases)
    if best.fate in ("dropped", "rejected"):  # what is left of it was tried before
        return
    if is_backed:
        has_won = await challenge(search, best, order[:BACKED_CASES], BACKED_BAR)
    else:
        has_won = await challenge(search, best, order)
    if best.reason:  # it broke a constraint, and the proposer has been told
        return
    search.proposer.teach_damage(best, parent, "was kept" if has_won else "was not kept")
    if has_won:
        await restore_idle_texts(search, parent, order)
    if lighter := await trimmed(search, best, parent):
        await (replace_if_no_worse if has_won else challenge)(search, lighter, order)


async def _try_last_winner(search: Search, cases: Sequence[Case]) -> None:
    """Races the last search's winner, once, against the best of the first round."""
    variant, search.last_winner = search.last_winner, None
    if variant and search.trials_left and search.affordable(search.leader) >= 1:
        trial = search.combine([search.baseline], "last winner", variant)
        if trial.fate == "open":
            await challenge(search, trial, race_order(search, cases))


def _asks(search: Search, aims: Sequence[Aim], cases: Sequence[Case], room: int) -> list[Ask]:
    """Plans a round's requests: one for each aim, or where there are several texts, one for each text."""
    names = search.leader.variant.names
    # A leader without examples has won against them, or its proposer writes none.
    with_examples = "define" in aims or bool(search.leader.prompt.examples)
    if len(names) > 1:
        shown, count = (
            _cases_to_show(search, cases),
            int(max(1, min(len(names), MOST_RIVALS, search.trials_left - 1))),
        )
        chosen = sorted(search.rng.sample(names, count), key=names.index)
        return [Ask(aims[0], shown, name, with_examples) for name in chosen]
    # One set of examples is enough, since a second would be much like it. Half the room is for combinations.
    return [
        Ask(aim, _cases_to_show(search, cases), with_examples=with_examples and aim == aims[0])
        for aim in aims[: max(1, room // 2)]
    ]


async def _find_failures(search: Search, cases: Sequence[Case]) -> list[Case]:
    """Scores the leader until it has failed enough cases to learn from, or has met them all."""
    leader = search.leader
    while len(_failed(leader, cases)) < FAILURES_WANTED and search.affordable(leader) >= 3 * BATCH:
        if not (unmet := [case for case in cases if case not in leader.results]):
            break
        await search.score(leader, unmet[:BATCH])
    if not _failed(leader, cases):
        await search.score(leader, cases)
    return _failed(leader, cases)


def _failed(trial: SeedTrial, cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case in trial.results and trial.score(case) < 1]


def _cases_to_show(search: Search, cases: Sequence[Case]) -> list[Case]:
    """Draws as many of the leader's failures as a request has room for, and a success for every two."""
    leader = search.leader
    met = [case for case in search.rng.sample(cases, len(cases)) if case in leader.results]
    successes = (case for case in met if leader.score(case) == 1)
    room = min(MOST_SHOWN, 4 * search.proposer.affordable_tokens() * REQUEST_SHARE)
    shown: list[Case] = []
    for count, failure in enumerate(_typical_first(search, met), 1):
        more = [failure, *itertools.islice(successes, count % 2 == 0)]
        room -= sum(size_of(case, leader) for case in more)
        if room < 0 and count > LEAST_SHOWN:
            break
        shown += more
    return shown


def _typical_first(search: Search, met: Sequence[Case]) -> list[Case]:
    """Orders the leader's failures by how badly the cases like them do. A lone failure is often a wrong label."""
    leader, topics = search.leader, Topics(met)

    def loss_nearby(failure: Case) -> float:
        likeness = topics.mentioned_by(about(failure))
        nearest = sorted((case for case in met if case is not failure), key=lambda case: -likeness[case])
        return sum(1 - leader.score(case) for case in nearest[:NEAREST]) + search.rng.random() * LUCK

    return sorted(_failed(leader, met), key=loss_nearby, reverse=True)
