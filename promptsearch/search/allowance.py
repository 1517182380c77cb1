"""One seed's share of the budget.

It is charged for every result at the price first paid, also when the reply came from the journal or from
another seed. So a seed's course depends only on the replies: not on timing, retries or a resume.
"""

from __future__ import annotations

from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import Meter, OutOfBudget
from promptsearch.search.plan import Plan


class Allowance:
    def __init__(self, plan: Plan, meter: Meter, name: str) -> None:
        self._share, self._meter, self._name = plan.share, meter, name
        self.spent = Cost()
        self.kept = Cost()
        """What it will take to bring the leader to a verdict."""

    @property
    def spare(self) -> Cost:
        return self._share - self.spent - self.kept

    @property
    def used(self) -> float:
        """From 0 to 1."""
        return 1 / max(1.0, self.spent.times_in(self._share - self.kept))

    def require(self, cost: Cost) -> None:
        # Time and retries are not in the share, so the meter has to say when they are nearly used up.
        if cost.calls and self._meter.running_out:
            raise OutOfBudget(self._meter.running_out)
        if cost.calls > max(0.0, self.spare.calls):
            raise OutOfBudget("calls")
        if cost.usd > max(0.0, self.spare.usd):
            raise OutOfBudget("usd")

    def charge(self, cost: Cost) -> None:
        self.spent += cost

    def keep(self, cost: Cost) -> None:
        self.kept = cost
        self._meter.reserve(self._name, cost)
