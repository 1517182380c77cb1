"""A chart's axis. Positions are percentages, so that a chart fits any width and its text keeps its size."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

TICKS = 5


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float
    label: Callable[[float], str]
    upward: bool = False

    @classmethod
    def around(
        cls,
        values: Iterable[float],
        label: Callable[[float], str],
        least_step: float,
        *,
        upward: bool = False,
    ) -> Axis:
        """From one round number to another, with every value between them."""
        listed = list(values)
        rough = max((max(listed) - min(listed)) / TICKS, least_step)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough * 0.999)
        first, last = math.floor(round(min(listed) / step, 6)), math.ceil(round(max(listed) / step, 6))
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls(first * step, last * step, step, label, upward)

    def at(self, value: float) -> float:
        part = (value - self.low) / (self.high - self.low)
        return 100 * (1 - part if self.upward else part)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        first, last = (round(end / self.step, 6) for end in (self.low, self.high))
        steps = range(math.ceil(first), math.floor(last) + 1)
        return [(self.at(n * self.step), self.label(n * self.step)) for n in steps]
