"""How many cases a fault must touch before it is worth stopping a run."""

FEWEST_CASES, LEAST_SHARE = 3, 0.05
"""Fewer cases may be chance, and could not make a gain."""


def is_enough_for_a_gain(count: int, cases: int) -> bool:
    return count >= max(FEWEST_CASES, LEAST_SHARE * cases)
