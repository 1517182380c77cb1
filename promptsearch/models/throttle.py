"""How many calls are in flight, and how fast they start."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import AsyncIterator, Callable

FAILURES_IN_AN_OUTAGE = 4
"""Fewer in a row may be chance, which is no reason to slow down."""


class Throttle:
    """Limits the calls in flight. The limit halves under pressure and grows back with each success."""

    def __init__(self, concurrency: int) -> None:
        self._most = concurrency
        self.limit = float(concurrency)
        self._active = self._failures = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._halved = 0.0

    async def acquire(self) -> None:
        await self._wait(self._waiting.append)

    async def requeue(self) -> None:
        """Gives up a held slot and takes the next one, which is at once unless the limit has shrunk."""
        self._active -= 1
        await self._wait(self._waiting.appendleft)

    def release(self) -> None:
        self._active -= 1
        self._admit()

    def succeeded(self) -> None:
        self._failures = 0
        self.limit = min(self._most, self.limit + 0.5)

    def failed(self, started: float, *, rate_limited: bool) -> None:
        """Halves the limit after a rate limit or a run of failures. `started` is when the call began."""
        self._failures += 1
        # Calls that were already in flight at the last halving say nothing new.
        if (rate_limited or self._failures >= FAILURES_IN_AN_OUTAGE) and started > self._halved:
            self.limit, self._halved = max(1.0, self.limit / 2), time.monotonic()

    async def _wait(self, enqueue: Callable[[asyncio.Future[None]], None]) -> None:
        """Waits for a slot. It is held afterwards even if cancelled, so exactly one is always released."""
        turn = asyncio.get_running_loop().create_future()
        enqueue(turn)
        self._admit()
        try:
            await turn
        finally:
            self._active += turn.cancelled()

    def _admit(self) -> None:
        while self._waiting and self._active < int(self.limit):
            if not (turn := self._waiting.popleft()).cancelled():
                self._active += 1
                turn.set_result(None)


class Pacer:
    """Spaces one model's calls, and holds them all back when the server asks for a pause."""

    def __init__(self, per_minute: float | None) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._next = 0.0
        self._queue = asyncio.Lock()

    def pause(self, seconds: float) -> None:
        self._next = max(self._next, time.monotonic() + seconds)

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Waits for a call's turn. The gap counts from the block's end, so a delay causes no burst."""
        async with self._queue:
            while (delay := self._next - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            yield
            self.pause(self._gap)
