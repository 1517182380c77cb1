"""What passes between the event loop and a model's thread."""

from __future__ import annotations

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue

from promptsearch.models.provider import Reply, Request


@dataclass(frozen=True, slots=True)
class Call:
    request: Request
    temperature: float
    reply: Future[Reply]

    def settle(self, outcome: Reply | Exception) -> None:
        with suppress(InvalidStateError):  # The caller may cancel at any moment.
            if isinstance(outcome, Reply):
                self.reply.set_result(outcome)
            else:
                self.reply.set_exception(outcome)


Inbox = SimpleQueue[Call | None]
"""`None` tells the thread to end."""
