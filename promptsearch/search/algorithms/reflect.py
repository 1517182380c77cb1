"""`reflect`: proposals from failures and their reasons, raced against the leader."""

from __future__ import annotations

from promptsearch.evalset.case import Case
from promptsearch.search.algorithms.examples import choose_examples
from promptsearch.search.algorithms.racing import BATCH, lead_of, race
from promptsearch.search.harness import Search

FAILURES_SHOWN = 4
RACE_CASES = 48
PATIENCE = 10


class Reflect:
    async def search(self, search: Search) -> str:
        if search.settings.max_examples:
            await choose_examples(search, 0.4 if search.can_propose else 1.0)
        if not search.can_propose:
            return "the best set of examples is chosen"
        idle = 0
        while idle < PATIENCE:
            idle += 1
            parent, cases = search.leader, search.rng.sample(search.tuning, len(search.tuning))
            if not (failures := await _failures(search, cases)):
                return "no tuning case fails"
            child = await search.propose(parent, failures)
            if child.fate == "rejected":
                continue
            await search.score(child, failures)
            if lead_of(child, parent, failures).gain <= 0:
                search.drop(child, "it fixed none of the failures that it was shown")
                continue
            lead = await race(
                search, child, parent, [case for case in cases if case not in failures][:RACE_CASES]
            )
            if lead.gain >= 0:
                search.lead(child, str(lead), lead.gain)
                idle = 0
            else:
                search.drop(child, str(lead))
        return "it stopped gaining"


async def _failures(search: Search, cases: list[Case]) -> list[Case]:
    leader = search.leader
    cases = sorted(cases, key=lambda case: case not in leader.results)
    failures: list[Case] = []
    for start in range(0, len(cases), BATCH):
        batch = cases[start : start + BATCH]
        failures += [
            case for case, score in zip(batch, await search.score(leader, batch), strict=True) if score < 1
        ]
        if len(failures) >= FAILURES_SHOWN:
            break
    return failures[:FAILURES_SHOWN]
