"""The hard caps. Every attempt at a call is booked at its worst case before it is sent."""

import asyncio
import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from promptsearch.budget.cost import Cost, total
from promptsearch.errors import InputError
from promptsearch.records.journal import Journal

UNLIMITED = Cost(math.inf, math.inf)
PACE_CALLS = 16
"""Calls after which the pace so far is trusted to predict the time that reserved work will take."""
HARD_MARGIN, SOFT_TIME_MARGIN, SOFT_RETRY_MARGIN = 1.25, 1.75, 2.5
"""Reserved work is allowed this multiple of its likely time and retries. At the hard margin calls are refused;
at the soft ones the search is asked to stop, which leaves it room to finish its batch and validate."""


class OutOfBudget(Exception):
    """Its text is the cap that was reached: calls, usd or minutes."""


@contextlib.contextmanager
def budget_needed(activity: str, cure: str = "Raise it.") -> Iterator[None]:
    """Turns running out into an error, around work that is worth nothing unless it is finished."""
    try:
        yield
    except OutOfBudget as cap:
        raise InputError(f"search.budget.{cap} ran out while {activity}. {cure}") from None


@dataclass(eq=False)
class Reserve:
    """Budget that no call may spend. Whoever made the reserve may change the amount."""

    cost: Cost


class Meter:
    """Counts what is spent, and refuses a call that could pass a cap or eat into a reserve."""

    def __init__(
        self, cap: Cost = UNLIMITED, minutes: float = math.inf, journal: Journal | None = None
    ) -> None:
        self.cap = cap
        self.max_minutes = minutes
        self.running_out: str | None = None
        """The cap that time or retries have come close to. No more searching should start."""
        self.keep_spending_in(journal or Journal())
        self._reserves: list[Reserve] = []
        self._at_risk = 0.0
        """How much more than their likely cost the calls in flight could cost."""
        self._in_flight = self._answered = self._failed = 0
        self._settled = asyncio.Event()
        self._first_answer = 0.0

    def keep_spending_in(self, journal: Journal) -> None:
        """Starts from what the journal says was spent, and writes to it from now on."""
        self._journal, earlier = journal, list(journal.read())
        self.spent = total(Cost(entry["calls"], entry["usd"]) for entry in earlier)
        self._started = time.monotonic() - 60 * max((entry["minutes"] for entry in earlier), default=0)

    @property
    def minutes(self) -> float:
        return (time.monotonic() - self._started) / 60

    @property
    def seconds_left(self) -> float:
        """Until the cap, less what the reserved calls are likely to take."""
        return self._seconds_left(HARD_MARGIN)

    @contextlib.contextmanager
    def reserve(self, cost: Cost) -> Iterator[Reserve]:
        """Keeps `cost` out of reach for the length of the block. Nothing else can release it."""
        self._reserves.append(reserve := Reserve(cost))
        try:
            yield reserve
        finally:
            self._reserves.remove(reserve)

    def can_pay_for(self, cost: Cost) -> bool:
        """Whether the calls, the dollars and the time for this much work are left."""
        with self.reserve(cost):
            return self._reserved.within(self.cap - self.spent) and self.seconds_left > 0

    def carry_over(self, cost: Cost, minutes: float) -> None:
        """Counts what the same run spent on other machines."""
        self.spent += cost
        # After a resume the journal's minutes hold these already.
        self._started = min(self._started, time.monotonic() - 60 * minutes)

    async def book(self, likely_usd: float, worst_usd: float) -> None:
        """Waits until the worst case fits. Should the process die, the call stays counted at its likely cost."""
        while True:
            self.running_out = self.running_out or self._short_of(SOFT_RETRY_MARGIN, SOFT_TIME_MARGIN)
            if cap := self._short_of(HARD_MARGIN, HARD_MARGIN):
                raise OutOfBudget(cap)
            if self.spent.usd + self._at_risk + worst_usd + self._reserved.usd <= self.cap.usd:
                break
            if not self._in_flight:
                raise OutOfBudget("usd")
            self._settled.clear()
            await self._settled.wait()
        self._record(Cost(1, likely_usd))
        self._in_flight += 1
        self._at_risk += worst_usd - likely_usd

    def settle(
        self, likely_usd: float, worst_usd: float, usd: float, *, answered: bool, failed: bool
    ) -> None:
        """Replaces a booking with the real cost. `failed` is for a fault that later calls may meet too."""
        self._in_flight -= 1
        self._at_risk -= worst_usd - likely_usd
        self._answered += answered
        self._failed += failed
        if answered and self._answered == 1:
            self._first_answer = time.monotonic()
        self._settled.set()
        self._record(Cost(0, usd - likely_usd))

    @property
    def _reserved(self) -> Cost:
        return total(reserve.cost for reserve in self._reserves)

    def _short_of(self, retry_margin: float, time_margin: float) -> str | None:
        """The cap, of calls and minutes, that leaves no room for one more call beside the reserved ones."""
        # Reserved calls will need retries as often as the others did.
        retries = retry_margin * min(1, self._failed / max(self._answered, PACE_CALLS))
        if self.spent.calls + 1 + self._reserved.calls * (1 + retries) > self.cap.calls:
            return "calls"
        return "minutes" if self._seconds_left(time_margin) <= 0 else None

    def _seconds_left(self, margin: float) -> float:
        paced = self._answered >= PACE_CALLS
        pace = (time.monotonic() - self._first_answer) / self._answered if paced else 0.0
        return (self.max_minutes - self.minutes) * 60 - margin * pace * self._reserved.calls

    def _record(self, cost: Cost) -> None:
        self.spent += cost
        self._journal.append({"calls": cost.calls, "usd": cost.usd, "minutes": round(self.minutes, 4)})
