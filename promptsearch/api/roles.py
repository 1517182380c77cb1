"""Which model plays which role. A model is a config or a plain callable."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from promptsearch.api.settings import validated
from promptsearch.concurrency import in_thread
from promptsearch.config.models import ModelConfig
from promptsearch.errors import InputError, ServiceError
from promptsearch.models.family import compare_families
from promptsearch.models.model import Model, connect
from promptsearch.models.provider import Outage, Reply, Request
from promptsearch.scoring.application.worker import is_outage
from promptsearch.user_code import describe

Chat = Callable[[list[dict[str, str]]], str | Awaitable[str]]
"""Gets messages with `role` and `content`, and returns the reply."""
ModelLike = Mapping[str, Any] | ModelConfig | Chat

RETRY_MINUTES = 5


@dataclass(frozen=True)
class Roles:
    players: Mapping[str, ModelConfig | Chat]

    @classmethod
    def cast(
        cls,
        model: ModelLike | None,
        agent: Chat | None,
        proposer: ModelLike | None,
        judge: ModelLike | None,
        *,
        is_judged: bool,
    ) -> Roles:
        """`model` plays every role that has no other player."""
        given = {"task": agent, "proposer": proposer, **({"judge": judge} if is_judged else {})}
        default = None if model is None else _checked(model, "model")
        players = {}
        for role, player in given.items():
            if player is not None:
                players[role] = _checked(player, role)
            elif default is None:
                raise InputError(f"There is no {role} model. Pass `model`: a config or a callable.")
            else:
                players[role] = default if role == "task" else _recast(default, role)
        return cls(players)

    @property
    def configs(self) -> dict[str, ModelConfig]:
        return {role: each for role, each in self.players.items() if isinstance(each, ModelConfig)}

    @property
    def spb_risk(self) -> bool:
        proposer, judge = self.players["proposer"], self.players.get("judge")
        if isinstance(proposer, ModelConfig) and isinstance(judge, ModelConfig):
            return compare_families(proposer, judge) == "same"
        return proposer == judge

    def connect(self) -> dict[str, Model]:
        return {role: _connect(role, each) for role, each in self.players.items()}


def _checked(model: ModelLike, argument: str) -> ModelConfig | Chat:
    if isinstance(model, Mapping):
        return validated(ModelConfig, dict(model), argument)
    if isinstance(model, ModelConfig) or callable(model):
        return model
    raise InputError(
        f'{argument}: give a config, such as {{"provider": "openai", "model": "gpt-6-luna"}}, or a '
        "function from a list of messages to the reply."
    )


def _recast(model: ModelConfig | Chat, role: str) -> ModelConfig | Chat:
    """Settings that fit the task's answers would cut off a proposal or a grade, or force its format."""
    if not isinstance(model, ModelConfig):
        return model
    shaping = ("response_format", "output_config", "tools", "tool_choice", "stop", "stop_sequences")
    return model.model_copy(
        update={
            "max_tokens": None,
            "temperature": None if role == "proposer" else model.temperature,
            "options": {name: value for name, value in model.options.items() if name not in shaping},
        }
    )


def _connect(role: str, model: ModelConfig | Chat) -> Model:
    if isinstance(model, ModelConfig):
        return connect(role, model)
    name = getattr(model, "__name__", type(model).__name__)
    return Model(name, _Callable(model, f"The {role} model `{name}`"), retry_minutes=RETRY_MINUTES)


class _Callable:
    def __init__(self, chat: Chat, subject: str) -> None:
        self._chat, self._subject = chat, subject

    async def complete(self, request: Request) -> Reply:
        messages = [message._asdict() for message in request.messages]
        text = await self._called(messages)
        if not isinstance(text, str):
            raise InputError(f"{self._subject} returned {type(text).__name__}. Return the reply's text.")
        return Reply(text)

    async def close(self) -> None:
        """The callable is its owner's to close."""

    async def _called(self, messages: list[dict[str, str]]) -> object:
        def start() -> object:
            try:
                return self._chat(messages)
            except StopIteration as error:  # a future cannot carry it, and the wait would never end
                raise RuntimeError("StopIteration") from error

        try:
            returned = await in_thread(start)
            return await returned if inspect.isawaitable(returned) else returned
        except Exception as error:
            if is_outage(error):
                raise Outage("unreachable", f"it raised {type(error).__name__}", said=str(error)) from error
            raise ServiceError(
                f"{self._subject} raised an error, which is no score.", describe(error)
            ) from error
