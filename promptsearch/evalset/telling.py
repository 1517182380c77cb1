"""Whether what some cases have in common tells their answer, so that a prompt could learn it by heart."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

BY_CHANCE = 0.05
"""Chance would give so many texts that answer at most this often."""

TellsAnswer = Callable[[Sequence[int], int], bool]
"""Takes the positions of the cases, and the number of distinct texts among them."""


def answer_test(answers: Sequence[tuple[str, ...]]) -> TellsAnswer:
    """Makes the test of whether cases all have one answer, and not by chance."""
    counts = cache(lambda: Counter(answers))

    def tells_answer(positions: Sequence[int], texts: int) -> bool:
        answer, *others = {answers[position] for position in positions}
        return bool(answer) and not others and (counts()[answer] / len(answers)) ** texts <= BY_CHANCE

    return tells_answer
