"""Calls the application, and works out whether a crash is the prompt's doing.

A crash scores 0 only when it comes again while a control, a call that worked before, still works. While the
control fails too, the application is down: that is waited out, or ends the run, and is never a score.
A candidate that crashes clearly more often than the baseline gets no retry, which would hide just that.
"""

import asyncio
import itertools
import math
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from typing import Any

from promptsearch.config.target import ApplicationConfig
from promptsearch.errors import Defunct, InputError, ServiceError
from promptsearch.evalset.case import Case
from promptsearch.models.gateway import Gateway
from promptsearch.models.provider import Reply
from promptsearch.models.tab import Tab
from promptsearch.prompt.message import Message
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.application.provider import OUTAGE, request_for
from promptsearch.scoring.task import Output
from promptsearch.target import Target
from promptsearch.variant import Variant

BASELINE_RECURRENCES, CANDIDATE_RECURRENCES = 3, 1
"""Doubt goes against the candidate: a baseline's undeserved 0 would look like a gain."""
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 15.0
TRIES_WHEN_NOTHING_WORKS = 6
"""An application that has never answered is more likely broken than down."""
CLEARLY_MORE = 3.1
"""In standard errors. An application that crashes at random gets there about once in a thousand looks."""


class ApplicationTask:
    def __init__(self, target: Target, config: ApplicationConfig, gateway: Gateway) -> None:
        self._target, self._config, self._gateway = target, config, gateway
        # A slot is kept through a call's retries, or every queued call would rush into the same outage.
        self._slots = asyncio.Semaphore(gateway.concurrency)
        self._crashing: set[Message] = set()
        # A control's failure is quoted, so it is never a holdout case.
        self._seen = dict.fromkeys((*target.evalset.tuning, *target.evalset.validation))
        self._control: Message | None = None
        self._has_answered = False
        self._first_tries: Counter[Variant] = Counter()
        self._first_crashes: Counter[Variant] = Counter()
        self._checking = asyncio.Lock()
        self._last_check = self._last_down = float("-inf")

    async def perform(self, variant: Variant, case: Case, tab: Tab) -> Output:
        return await self.respond(variant, case, (), tab)

    async def respond(self, variant: Variant, case: Case, turns: Sequence[Message], tab: Tab) -> Output:
        request = self._request(variant, case, turns)
        async with self._slots:
            started = time.monotonic()
            reply = self._noted(await tab.ask("task", [request]))
            self._first_tries[variant] += 1
            if reply.finish == "crash" and (request not in self._crashing or reply.text.startswith(OUTAGE)):
                await self._until_working()
                was_up = not reply.text.startswith(OUTAGE) and self._last_down < started
                self._first_crashes[variant] += was_up
                if variant == self._target.live:
                    reply = await self._retry(request, BASELINE_RECURRENCES)
                elif not (was_up and self._crashes_more_than_baseline(variant)):
                    reply = await self._retry(request, CANDIDATE_RECURRENCES)
        if reply.finish == "crash":
            return Output("", f"the application crashed: {reply.text}", finish="crash")
        if case in self._seen:
            self._control = request
        return Output(reply.text, trace=reply.trace, trace_json=reply.trace_json)

    def _request(self, variant: Variant, case: Case, turns: Sequence[Message]) -> Message:
        variables: dict[str, Any] = dict(case.unmarked or case.variables)
        if self._target.settings.conversation:
            *history, last = turns or [Message("user", as_text(variables["input"]))]
            variables |= {"input": last.content, "history": [turn._asdict() for turn in history]}
        settings = self._target.settings
        by_name = {name: text.text for name, text in variant.texts}
        return request_for(by_name if settings.prompts or settings.tools else variant.prompt.text, variables)

    def _crashes_more_than_baseline(self, variant: Variant) -> bool:
        """Compares the shares of their first tries that crashed while the application was up."""
        live = self._target.live
        tries, baseline_tries = self._first_tries[variant], self._first_tries[live]
        if not baseline_tries:
            return False
        crashes, baseline_crashes = self._first_crashes[variant], self._first_crashes[live]
        pooled = (crashes + baseline_crashes) / (tries + baseline_tries)
        error = math.sqrt(pooled * (1 - pooled) * (1 / tries + 1 / baseline_tries))
        return crashes / tries - baseline_crashes / baseline_tries > CLEARLY_MORE * error

    async def _retry(self, request: Message, needed: int) -> Reply:
        """An answer, or a crash that came `needed` more times while the application was up."""
        recurrences, doubts, since = 0, 0, time.monotonic()
        while True:
            started = time.monotonic()
            if (reply := await self._call_again(request)).finish != "crash":
                return reply
            await self._until_working()
            if reply.text.startswith(OUTAGE) or self._last_down >= started:
                recurrences, doubts = 0, doubts + 1
                await self._pause(doubts, since, reply)
            elif (recurrences := recurrences + 1) == needed:
                self._crashing.add(request)
                return reply

    async def _until_working(self) -> None:
        """Returns once a control that started after now has passed. One check serves all who wait."""
        asked = time.monotonic()
        async with self._checking:
            # Until there is a control, the live prompt is tried on one case after another.
            others = (self._request(self._target.live, case, ()) for case in itertools.cycle(self._seen))
            failures = 0
            while self._last_check <= asked:
                started = time.monotonic()
                reply = await self._call_again(self._control or next(others))
                if reply.finish != "crash":
                    self._last_check = started
                    return
                failures, self._last_down = failures + 1, time.monotonic()
                may_recover = self._has_answered or reply.text.startswith(OUTAGE)
                if failures >= TRIES_WHEN_NOTHING_WORKS and not may_recover:
                    raise Defunct(
                        f"The application `{self._config.name}` crashed on every call, so nothing can be "
                        "scored. Check that it works with the live prompt.",
                        reply.text,
                    )
                await self._pause(failures, asked, reply)

    async def _pause(self, failures: int, since: float, last: Reply) -> None:
        pause = min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(failures - 1, 20))
        if time.monotonic() + pause > since + self._gateway.models["task"].retry_minutes * 60:
            raise ServiceError(
                f"The application `{self._config.name}` keeps failing, and the prompt is not the cause. "
                "Check the services that it uses. The same command continues the run.",
                last.text,
            )
        await asyncio.sleep(pause)

    async def _call_again(self, request: Message) -> Reply:
        """Its draw is new, since a journalled reply says nothing about the application as it is now."""
        return self._noted((await self._gateway.ask("task", [request], uuid.uuid4().hex)).reply)

    def _noted(self, reply: Reply) -> Reply:
        most = self._config.max_usd_per_call
        if most is not None and (reply.usd or 0) > most:
            raise InputError(
                f"A call to `{self._config.name}` cost ${reply.usd:g}, and `max_usd_per_call` is {most:g}. "
                "Raise it, so that the dollar cap can be kept."
            )
        self._has_answered |= reply.finish != "crash"
        return reply
