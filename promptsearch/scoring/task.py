"""What produces an output from a variant and a case."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from promptsearch.config.evals import EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.models.provider import Finish, Reply
from promptsearch.models.tab import Tab
from promptsearch.prompt.calls import calls_made
from promptsearch.prompt.message import Message
from promptsearch.scoring.prefill import whole_reply
from promptsearch.scoring.sending import tools_for, with_images
from promptsearch.variant import Variant

_ROOM_OF_ANY_MODEL = 4096
"""Some providers refuse a higher `max_tokens`."""
_NOTES = {"length": "the answer was cut off at max_tokens", "refusal": "the model refused"}


class Output(NamedTuple):
    text: str
    note: str = ""
    """How it ended, when that was unusual."""
    trace: str = ""
    """The steps that led to it, for the proposer."""
    finish: Finish = "stop"
    """How the reply ended: `length` when it was cut off, `refusal` when it was refused or filtered."""
    replies: tuple[str, ...] = ()
    """In a conversation, whose transcript is the `text`: what the assistant said, turn by turn."""
    trace_json: str = "[]"
    """The trace as the application returned it, for evals. In a conversation, a list with each reply's."""
    goodbyes: int = 0
    """In a conversation: how many of the last replies only answer the user's thanks or farewell."""
    hit_turn_limit: bool = False
    """Whether `turns` ended the conversation, and not the user."""
    tokens: int | None = None
    """What a single reply counted towards `max_tokens`, with its reasoning."""

    @property
    def crashed(self) -> bool:
        return self.finish == "crash"

    @property
    def is_empty(self) -> bool:
        return not (self.replies[-1] if self.replies else self.text).strip()

    @property
    def answered(self) -> bool:
        """Whether there is an answer to grade. What a cut-off reply holds is one."""
        return self.finish in ("stop", "length") and not self.is_empty

    @property
    def is_blocked(self) -> bool:
        """Whether it was refused or filtered, or is empty, which is all that some filters send."""
        return self.finish == "refusal" or (self.finish == "stop" and self.is_empty)

    @property
    def is_withheld(self) -> bool:
        """Whether it is blocked, or the application crashed, which is how a filter's refusal shows there."""
        return self.is_blocked or self.crashed

    @property
    def why_unanswered(self) -> str:
        return self.note or "empty answer"


class Task(Protocol):
    async def perform(self, variant: Variant, case: Case, tab: Tab) -> Output: ...


class Assistant(Protocol):
    async def respond(self, variant: Variant, case: Case, turns: Sequence[Message], tab: Tab) -> Output:
        """The next reply in a conversation. `turns` start with the case's opening line."""


class ModelTask:
    """One call to the task model. A refusal or a cut-off answer is that prompt's result."""

    def __init__(self, evals: Sequence[EvalConfig] = (), max_tokens: int | None = None) -> None:
        """`max_tokens` takes the place of the model's own limit, outside a conversation."""
        self._evals, self._max_tokens = evals, max_tokens

    async def perform(self, variant: Variant, case: Case, tab: Tab) -> Output:
        tools, sent = tools_for(variant, case), variant.prompt.render(case.variables)
        reply = await tab.ask("task", with_images(sent, case), tools=tools, max_tokens=self._max_tokens)
        if tools and not reply.calls_tools and calls_made(reply.text):
            # It would read like a real call, though no application would run it.
            return _output(reply)._replace(text=f"(text, not a tool call) {reply.text}")
        if reply.calls_tools or reply.finish == "refusal":
            return _output(reply)
        return _output(reply)._replace(text=whole_reply(sent, reply.text, case, self._evals))

    async def respond(self, variant: Variant, case: Case, turns: Sequence[Message], tab: Tab) -> Output:
        # The prompt's messages already end with the opening line, or show it.
        return _output(await tab.ask("task", (*variant.prompt.render(case.variables), *turns[1:])))


def roomier(max_tokens: int) -> int:
    """A limit that shows whether this one is too tight."""
    return max(max_tokens, min(4 * max_tokens, _ROOM_OF_ANY_MODEL))


def _output(reply: Reply) -> Output:
    return Output(
        reply.text,
        reply.note or _NOTES.get(reply.finish, ""),
        finish=reply.finish,
        tokens=reply.output_tokens,
    )
