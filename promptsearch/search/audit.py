"""The audit: has the proposer read a winner's replies beside the live prompt's, to find what the evals cannot see.

Evals check a part of what a prompt is for, and a search finds whatever they miss. The proposer is not told whose
reply is whose, so its errors fall on both prompts alike. Only then does it see the edits: see `edit_audit`.
"""

import contextlib
import math
import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from promptsearch.budget.meter import OutOfBudget
from promptsearch.budget.plan import Plan
from promptsearch.constraints import Rejection
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.words import words
from promptsearch.records.manifest import AuditReport
from promptsearch.search.audit_findings import clear_objection, doubts, last_objection, report_of
from promptsearch.search.audit_request import Pair, Reading, audit_request, planted_beside, read_reply, shown
from promptsearch.search.edit_audit import objection_to_edits
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target
from promptsearch.variant import Variant

PAIRS, MOST_LOOKS = 24, 4
"""One look is at this many pairs. Another follows only while a fault is in doubt."""
CASES, BATCH = 48, 8
"""For each look, both prompts meet up to this many tuning cases. For the first, a race has mostly seen to that."""
FEWEST_PAIRS = 3
REQUEST_CHARACTERS = 20_000
"""Of the pairs in one request. A request for a proposal shows about as much, so the proposer can take it."""


async def audit_winner(
    search: Search, winner: SeedTrial, plan: Plan, wanted: Variant
) -> AuditReport | Rejection:
    """Audits a winner's replies, and then its edits if it may meet the holdout. `wanted` is the author's own text."""
    if not (search.options.audit and search.proposer.exists):
        return AuditReport()
    search.scorer.keep_for_holdout(winner)
    search.share.enlarge(plan.audit_cost)
    reading = await _reading_of(search, winner, wanted)
    rejection = _objection(reading, search.target)
    # A proposer that has missed the planted reply is not worth another call.
    if not rejection and plan.mode != "search_only" and (reading.is_careful or not reading.is_asked):
        with contextlib.suppress(OutOfBudget):
            rejection = await objection_to_edits(search, winner, wanted)
    return rejection or report_of(reading, search.target)


async def audit_move(search: Search) -> AuditReport | None:
    """Audits the live prompt on a migration's new model, once for the run. No search cures what the evals miss."""
    target = search.target
    if not (target.migrate_to and search.options.audit and search.proposer.exists) or search.position:
        return None
    reading = await _reading_of(search, search.baseline, target.live)
    if rejection := _objection(reading, target):
        raise InputError(
            f"On the new model, {rejection.detail}. Add an eval that covers it, so that the search can cure it, or "
            "try another model. If it is no fault, set `search.audit: false`."
        )
    return report_of(reading, target)


def _objection(reading: Reading, target: Target) -> Rejection | None:
    return clear_objection(reading) or last_objection(reading, target)


async def _reading_of(search: Search, winner: SeedTrial, wanted: Variant) -> Reading:
    """Has the winner's replies compared with the deployed ones, until no fault is in doubt."""
    reading = Reading(wanted.content)
    with contextlib.suppress(OutOfBudget):
        for look in range(1, MOST_LOOKS + 1):
            pairs = await _unread_pairs(search, winner, look * CASES, {pair.case for pair in reading.pairs})
            if len(reading.pairs) + len(pairs) < FEWEST_PAIRS or not await _read(pairs, reading, search):
                break
            if clear_objection(reading) or not (reading.is_careful and doubts(reading)):
                break
    return reading


async def _read(pairs: Sequence[Pair], reading: Reading, search: Search) -> bool:
    """Has the proposer read the pairs, and says whether every reply of its could be understood."""
    for part in _in_requests(pairs, search.target):
        asked = part if reading.pairs else [*part, planted_beside(part[0])]
        reply = await search.proposer.consult(audit_request(asked, reading, search.target))
        reading.is_asked = True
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
    chosen = _most_telling(_pairs(unread, *sides), search.target)[:PAIRS]
    # A model may favour a letter, so each prompt has each letter as often.
    letters = random.Random(0).sample(("AB" * PAIRS)[: len(chosen)], len(chosen))
    return [pair._replace(new_letter=letter) for pair, letter in zip(chosen, letters, strict=True)]


def _pairs(cases: Sequence[Case], old: SeedTrial, new: SeedTrial) -> list[Pair]:
    """Those with two different answers. One that the evals count as a loss is left out, since it is paid for."""
    met = (case for case in cases if case in old.results and case in new.results)
    return [
        pair
        for pair in (Pair(case, old.results[case][0], new.results[case][0]) for case in met)
        if pair.old.output.answered and pair.new.output.answered
        if pair.new.score >= pair.old.score and pair.new.output.text.strip() != pair.old.output.text.strip()
    ]


def _most_telling(pairs: Sequence[Pair], target: Target) -> list[Pair]:
    """Takes in turn a pair that gained and one that stayed level, first those that may turn on a rare rule.

    Such a pair differs in words of the prompt in which few others do.
    """
    of_prompt = set(words(target.live.content))
    changed = {
        pair.case: of_prompt & (set(words(pair.old.output.text)) ^ set(words(pair.new.output.text)))
        for pair in pairs
    }
    counts = Counter(word for each in changed.values() for word in each)
    rare_first = sorted(pairs, key=lambda pair: -math.fsum(1 / counts[word] for word in changed[pair.case]))
    gained = [pair for pair in rare_first if pair.is_gain]
    level = [pair for pair in rare_first if not pair.is_gain]
    return [pair for turn in zip_longest(gained, level) for pair in turn if pair]


def _in_requests(pairs: Sequence[Pair], target: Target) -> Iterator[Sequence[Pair]]:
    longest = max((len(shown(pair, len(pairs), target)) for pair in pairs), default=1)
    size = max(1, REQUEST_CHARACTERS // longest)
    return (pairs[start : start + size] for start in range(0, len(pairs), size))
