"""The interface between promptsearch and a model."""

from dataclasses import dataclass
from typing import Literal, Protocol

from promptsearch.json_text import whole_characters
from promptsearch.prompt.message import AnyMessage, Message
from promptsearch.prompt.tools import Tool

Finish = Literal["stop", "length", "refusal", "crash"]
OutageKind = Literal["rate_limit", "server", "unreachable", "dropped", "garbled", "timeout", "adapted"]
"""`garbled`: a success that holds no reply. `adapted`: the server refused a parameter; the next attempt differs."""


@dataclass(frozen=True, slots=True)
class Request:
    """What a model is asked."""

    messages: tuple[AnyMessage, ...]
    max_tokens: int
    seed: int
    """Differs between repeats and proposals. Only a sampling model needs it."""
    shared: int = 0
    """How many of the first messages other requests begin with too, and are worth caching."""
    tools: tuple[Tool, ...] = ()

    @property
    def is_only_text(self) -> bool:
        return not self.tools and all(isinstance(message, Message) for message in self.messages)


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model answered. The journal stores these fields by name."""

    text: str
    finish: Finish = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None
    """The version that really answered, and how the request differed from the config."""
    usd: float | None = None
    """An application's own account of what the call cost."""
    trace: str = ""
    """An application's steps, as lines for the proposer."""
    trace_json: str = "[]"
    """The same as it returned them, for evals."""
    note: str = ""
    """Why the model did not get to read the whole request."""
    cache_read_tokens: int = 0
    cache_write_tokens: int | None = None
    """Like those read, a part of `input_tokens`. None from a server that does not bill writes."""
    calls_tools: bool = False
    """Whether `text` is the JSON of real tool calls."""
    had_reasoning: bool = False
    """Whether reasoning was cut from `text`."""

    def __post_init__(self) -> None:
        for name in ("text", "trace"):
            object.__setattr__(self, name, whole_characters(getattr(self, name)))


class Blocked(Exception):
    """A refusal that a provider gives both to one request and to a whole account. Its text is the server's."""


class Outage(Exception):
    """A fault that may pass: a rate limit, a 5xx, a timeout or a dropped connection."""

    def __init__(
        self, kind: OutageKind, reason: str, retry_after: float | None = None, said: str = ""
    ) -> None:
        """Keeps `said`, the server's explanation, apart from `reason`, since it may repeat a case."""
        super().__init__(reason)
        self.kind = kind
        self.retry_after = retry_after
        self.said = said


class Provider(Protocol):
    """Makes one attempt per call; retries, budget and journal belong to the caller.

    A fault that may pass is an `Outage`. Any other is a `PromptsearchError` that names its cure.
    """

    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...
