"""One seed's share of the budget.

A seed pays for every result that it uses, at the price first paid, even when the reply came from the journal
or from another seed. So its course depends only on the replies: not on timing, retries or a resume.
"""

import contextlib
from collections.abc import Iterator

from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import Meter, OutOfBudget, Reserve


class Share:
    """What a seed may spend, what it has spent, and what it keeps back to bring its leader to a verdict."""

    def __init__(self, size: Cost, meter: Meter, reserve: Reserve) -> None:
        self._size, self._meter, self._reserve = size, meter, reserve
        self.spent = Cost()

    @property
    def kept(self) -> Cost:
        return self._reserve.cost

    @property
    def spare(self) -> Cost:
        return self._size - self.spent - self.kept

    @property
    def used(self) -> float:
        """The part that is spent of what may be spent on searching, from 0 to 1."""
        return 1 / max(1.0, self.spent.times_in(self._size - self.kept))

    def require(self, cost: Cost) -> None:
        """Raises OutOfBudget unless this much is to spare."""
        # Time and retries are not in the share, so the meter has to say when they are nearly used up.
        if cost.calls and self._meter.running_out:
            raise OutOfBudget(self._meter.running_out)
        self.afford(cost)

    def afford(self, cost: Cost) -> None:
        """As `require`, for work that finishes a search, and so goes on when time has ended that."""
        if cost.calls > max(0.0, self.spare.calls):
            raise OutOfBudget("calls")
        if cost.usd > max(0.0, self.spare.usd):
            raise OutOfBudget("usd")

    def charge(self, cost: Cost) -> None:
        self.spent += cost

    def keep(self, cost: Cost) -> None:
        """Keeps this much back, in place of what was kept before."""
        self._reserve.cost = cost

    @contextlib.contextmanager
    def keeping(self, cost: Cost) -> Iterator[None]:
        """Keeps this much more back, for the length of the block."""
        kept = self.kept
        self.keep(kept + cost)
        try:
            yield
        finally:
            self.keep(kept)

    def enlarge(self, cost: Cost) -> None:
        """Adds what was set aside for work after the search."""
        self._size += cost
