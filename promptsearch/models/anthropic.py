"""The `anthropic` provider: Anthropic's messages API."""

import itertools
import os

import anthropic
import httpx2

from promptsearch.errors import InputError
from promptsearch.models.failures import connection_failure
from promptsearch.models.hosted import (
    Body,
    HostedProvider,
    token_count,
)
from promptsearch.models.provider import Finish, Reply, Request
from promptsearch.prompt.calls import ToolCall, calls_as_json
from promptsearch.prompt.image import Image
from promptsearch.prompt.message import AnyMessage, Message

ADDRESS = "https://api.anthropic.com"

_FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
}


class AnthropicProvider(HostedProvider):
    replacements = {"temperature": None}
    _client: anthropic.AsyncAnthropic

    async def credentials(self) -> dict[str, str]:
        return {"x-api-key": self.access.key} if self.access.key else {}

    def body(self, request: Request) -> Body:
        system = list(
            itertools.takewhile(lambda each: each.role in ("system", "developer"), request.messages)
        )
        turns = request.messages[len(system) :]
        if not turns:
            raise InputError(f"models.{self.role}: `anthropic` needs a user message. Add one to the prompt.")
        body: Body = {
            "model": self.config.model,
            "messages": list(map(_turn, turns)),
            "max_tokens": request.max_tokens,
        }
        if system:
            blocks = [{"type": "text", "text": message.content} for message in system]
            body["system"] = system[0].content if len(system) == 1 else blocks
        if request.tools:
            body["tools"] = [tool.for_anthropic() for tool in request.tools]
        if self.config.temperature is not None:
            body["temperature"] = self.config.temperature
        return body

    def mark_for_cache(self, body: Body, shared: int) -> None:
        if not shared:
            return
        if isinstance(body.get("system"), str):
            body["system"] = [{"type": "text", "text": body["system"]}]
        system = body.get("system", [])
        if shared <= len(system):
            block = system[shared - 1]
        else:
            turn = body["messages"][shared - len(system) - 1]
            if isinstance(turn["content"], str):
                turn["content"] = [_block(turn["content"])]
            block = turn["content"][-1]
        block["cache_control"] = {"type": "ephemeral"}

    async def post(self, body: Body) -> httpx2.Response:
        if not self.is_open:
            address = self.config.base_url or os.environ.get("ANTHROPIC_BASE_URL") or ADDRESS
            self._client = anthropic.AsyncAnthropic(
                base_url=address.rstrip("/").removesuffix("/v1"),
                open_telemetry=False,  # a trace may hold the text of holdout cases
                **self.client_settings(),
            )
        try:
            return await self._client.post("/v1/messages", body=body, cast_to=httpx2.Response)
        except anthropic.APIStatusError as error:
            return error.response
        except anthropic.APIConnectionError as error:
            raise connection_failure(error) from None

    def read(self, answer: Body) -> Reply:
        blocks, usage = answer["content"] or [], answer.get("usage")
        calls = [ToolCall.of(each["name"], each["input"]) for each in blocks if each["type"] == "tool_use"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        if answer.get("stop_reason") == "schema_enforcement_failed":  # the API says to discard the reply
            calls, text = [], ""
        read = token_count(usage, "cache_read_input_tokens")
        written = token_count(usage, "cache_creation_input_tokens")
        sent = token_count(usage, "input_tokens") + read + written
        return Reply(
            text=calls_as_json(calls) if calls else text,
            finish=_FINISHES.get(answer.get("stop_reason") or "", "stop"),
            input_tokens=sent or None,
            output_tokens=token_count(usage, "output_tokens") or None,
            model=str(answer.get("model") or ""),
            cache_read_tokens=read,
            cache_write_tokens=written,
            calls_tools=bool(calls),
        )


def _turn(message: AnyMessage) -> Body:
    """A tool's result is a turn of the user's. The API joins turns of one role that follow each other."""
    if isinstance(message, Message):
        return message._asdict()
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.call_id, "content": message.content}
        return {"role": "user", "content": [result]}
    calls = [
        {"type": "tool_use", "id": each.id, "name": each.name, "input": each.values} for each in message.calls
    ]
    return {"role": message.role, "content": [*map(_block, message.parts), *calls]}


def _block(part: str | Image) -> Body:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image", "source": {"type": "base64", "media_type": part.media_type, "data": part.data}}
