"""`examples`: chooses which tuning cases stand in the prompt. It needs no proposer.

Label-balanced draws are raced by successive halving. The best then swaps in cases that it still gets wrong.
"""

import contextlib
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.prompt.message import Example
from promptsearch.search.algorithms.racing import challenge, lead_of, race_order
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial

DRAWS_SHARE, DRAWS_FIRST = 0.6, 7
"""Draws differ more than swaps do, so swaps get their part only once this many draws are paid for."""
FIRST_CASES = 20
"""Enough to tell the worse half of the draws from the better."""
MOST_DRAWS = 15
"""With the prompt that they start from, that is a field which halves four times."""
SWAPPED = 2
"""One example alone moves too few cases to be seen."""
SWAP_CASES = 96
"""A swap that shows no gain on this many has too little to be worth more."""
PATIENCE = 8
"""Swaps in a row without a gain, after which the examples stay."""


class Examples:
    async def search(self, search: Search) -> str:
        return await choose_examples(search, 1.0)


async def choose_examples(search: Search, share: float) -> str:
    """Spends at most `share` of what the seed has left."""
    until = search.share.used + share * (1 - search.share.used)
    await _race_draws(search, share, math.ceil(min(MOST_DRAWS, search.trials_left * share)))
    idle = 0
    while idle < PATIENCE and search.leader.prompt.examples and (share == 1 or search.share.used < until):
        idle = 0 if await _swap(search) else idle + 1
        if share < 1 and (idle > 1 or search.options.trials):
            break
    return "no other examples did better"


async def _race_draws(search: Search, share: float, most: int) -> None:
    parent = search.leader
    draws = [_draw(search, parent)]
    available = search.affordable(draws[0]) * share
    spend = max(available * DRAWS_SHARE, min(available, _halving_cost(DRAWS_FIRST)))
    draws += [_draw(search, parent) for count in range(2, most + 1) if _halving_cost(count) <= spend]
    field, size = [parent, *dict.fromkeys(each for each in draws if each.fate == "open")], FIRST_CASES
    while len(field) > 1:
        cases = sorted(_unseen_by(search, field), key=lambda case: case not in field[0].results)[:size]
        await search.score_all((trial, cases) for trial in field)
        field.sort(key=lambda trial: -math.fsum(trial.scores(cases)))
        if field[0] is not search.leader:
            lead = lead_of(field[0], search.leader, [case for case in cases if case in search.leader.results])
            await search.lead(field[0], str(lead), lead.gain)
        for trial in field[len(field) // 2 :]:
            search.drop(trial, f"other examples did better on {len(cases)} tuning cases")
        field, size = [each for each in field[: len(field) // 2] if each.fate != "rejected"], size * 2


def _halving_cost(draws: int) -> float:
    """Each stage scores half as many trials on twice as many cases, half of which they have met."""
    return FIRST_CASES * (draws + 1) * (1 + (math.floor(math.log2(draws + 1)) - 1) / 2)


def _draw(search: Search, parent: SeedTrial) -> SeedTrial:
    cases = [case for case in search.rng.sample(search.tuning, len(search.tuning)) if case.expected]
    count = min(search.target.settings.max_examples, math.ceil(len(search.tuning) / 2))
    by_answer: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        by_answer[case.expected[0]].append(case)
    # With more answers than places they cannot take turns, and the common ones should get their share.
    if len(by_answer) <= count:
        cases = [case for row in itertools.zip_longest(*by_answer.values()) for case in row if case]
    examples = _fitting(search, parent, map(search.example, cases[:count]))
    search.rng.shuffle(examples)
    return search.derive([parent], "examples", examples=examples)


async def _swap(search: Search) -> bool:
    """Failures take the place of examples of the answers that the model gives too readily."""
    leader, rng = search.leader, search.rng
    cases = _unseen_by(search, [leader])
    await search.score(leader, cases[:FIRST_CASES])
    failures = [case for case in cases if case.expected and case in leader.results and leader.score(case) < 1]
    if not failures:
        return False
    need = Counter(case.expected[0] for case in failures)
    need.subtract(leader.results[case][0].output.text.strip() for case in failures)
    examples = list(leader.prompt.examples)
    for new in map(search.example, rng.sample(failures, min(SWAPPED, len(failures)))):
        counts = Counter(each.output for each in examples)
        if len(examples) >= search.target.settings.max_examples:
            # An answer's only example goes last: small models stop giving an answer that they are not shown.
            examples.remove(
                min(
                    examples,
                    key=lambda e: (
                        counts[e.output] < 2 and e.output != new.output,
                        need[e.output] + 3 * rng.random(),
                    ),
                )
            )
        examples.insert(rng.randint(0, len(examples)), new)
    child = search.derive([leader], "examples", examples=_fitting(search, leader, examples))
    if child.fate != "open":
        return False
    return await challenge(
        search, child, race_order(search, _unseen_by(search, [leader, child]))[:SWAP_CASES]
    )


def _unseen_by(search: Search, trials: Sequence[SeedTrial]) -> list[Case]:
    """A case that is a trial's own example would flatter it, so those count only when there is no other."""
    taken = {example for trial in trials for example in trial.prompt.examples}
    unseen = [case for case in search.tuning if not (case.expected and search.example(case) in taken)]
    return unseen if len(unseen) >= min(FIRST_CASES, len(search.tuning) / 4) else list(search.tuning)


def _fitting(search: Search, parent: SeedTrial, examples: Iterable[Example]) -> list[Example]:
    """Those that the prompt's format can hold, as far as its cap on length allows."""
    cap, kept = search.target.settings.constraints.max_tokens or math.inf, []
    for example in examples:
        with contextlib.suppress(InputError):
            parent.prompt.revise(examples=[example])
            kept.append(example)
    while kept and parent.prompt.revise(examples=kept).tokens > cap:
        kept.pop()
    return kept
