"""The `openai` provider: OpenAI's chat API, at any compatible address."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from promptsearch.config.models import ModelConfig
from promptsearch.models import hosted
from promptsearch.models.provider import Finish, Outage, Reply, Request

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_FINISHES: dict[str, Finish] = {"length": "length", "content_filter": "refusal"}


class OpenAIProvider:
    def __init__(self, role: str, config: ModelConfig) -> None:
        self._role, self._config = role, config
        self._client: AsyncOpenAI | None = None

    async def complete(self, request: Request) -> Reply:
        import openai

        if self._client is None:
            key = hosted.api_key(self._role, self._config, "OPENAI_API_KEY")
            self._client = openai.AsyncOpenAI(
                api_key=key or "none", base_url=self._config.base_url, max_retries=0, timeout=None
            )
        try:
            answer = await self._client.post("/chat/completions", body=self._body(request), cast_to=str)
        except openai.APIStatusError as error:
            said = hosted.redact(error.response.text, [self._client.api_key])
            raise hosted.status_failure(
                self._role, self._config, error.status_code, said, error.response.headers
            ) from None
        except openai.APIConnectionError as error:
            raise hosted.connection_failure(error) from None
        try:
            return _reply(json.loads(answer))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Outage("dropped", "the reply was not a chat completion") from None

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _body(self, request: Request) -> dict[str, Any]:
        config = self._config
        body: dict[str, Any] = {
            "model": config.model,
            "messages": [message._asdict() for message in request.messages],
            "max_tokens": request.max_tokens,
        }
        if config.temperature is not None:
            body["temperature"] = config.temperature
        if config.samples:
            body["seed"] = request.seed
        return body


def _reply(answer: dict[str, Any]) -> Reply:
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    return Reply(
        text=choice["message"].get("content") or "",
        finish=_FINISHES.get(choice.get("finish_reason"), "stop"),
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        model=answer.get("model"),
    )
