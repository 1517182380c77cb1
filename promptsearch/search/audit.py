"""The audit: has the proposer read a winner's replies beside the live prompt's, to find what the evals cannot see.

Evals check a part of what a prompt is for, and a search finds whatever they miss. The proposer is not told whose
reply is whose, so its errors fall on both prompts alike.
"""

import contextlib
import random
from collections.abc import Collection, Iterator, Sequence

from promptsearch.budget.meter import OutOfBudget
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.records.manifest import AuditReport
from promptsearch.search.audit_findings import clear_objection, doubts, last_objection, report_of
from promptsearch.search.audit_request import Pair, Reading, audit_request, planted_beside, read_reply, shown
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target

PAIRS, MOST_LOOKS = 24, 4
"""One look is at this many pairs. Another follows only while a fault is in doubt."""
CASES, BATCH = 48, 8
"""For each look, both prompts meet up to this many tuning cases. For the first, a race has mostly seen to that."""
FEWEST_PAIRS = 3
REQUEST_CHARACTERS = 20_000
"""Of the pairs in one request. A request for a proposal shows about as much, so the proposer can take it."""


async def audit(search: Search, winner: SeedTrial) -> AuditReport | Rejection:
    """Rejects a winner whose replies are worse than the deployed ones, or no better, though the evals say otherwise."""
    reading, target = Reading(), search.target
    if not (search.options.audit and search.proposer.exists):
        return AuditReport()
    with contextlib.suppress(OutOfBudget):
        for look in range(1, MOST_LOOKS + 1):
            pairs = await _unread_pairs(search, winner, look * CASES, {pair.case for pair in reading.pairs})
            if len(reading.pairs) + len(pairs) < FEWEST_PAIRS or not await _read(pairs, reading, search):
                break
            if clear_objection(reading) or not (reading.is_careful and doubts(reading)):
                break
    return clear_objection(reading) or last_objection(reading, target) or report_of(reading, target)


async def _read(pairs: Sequence[Pair], reading: Reading, search: Search) -> bool:
    """Has the proposer read the pairs, and says whether every reply of its could be understood."""
    for part in _in_requests(pairs, search.target):
        asked = part if reading.pairs else [*part, planted_beside(part[0])]
        reply = await search.proposer.consult(audit_request(asked, reading, search.target))
        if not read_reply(reply, asked, reading):
            return False
    return True


async def _unread_pairs(search: Search, winner: SeedTrial, most: int, read: Collection[Case]) -> list[Pair]:
    """Pairs the replies to tuning cases that both prompts have met. If those are few, they meet up to `most`."""
    sides = (search.deployed, winner)
    cases = sorted(search.tuning, key=lambda case: sum(case not in each.results for each in sides))
    unread = [case for case in cases if case not in read]
    with contextlib.suppress(OutOfBudget), search.share.keeping(search.proposer.consulting_cost):
        for end in range(BATCH, most + BATCH, BATCH):
            if len(_pairs(unread, *sides)) < PAIRS:
                await search.score_all((each, cases[:end]) for each in sides)
    return _pairs(unread, *sides)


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
    chosen = sorted(turns, key=turns.__getitem__)[:PAIRS]
    # A model may favour a letter, so each prompt has each letter as often.
    letters = random.Random(0).sample(("AB" * PAIRS)[: len(chosen)], len(chosen))
    return [
        Pair(case, baseline.results[case][0], winner.results[case][0], letter)
        for case, letter in zip(chosen, letters, strict=True)
    ]


def _in_requests(pairs: Sequence[Pair], target: Target) -> Iterator[Sequence[Pair]]:
    longest = max((len(shown(pair, len(pairs), target)) for pair in pairs), default=1)
    size = max(1, REQUEST_CHARACTERS // longest)
    return (pairs[start : start + size] for start in range(0, len(pairs), size))
