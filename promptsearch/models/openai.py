"""The `openai` provider: OpenAI's chat API, at any compatible address."""

import os
from functools import cached_property

import httpx2
import openai

from promptsearch.models.failures import connection_failure
from promptsearch.models.family import families_of
from promptsearch.models.hosted import (
    Body,
    HostedProvider,
    token_count,
)
from promptsearch.models.provider import Finish, Reply, Request
from promptsearch.prompt.calls import ToolCall, calls_as_json, parsed
from promptsearch.prompt.message import AnyMessage, as_dict
from promptsearch.prompt.tokens import count_tokens

ADDRESS = "https://api.openai.com/v1"

_FINISHES: dict[str, Finish] = dict.fromkeys(("length", "model_length", "max_tokens"), "length")
_FILTERS = ("content_filter", "safety", "prohibited_content", "recitation", "blocklist", "guardrail")
"""How the endings begin that mean a filter. Gemini adds its reason, as in `content_filter: SAFETY`."""
_SERVER_FAULTS = ("error", "abort", "insufficient_system_resource")


class OpenAIProvider(HostedProvider):
    replacements = {"max_tokens": "max_completion_tokens", "temperature": None, "seed": None}
    _client: openai.AsyncOpenAI

    def connect(self) -> openai.AsyncOpenAI:
        # A workflow leaves a variable that has no value empty, and the SDK would take that for the address.
        address = self.config.base_url or os.environ.get("OPENAI_BASE_URL") or ADDRESS
        return openai.AsyncOpenAI(base_url=address, **self.client_settings())

    async def credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.access.key}"} if self.access.key else {}

    def body(self, request: Request) -> Body:
        body: Body = {
            "model": self.config.model,
            "messages": list(map(_turn, request.messages)),
            "max_tokens": request.max_tokens,
        }
        if request.tools:
            body["tools"] = [tool.for_openai() for tool in request.tools]
        if self.config.temperature is not None:
            body["temperature"] = self.config.temperature
        if self.config.samples:
            body["seed"] = request.seed
        return body

    def mark_for_cache(self, body: Body, shared: int) -> None:
        """Unless told otherwise, a model that bills writes caches each whole request, and never reads one."""
        if not self._takes_breakpoints:
            return
        body["prompt_cache_options"] = {"mode": "explicit"}
        # An assistant's turn cannot carry the mark.
        if markable := [each for each in body["messages"][:shared] if each["role"] != "assistant"]:
            turn = markable[-1]
            if isinstance(turn["content"], str):
                turn["content"] = [{"type": "text", "text": turn["content"]}]
            turn["content"][-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}

    @cached_property
    def _takes_breakpoints(self) -> bool:
        """OpenAI's models take them since they began to bill writes. Other servers cache unasked."""
        bills_writes = self.price is not None and (self.price.cache_write or 0) > self.price.input
        return bills_writes and families_of(self.config) in ([], ["gpt"])

    async def post(self, body: Body) -> httpx2.Response:
        if not self.is_open:
            self._client = self.connect()
        try:
            return await self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            raise connection_failure(error) from None

    def read(self, answer: Body) -> Reply:
        choice, usage = answer["choices"][0], answer.get("usage")
        if (ending := choice.get("finish_reason")) in _SERVER_FAULTS:
            raise ValueError(ending)
        reason = str(ending).lower()
        finish = "refusal" if reason.startswith(_FILTERS) else _FINISHES.get(reason, "stop")
        message = choice["message"] if finish == "stop" else choice.get("message") or {}
        text = _text(message.get("content"))
        if calls := message.get("tool_calls"):
            text = calls_as_json(map(_tool_call, calls))
        elif refusal := message.get("refusal"):
            text, finish = str(refusal), "refusal"
        sent = token_count(usage, "prompt_tokens")
        received = token_count(usage, "completion_tokens")
        # Some servers bill reasoning but count it only in the total, or give no usage at all.
        if sent:
            received = max(received, token_count(usage, "total_tokens") - sent)
        if not received and (reasoning := message.get("reasoning_content") or message.get("reasoning")):
            received = count_tokens(f"{reasoning}{text}")
        details = (usage.get("prompt_tokens_details") if isinstance(usage, dict) else None) or {}
        bills_writes = details.get("cache_write_tokens") is not None
        return Reply(
            text,
            finish,
            sent or None,
            received or None,
            str(answer.get("model") or ""),
            cache_read_tokens=token_count(details, "cached_tokens"),
            cache_write_tokens=token_count(details, "cache_write_tokens") if bills_writes else None,
            calls_tools=bool(calls),
        )


def _turn(message: AnyMessage) -> Body:
    turn = as_dict(message)
    return turn | {"content": None} if "tool_calls" in turn and not message.content else turn


def _text(content: str | list[Body] | None) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")


def _tool_call(call: Body) -> ToolCall:
    if custom := call.get("custom"):
        return ToolCall.of(custom["name"], custom["input"])
    # Broken arguments are the prompt's result.
    return ToolCall.of(call["function"]["name"], parsed(call["function"].get("arguments") or {}))
