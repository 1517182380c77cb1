"""Finds a gain that the evalset itself discounts: on rows that are not real, or where the old answer is right too."""

import re
from collections.abc import Callable, Iterator

from promptsearch.constraints import Rejection
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.evalset.case import Case
from promptsearch.evalset.made_up import made_up_mark
from promptsearch.evalset.names import plain
from promptsearch.evalset.words import spaced, words
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial

FEWEST_REAL = 20
"""Fewer real cases could miss a gain that they share."""
LEAST_LEFT = 0.1
"""Of the gain, so much must be on the cases that count."""

_ACCEPTING = re.compile(r"accept|alternat|^alt(label|answer|$)|also|secondary|second(label|answer|choice)")
_HEDGE = re.compile(
    r" (ambiguous|either|(also|equally) (ok|fine|right|correct|valid|acceptable)|(ok|fine) too) "
)


def objection_to_hollow_gain(search: Search, winner: SeedTrial) -> Rejection | None:
    """Objects if the winner gains next to nothing outside the cases that one column discounts."""
    if search.target.rule.tolerance:
        return None  # It claims no gain.
    gains = winner.gains_over(search.baseline)

    def allows_old_answer(case: Case, column: str) -> bool:
        return _allows(case, column, search.baseline.results[case][0].output.text)

    if column := next(_holding_the_gain(gains, made_up_mark), None):
        return Rejection(
            "hollow", f"it gains only on rows that `{column}` marks as made up, and not on the real ones"
        )
    if column := next(_holding_the_gain(gains, allows_old_answer), None):
        return Rejection("hollow", f"it gains only where `{column}` accepts the live prompt's answer too")
    return None


def _holding_the_gain(
    gains: dict[Case, float], is_discounted: Callable[[Case, str], object]
) -> Iterator[str]:
    """The columns without whose discounted cases next to no gain is left."""
    gained = [case for case, gain in gains.items() if gain > 0]
    for column in dict.fromkeys(name for case in gained for name in case.row if not name.startswith("__")):
        if is_enough_for_a_gain(sum(bool(is_discounted(case, column)) for case in gained), len(gains)):
            real = [gain for case, gain in gains.items() if not is_discounted(case, column)]
            if len(real) >= FEWEST_REAL and sum(real) < LEAST_LEFT * sum(gains.values()):
                yield column


def _allows(case: Case, column: str, reply: str) -> bool:
    """Whether the cell names the reply as another right answer. The input and the answer themselves do not count."""
    written = str(case.row.get(column) or "")
    if written in case.input or written in case.expected or not words(reply):
        return False
    cell = spaced(written)
    return spaced(reply) in cell and bool(_ACCEPTING.search(plain(column)) or _HEDGE.search(cell))
