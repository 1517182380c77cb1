"""An amount of budget."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Cost:
    calls: float = 0.0
    usd: float = 0.0

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.calls + other.calls, self.usd + other.usd)

    def __sub__(self, other: Cost) -> Cost:
        return Cost(self.calls - other.calls, self.usd - other.usd)

    def __mul__(self, factor: float) -> Cost:
        return Cost(self.calls * factor, self.usd * factor)

    def within(self, cap: Cost) -> bool:
        return self.calls <= cap.calls and self.usd <= cap.usd

    def times_in(self, cap: Cost) -> float:
        """How many of this the cap pays for."""
        pairs = ((self.calls, cap.calls), (self.usd, cap.usd))
        return max(0.0, min((limit / each for each, limit in pairs if each > 0), default=math.inf))


def total(costs: Iterable[Cost]) -> Cost:
    """Exactly rounded, so that the order in which replies arrived leaves no trace."""
    listed = list(costs)
    return Cost(math.fsum(cost.calls for cost in listed), math.fsum(cost.usd for cost in listed))
