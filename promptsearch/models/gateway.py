"""The one way to a model. It retries, keeps to the caps, and never pays twice for the same call."""

from __future__ import annotations

import asyncio
import random
import re
import time
from collections import Counter
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self, TypeVar

from promptsearch.digests import digest_data
from promptsearch.errors import InputError, ServiceError
from promptsearch.models.cost import Cost
from promptsearch.models.journal import Journal
from promptsearch.models.meter import Meter, OutOfBudget
from promptsearch.models.model import Model
from promptsearch.models.provider import Outage, Reply, Request
from promptsearch.models.throttle import Pacer, Throttle
from promptsearch.prompt.message import Message
from promptsearch.prompt.tokens import count_message_tokens, count_tokens

T = TypeVar("T")

FIRST_BACKOFF, LONGEST_BACKOFF = 0.25, 20.0
ATTEMPTS_AT_A_NEW_ADDRESS = 4
"""A server that has never been reached is more likely mistyped than down."""

_REASONING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(</\1>\s*|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Answer:
    reply: Reply
    usd: float
    seconds: float

    @property
    def cost(self) -> Cost:
        return Cost(1, self.usd)


class Gateway:
    def __init__(self, models: Mapping[str, Model], meter: Meter, concurrency: int) -> None:
        self.models = models
        self.meter = meter
        self.concurrency = concurrency
        self._throttle = Throttle(concurrency)
        self._pacers = {role: Pacer(model.requests_per_minute) for role, model in models.items()}
        self._journal = Journal()
        self._answers: dict[str, Answer] = {}
        self._pending: dict[str, asyncio.Task[Answer]] = {}
        self._longest_reply: Counter[str] = Counter()
        self._reached: set[str] = set()
        self._failure: Exception | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pending = list(self._pending.values())
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        for model in self.models.values():
            await model.provider.close()

    def keep_replies_in(self, journal: Journal) -> None:
        """Takes over the journal's replies, and writes new ones to it from now on."""
        self._journal = journal
        for entry in journal.read():
            self._answers[entry["key"]] = Answer(Reply(**entry["reply"]), entry["usd"], entry["seconds"])

    async def ask(
        self, role: str, messages: Sequence[Message], draw: str, max_tokens: int | None = None
    ) -> Answer:
        """`draw` tells apart calls that must be made separately although their messages are the same."""
        max_tokens = max_tokens or self.models[role].max_tokens
        key = digest_data([role, messages, draw, max_tokens])
        if key in self._answers:
            return self._answers[key]
        if key not in self._pending:
            request = Request(tuple(messages), max_tokens, seed=int(key[:7], 16))
            self._pending[key] = asyncio.create_task(self._fetch(key, role, request))
            self._pending[key].add_done_callback(lambda task: task.cancelled() or task.exception())
        # Several seeds may wait for one call, so none of them may cancel it.
        return await asyncio.shield(self._pending[key])

    async def _fetch(self, key: str, role: str, request: Request) -> Answer:
        try:
            await self._throttle.acquire()
            answer = await self._persist(role, request)
            self._journal.append({"key": key, **asdict(answer)})
            self._answers[key] = answer
            return answer
        except (ServiceError, InputError, OSError) as error:
            self._failure = error
            raise
        finally:
            self._throttle.release()
            del self._pending[key]

    async def _persist(self, role: str, request: Request) -> Answer:
        model, attempts = self.models[role], 0
        give_up = None
        while True:
            await self._within_time(self._pacers[role].wait())
            if self._failure:  # calls still queued must not repeat a fault that ends the run
                raise self._failure
            started, attempts = time.monotonic(), attempts + 1
            try:
                answer = await self._attempt(role, request)
            except Outage as outage:
                if outage.kind == "adapted":
                    continue
                if outage.kind != "unreachable":
                    self._reached.add(role)
                give_up = give_up or started + model.retry_minutes * 60
                delay = min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** (attempts - 1)) * random.uniform(0.5, 1)
                delay = delay if outage.retry_after is None else max(outage.retry_after, delay / 4)
                mistyped = role not in self._reached and attempts >= ATTEMPTS_AT_A_NEW_ADDRESS
                if mistyped or time.monotonic() + delay > give_up:
                    raise ServiceError(
                        f"The {role} model `{model.name}` failed {attempts} times; the last time {outage}. "
                        f"Check the service and models.{role}.base_url. The same command continues the run."
                    ) from None
                self._throttle.failed(started, rate_limited=outage.kind == "rate_limit")
                self._pacers[role].pause(outage.retry_after or 0)
                # The slot is kept meanwhile, or every queued call would rush into the same outage.
                await self._within_time(asyncio.sleep(delay))
                await self._throttle.requeue()
            else:
                self._reached.add(role)
                self._throttle.succeeded()
                return answer

    async def _attempt(self, role: str, request: Request) -> Answer:
        model, sent = self.models[role], count_message_tokens(request.messages)
        # No tokenizer makes more than a token of a byte; the rest is the chat template.
        worst = model.usd(4 * sent + 16 * len(request.messages), request.max_tokens)
        likely = min(worst, model.usd(sent, self._longest_reply[role] or sent))
        await self.meter.book(likely, worst)
        usd, answered, started = likely, False, time.monotonic()
        try:
            reply = await self._within_time(self._complete(model, request))
            received = reply.output_tokens or count_tokens(reply.text) + 1
            usd = model.usd(reply.input_tokens or sent, received) if reply.usd is None else reply.usd
            answered = True
        except Outage as outage:
            usd = {"timeout": worst, "dropped": likely}.get(outage.kind, 0.0)
            raise
        except (ServiceError, InputError):
            usd = 0.0
            raise
        finally:
            self.meter.settle(likely, worst, usd, answered=answered)
        self._longest_reply[role] = max(self._longest_reply[role], received)
        _check_not_truncated(role, request, reply)
        return Answer(replace(reply, text=_REASONING.sub("", reply.text)), usd, time.monotonic() - started)

    @staticmethod
    async def _complete(model: Model, request: Request) -> Reply:
        try:
            async with asyncio.timeout(model.timeout):
                return await model.provider.complete(request)
        except TimeoutError:
            raise Outage("timeout", f"there was no reply within {model.timeout:g} s") from None

    async def _within_time(self, work: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(min(self.meter.seconds_left, 1e9)):
                return await work
        except TimeoutError:
            raise OutOfBudget("minutes") from None


def _check_not_truncated(role: str, request: Request, reply: Reply) -> None:
    """Some servers cut a request to their context window in silence. A word is at least one token."""
    words = sum(len(message.content.split()) for message in request.messages)
    if reply.input_tokens and 256 <= reply.input_tokens < 0.75 * words:
        raise InputError(
            f"The {role} model was sent about {count_message_tokens(request.messages):,} tokens but read only "
            f"{reply.input_tokens:,}: the server truncated the request, so its answers say nothing about the "
            "prompt. Raise its context window (in Ollama, OLLAMA_CONTEXT_LENGTH)."
        )
