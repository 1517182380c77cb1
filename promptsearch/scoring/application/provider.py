"""An application as the task model, which gives it the journal, the caps and the concurrency limit."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from promptsearch.config.models import Price
from promptsearch.config.target import ApplicationConfig
from promptsearch.errors import InputError
from promptsearch.models.model import Model
from promptsearch.models.provider import Reply, Request
from promptsearch.prompt.message import Message
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.application.command import Command
from promptsearch.scoring.application.function import Function
from promptsearch.scoring.application.process import Crash, Runner, without_secrets
from promptsearch.target import Target

OUTAGE = "a service that it uses failed: "
"""How a crash's text starts when the prompt cannot be to blame."""
_CACHED = [
    AliasPath(details, "cached_tokens") for details in ("prompt_tokens_details", "input_tokens_details")
]


class _Usage(BaseModel, allow_inf_nan=False, defer_build=True):
    usd: float | None = Field(None, ge=0)
    sent: int | None = Field(None, ge=0, validation_alias=AliasChoices("input_tokens", "prompt_tokens"))
    received: int = Field(0, ge=0, validation_alias=AliasChoices("output_tokens", "completion_tokens"))
    cached: int | None = Field(None, ge=0, validation_alias=AliasChoices(*_CACHED))
    # Anthropic counts these beside `input_tokens`, where OpenAI counts `cached` among them.
    cache_read_input_tokens: int | None = Field(None, ge=0)
    cache_creation_input_tokens: int | None = Field(None, ge=0)


def application_model(target: Target, config: ApplicationConfig) -> Model:
    """Runs none of the application's code yet."""
    place = f"{target.project.config_path}: targets.{target.name}.application"
    most = config.max_usd_per_call
    if most is None and target.project.config.search.budget.usd:
        raise InputError(
            f"{place}: search.budget.usd cannot be kept without knowing the most that one call can cost. "
            "Add `max_usd_per_call` (0 if it is free), or cap `calls` instead."
        )
    folder = target.project.on_disk(".")
    runner: Runner = (
        Function(config.function, folder, config.timeout, place)
        if config.function
        else Command(config.command, folder, config.timeout, place)
    )
    # A call is booked as a reply of one token that costs the stated most, and settled at what it reports.
    price = None if most is None else Price(input=0, output=most * 1e6)
    return Model(
        config.name,
        Application(runner, config),
        price=price,
        stated_max_tokens=1,
        retry_minutes=config.retry_minutes,
    )


def request_for(prompt: str | Mapping[str, str], variables: Mapping[str, Any]) -> Message:
    """All that an application is given, as the one message of a request."""
    return Message("user", json.dumps({"prompt": prompt, "case": dict(variables)}, default=str))


class Application:
    def __init__(self, runner: Runner, config: ApplicationConfig) -> None:
        self._runner, self._config = runner, config

    async def complete(self, request: Request) -> Reply:
        try:
            return self._reply(await self._runner.call(f"{request.messages[0].content}\n".encode()))
        except Crash as crash:
            # It may have paid for any of its steps before it crashed.
            return Reply((OUTAGE if crash.outage else "") + crash.excerpt, "crash", usd=self._usd(None))

    async def close(self) -> None:
        self._runner.close()

    def _reply(self, value: Any) -> Reply:
        fields = value if isinstance(value, dict) and "output" in value else {"output": value}
        if fields["output"] is None:
            raise Crash("it returned no output")
        trace = fields.get("trace") or []
        steps = "\n".join(map(as_text, trace if isinstance(trace, list) else [trace]))
        output = as_text(fields["output"])
        return Reply(
            output,
            usd=self._usd(fields.get("usage")),
            trace=without_secrets(steps),
            trace_json=json.dumps(_masked(trace)),
        )

    def _usd(self, reported: Any) -> float:
        try:
            usage = _Usage.model_validate(reported or {})
        except ValidationError:
            raise InputError(
                f"The `usage` that `{self._config.name}` returned cannot be read. "
                'Return {"usd": 0.002}, or {"input_tokens": 900, "output_tokens": 40}.'
            ) from None
        if usage.usd is not None:
            return usage.usd
        if usage.sent is not None and self._config.price:
            read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
            sent = usage.sent + read + written
            return self._config.price.of(sent, usage.received, read or usage.cached or 0, written)
        return self._config.max_usd_per_call or 0.0


def _masked(data: Any) -> Any:
    """The same JSON data without secrets. Masking its text as a whole could break it."""
    if isinstance(data, dict):
        return {without_secrets(key): _masked(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_masked(item) for item in data]
    return without_secrets(data) if isinstance(data, str) else data
