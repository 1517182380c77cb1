"""The gain over the rows as given, in which a case counts as often as it occurs. It can only stop a proposal."""

import math
from collections.abc import Mapping, Sequence

from promptsearch.evalset.weights import commonest
from promptsearch.records.record import rounded
from promptsearch.terminal import points


def gain_over_rows(weights: Sequence[float], gains: Mapping[int, float]) -> float | None:
    """Estimates it from the gains at some positions. None without weights.

    A common case speaks only for itself. The other scored cases are a sample of all the rest.
    """
    if not (total := math.fsum(weights)):
        return None
    gains = {at: gain for at, gain in gains.items() if at < len(weights)}
    common = gains.keys() & commonest(weights)
    sample = gains.keys() - common

    def summed(positions: set[int]) -> tuple[float, float]:
        return math.fsum(weights[at] * gains[at] for at in positions), math.fsum(
            weights[at] for at in positions
        )

    (known, known_rows), (sampled, sampled_rows) = summed(common), summed(sample)
    rest = sampled / sampled_rows * (total - known_rows) if sampled_rows else 0.0
    return rounded((known + rest) / total)


def loss_over_rows(gain: float | None, bar: float) -> list[str]:
    """Words the loss, if the gain over the rows is below the bar."""
    if gain is None or gain >= bar:
        return []
    return [f"with each case counted as often as it occurs, the score changes by {points(gain)} points"]
