"""`examples`: chooses which tuning cases stand in the prompt. It needs no proposer."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.prompt.message import Example
from promptsearch.search.algorithms.racing import lead_of
from promptsearch.search.harness import Search
from promptsearch.search.trial import Trial

FIRST_CASES = 16
MOST_DRAWS = 16


class Examples:
    async def search(self, search: Search) -> str:
        await choose_examples(search, 1.0)
        return "the best set of examples is chosen"


async def choose_examples(search: Search, share: float) -> None:
    """Successive halving over label-balanced draws, within `share` of what the seed can still spend."""
    parent = search.leader
    draws = [_draw(search, parent)]
    if draws[0].fate == "rejected":
        return
    spend = search.affordable(draws[0]) * share
    count = max(n for n in range(1, MOST_DRAWS + 1) if n == 1 or _halving_cost(n) <= spend)
    draws += [_draw(search, parent) for _ in range(count - 1)]
    field = [parent, *(trial for trial in draws if trial.fate != "rejected")]
    taken = {example for trial in field for example in trial.prompt.examples}
    cases = search.rng.sample(search.tuning, len(search.tuning))
    # A case that is one trial's example would flatter that trial, so those come last.
    cases.sort(key=lambda case: bool(case.expected) and search.example(case) in taken)
    size = FIRST_CASES
    while len(field) > 1:
        for trial in field:
            await search.score(trial, cases[:size])
        field.sort(key=lambda trial: -sum(trial.scores(cases[:size])))
        if field[0] is not search.leader:
            lead = lead_of(field[0], search.leader, [c for c in cases[:size] if c in search.leader.results])
            search.lead(field[0], str(lead), lead.gain)
        for trial in field[len(field) // 2 :]:
            if trial is not parent:
                search.drop(trial, f"other examples did better on {min(size, len(cases))} tuning cases")
        field, size = field[: len(field) // 2], size * 2


def _halving_cost(draws: int) -> float:
    return FIRST_CASES * (draws + 1) * (1 + (math.floor(math.log2(draws + 1)) - 1) / 2)


def _draw(search: Search, parent: Trial) -> Trial:
    by_answer: dict[str, list[Case]] = defaultdict(list)
    for case in search.rng.sample(search.tuning, len(search.tuning)):
        if case.expected:
            by_answer[case.expected[0]].append(case)
    in_turn = (case for row in itertools.zip_longest(*by_answer.values()) for case in row if case)
    examples = [search.example(case) for case in itertools.islice(in_turn, search.settings.max_examples)]
    examples = _fitting(search, parent, examples)
    search.rng.shuffle(examples)
    return search.derive([parent], "examples", examples=examples)


def _fitting(search: Search, parent: Trial, examples: Sequence[Example]) -> list[Example]:
    cap, kept = search.settings.constraints.max_tokens or math.inf, list(examples)
    while kept and parent.prompt.revise(examples=kept).tokens > cap:
        kept.pop()
    return kept
