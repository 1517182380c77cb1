"""The audit: has the proposer read a winner's replies beside the live prompt's, to find what the evals cannot see.

Evals check a part of what a prompt is for, and a search finds whatever they miss. The proposer is not told whose
reply is whose, so its errors fall on both prompts alike, and a fault counts only beyond chance.
"""

import contextlib
import random
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from promptsearch.budget.meter import OutOfBudget
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.search.audit_request import Fault, Pair, audit_request, read_faults, shown
from promptsearch.search.harness import Search
from promptsearch.search.replies import GOOD_SCORE
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.labels import sign_test
from promptsearch.target import Target
from promptsearch.terminal import one_line

CASES, BATCH = 48, 8
"""Both prompts meet up to this many tuning cases, a batch at a time. After a race they mostly have."""
MOST_PAIRS = 24
BY_CHANCE = 0.05
FEWEST_PAIRS = 5
"""Five against none is the least that is beyond chance."""
REQUEST_CHARACTERS = 20_000
"""Of the pairs in one request. A request for a proposal shows about as much, so the proposer can take it."""


class Audit(NamedTuple):
    pairs: int = 0
    """How many the proposer compared, in a reply that could be read."""
    rejection: Rejection | None = None


async def audit(search: Search, winner: SeedTrial) -> Audit:
    """Rejects a winner whose replies are clearly worse than the live prompt's, where the evals say they are not."""
    if not (search.options.audit and search.proposer.exists):
        return Audit()
    pairs = await _enough_pairs(search, winner)
    if len(pairs) < FEWEST_PAIRS:
        return Audit()
    faults: list[Fault] = []
    compared = 0
    with contextlib.suppress(OutOfBudget):
        for part in _in_requests(pairs, search.target):
            reply = await search.proposer.consult(audit_request(part, search.target))
            if (found := read_faults(reply, part)) is None:
                break
            faults += found
            compared += len(part)
    return Audit(compared, _objection(faults, winner, compared))


async def _enough_pairs(search: Search, winner: SeedTrial) -> list[Pair]:
    """Pairs the replies to tuning cases that both prompts have met, after meeting more if those are few."""
    sides = (search.baseline, winner)
    cases = sorted(search.tuning, key=lambda case: sum(case not in each.results for each in sides))
    with contextlib.suppress(OutOfBudget), search.share.keeping(search.proposer.consulting_cost):
        for end in range(BATCH, CASES + BATCH, BATCH):
            if len(_pairs(cases, *sides)) < MOST_PAIRS:
                await search.score_all((each, cases[:end]) for each in sides)
    return _pairs(cases, *sides)


def _pairs(cases: Sequence[Case], baseline: SeedTrial, winner: SeedTrial) -> list[Pair]:
    """Takes in turn a case that gained and one that stayed level. What the evals count as a loss is paid for."""
    gained: list[Case] = []
    level: list[Case] = []
    for case in (each for each in cases if each in baseline.results and each in winner.results):
        old, new = (each.results[case][0] for each in (baseline, winner))
        are_answers = old.output.answered and new.output.answered
        if are_answers and new.score >= old.score and new.output.text.strip() != old.output.text.strip():
            (gained if new.score > old.score else level).append(case)
    turns = {case: turn for kind in (gained, level) for turn, case in enumerate(kind)}
    chosen = sorted(turns, key=turns.__getitem__)[:MOST_PAIRS]
    # A model may favour a letter, so each prompt has each letter as often.
    letters = random.Random(0).sample(("AB" * MOST_PAIRS)[: len(chosen)], len(chosen))
    return [
        Pair(case, baseline.results[case][0].output, winner.results[case][0].output, letter)
        for case, letter in zip(chosen, letters, strict=True)
    ]


def _in_requests(pairs: Sequence[Pair], target: Target) -> Iterator[Sequence[Pair]]:
    longest = max(len(shown(pair, len(pairs), target)) for pair in pairs)
    size = max(FEWEST_PAIRS, REQUEST_CHARACTERS // longest)
    return (pairs[start : start + size] for start in range(0, len(pairs), size))


def _objection(faults: Sequence[Fault], winner: SeedTrial, compared: int) -> Rejection | None:
    """Objects if the winner's replies are the worse ones overall, or if the evals pass a fault that is its own."""

    def rejection(fault: Fault, cases: Collection[Case]) -> Rejection:
        return Rejection(
            "audit",
            f"the proposer, not told whose they are, finds {len(cases)} of {compared} replies worse than the live "
            f'prompt\'s, though the evals do not: "{one_line(fault.description, 300)}"',
        )

    by_size = sorted(faults, key=lambda fault: -len(fault.of_new))
    old = {case for fault in faults for case in fault.of_old}
    new = {case for fault in faults for case in fault.of_new}
    if _is_one_sided(new, old):
        return rejection(by_size[0], new - old)
    for fault in by_size:
        passed = {case for case in fault.of_new - old if winner.results[case][0].score >= GOOD_SCORE}
        if _is_one_sided(passed, fault.of_old):
            return rejection(fault, passed)
    return None


def _is_one_sided(new: set[Case], old: set[Case]) -> bool:
    """Whether the winner has the worse reply more often than chance explains. A pair with both named is a tie."""
    return sign_test(len(new - old), len(old - new)) <= BY_CHANCE
