"""The one way to a model. It never pays twice for the same call, also across a resume."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Self

from promptsearch.budget.meter import Meter
from promptsearch.digests import digest_data
from promptsearch.errors import PromptsearchError
from promptsearch.models import symptoms
from promptsearch.models.caller import Answer, Caller, Traffic
from promptsearch.models.model import Model
from promptsearch.models.provider import Reply, Request
from promptsearch.models.reasoning import without_reasoning
from promptsearch.models.throttle import Throttle
from promptsearch.prompt.message import Message
from promptsearch.records.journal import Journal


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
        self._empty_replies: Counter[str] = Counter()
        # The proposer is exempt from the check for empty replies: it gets more room when cut off.
        self._has_answered = {"proposer"}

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
            answer = Answer(Reply(**entry["reply"]), entry["usd"], entry["seconds"])
            self._keep(entry["key"], entry["role"], answer)

    async def ask(
        self, role: str, messages: Sequence[Message], draw: str, max_tokens: int | None = None
    ) -> Answer:
        """The answer to the messages, paid for once. Another `draw` gets a separate call."""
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

    def forget(self, answer: Answer) -> None:
        """Drops an answer that could not be used, so that a resumed run asks again."""
        for key in [key for key, kept in self._answers.items() if kept is answer]:
            del self._answers[key]
            self._journal.append({"key": key, "forgotten": True})

    async def _fetch(self, key: str, role: str, request: Request) -> Answer:
        try:
            await self._traffic.throttle.acquire()
            answer = await self._callers[role].call(request)
            answer = replace(answer, reply=replace(answer.reply, text=without_reasoning(answer.reply.text)))
            self._check(role, request, answer.reply)
            self._journal.append({"key": key, "role": role, **asdict(answer)})
            self._keep(key, role, answer)
            return answer
        except PromptsearchError as error:
            self._traffic.failure = error
            raise
        finally:
            self._traffic.throttle.release()
            del self._pending[key]

    def _check(self, role: str, request: Request, reply: Reply) -> None:
        symptoms.check_not_truncated(role, request, reply)
        # One empty reply is that prompt's result. Only empty ones from the start mean a wrong config.
        if role not in self._has_answered and symptoms.is_speechless(reply):
            self._empty_replies[role] += 1
            if self._empty_replies[role] >= symptoms.SPEECHLESS_REPLIES:
                raise symptoms.speechless(role, request.max_tokens)

    def _keep(self, key: str, role: str, answer: Answer) -> None:
        self._answers[key] = answer
        self._callers[role].learn_from(answer.reply)
        if answer.reply.model:
            self.versions.add(f"{role}: {answer.reply.model}")
        if not symptoms.is_speechless(answer.reply):
            self._has_answered.add(role)
