"""The one way to a model. It never pays twice for the same call, also across a resume."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Self

from promptsearch import terminal
from promptsearch.budget.meter import Meter
from promptsearch.digests import digest_data
from promptsearch.errors import PromptsearchError
from promptsearch.models import symptoms
from promptsearch.models.caller import Answer, Caller, Traffic
from promptsearch.models.model import Model
from promptsearch.models.provider import Reply, Request
from promptsearch.models.reasoning import without_reasoning
from promptsearch.models.room import Room
from promptsearch.models.throttle import Throttle
from promptsearch.prompt.message import AnyMessage
from promptsearch.prompt.tools import Tool
from promptsearch.records.journal import Journal
from promptsearch.variant import OLD_TASK


class Gateway:
    """Sends each role's calls to its model, within the meter's caps and the limit on concurrency."""

    def __init__(self, models: Mapping[str, Model], meter: Meter, concurrency: int) -> None:
        self.models = models
        self.meter = meter
        self.concurrency = concurrency
        self.versions: set[str] = set()
        """The model versions that have answered, each with its role."""
        self._traffic = Traffic(meter, Throttle(concurrency))
        self._callers = {role: Caller(role, model, self._traffic) for role, model in models.items()}
        self._journal = Journal()
        self._answers: dict[str, Answer] = {}
        self._pending: dict[str, asyncio.Task[Answer]] = {}
        self._rooms = {role: Room(partial(self._send, role)) for role in models}
        self._watches = {role: symptoms.Watch(model.config_key or role) for role, model in models.items()}
        self._doubted: list[Answer] = []
        """Answers from before a role's first sound one. They may be the config's fault."""
        self._truncating: set[str] = set()
        for role, model in models.items():
            if model.retirement and role != OLD_TASK:
                terminal.note(model.retirement)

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
            if entry.get("forgotten"):
                self._answers.pop(entry["key"], None)
                continue
            cache = (entry.get("cache_fee", 0.0), entry.get("cache_discount", 0.0))
            answer = Answer(Reply(**entry["reply"]), entry["usd"], entry["seconds"], *cache)
            self._keep(entry["key"], entry["role"], answer)

    async def ask(
        self,
        role: str,
        messages: Sequence[AnyMessage],
        draw: str,
        max_tokens: int | None = None,
        *,
        first_try: int | None = None,
        tools: Sequence[Tool] = (),
    ) -> Answer:
        """The answer to the messages, paid for once. Another `draw` gets a separate call.

        With `first_try`, only so many tokens are allowed at first, and up to `max_tokens` if the model needs them.
        """
        max_tokens = max_tokens or self.models[role].max_tokens
        key = digest_data([role, messages, draw, max_tokens, *tools])
        if key in self._answers:
            return self._answers[key]
        if key not in self._pending:
            request = Request(tuple(messages), max_tokens, seed=int(key[:7], 16), tools=tuple(tools))
            self._callers[role].expect(request)
            self._watches[role].asked(request)
            self._pending[key] = asyncio.create_task(self._fetch(key, role, request, first_try))
            self._pending[key].add_done_callback(lambda task: task.cancelled() or task.exception())
        # Several seeds may wait for one call, so none of them may cancel it.
        return await asyncio.shield(self._pending[key])

    def forget(self, answer: Answer) -> None:
        """Drops an answer that could not be used, so that a resumed run asks again."""
        for key in [key for key, kept in self._answers.items() if kept is answer]:
            del self._answers[key]
            self._journal.append({"key": key, "forgotten": True})

    async def _fetch(self, key: str, role: str, request: Request, first_try: int | None) -> Answer:
        try:
            if first_try:
                answer = await self._rooms[role].fit(request, first_try)
            else:
                answer = await self._send(role, request)
            if (text := without_reasoning(answer.reply.text)) != answer.reply.text:
                answer = replace(answer, reply=replace(answer.reply, text=text, had_reasoning=True))
            answer = self._checked(role, request, answer)
            self._journal.append({"key": key, "role": role, **asdict(answer)})
            self._keep(key, role, answer)
            return answer
        except PromptsearchError as error:
            self._traffic.failure = error
            raise
        finally:
            del self._pending[key]

    async def _send(self, role: str, request: Request) -> Answer:
        try:
            await self._traffic.throttle.acquire()
            return await self._callers[role].call(request)
        finally:
            self._traffic.throttle.release()

    def _checked(self, role: str, request: Request, answer: Answer) -> Answer:
        """One odd reply is that case's result. Raises when all are odd from the start."""
        if symptoms.is_truncated(request, answer.reply):
            answer = replace(answer, reply=replace(answer.reply, note=symptoms.TRUNCATED))
            if role not in self._truncating:
                self._truncating.add(role)
                terminal.note(
                    f"The {role} model's server truncated a request to {answer.reply.input_tokens:,} tokens. "
                    "Raise its context window."
                )
        if fault := self._watches[role].fault(request, answer.reply):
            # The cure may lie with the server, and then the same command must ask again.
            for doubted in self._doubted:
                self.forget(doubted)
            raise fault
        return answer

    def _keep(self, key: str, role: str, answer: Answer) -> None:
        self._answers[key] = answer
        self._callers[role].learn_from(answer.reply)
        if answer.reply.model:
            self.versions.add(f"{role}: {answer.reply.model}")
        self._watches[role].heard(answer.reply)
        if not self._watches[role].has_answered:
            self._doubted.append(answer)
