"""Finds the messages that requests begin with alike, so that a server's prompt cache can keep them."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator

from promptsearch.models.provider import Request
from promptsearch.prompt.tokens import count_message_tokens, count_tool_tokens

LEAST_CACHED_TOKENS = 512
"""No provider caches less."""


class Prefixes:
    """The beginnings of one role's requests. A message is never split, so the model reads what it would have."""

    def __init__(self) -> None:
        self._uses: Counter[int] = Counter()
        self._written: dict[int, asyncio.Event] = {}

    def expect(self, request: Request) -> None:
        """Notes a request that is waiting for its turn."""
        self._uses.update(key for key, _, _ in _prefixes(request))

    @contextlib.asynccontextmanager
    async def shared(self, request: Request) -> AsyncIterator[int]:
        """Gives the number of first messages to cache, around one attempt to send them.

        A write costs extra, so only what another request begins with too is cached. The first such request
        goes alone: until it is answered the server has nothing to read, and each of the others would write.
        """
        savings = [((self._uses[key] - 1) * tokens, count, key) for key, count, tokens in _prefixes(request)]
        saving, count, key = max(savings, default=(0, 0, 0))
        if saving <= 0:
            yield 0
            return
        while (writing := self._written.get(key)) and not writing.is_set():
            await writing.wait()
        if writing:
            yield count
            return
        self._written[key] = writing = asyncio.Event()
        try:
            yield count
        except BaseException:
            del self._written[key]  # a failed attempt wrote nothing, so the next one goes alone too
            raise
        finally:
            writing.set()


def _prefixes(request: Request) -> list[tuple[int, int, int]]:
    """The key, messages and tokens of each beginning that is long enough to cache. Tools come first."""
    found, key = [], hash(request.tools)
    tokens = count_tool_tokens(request.tools)
    for count, message in enumerate(request.messages[:-1], 1):
        key, tokens = hash((key, message)), tokens + count_message_tokens([message])
        if tokens >= LEAST_CACHED_TOKENS and message.content.strip():
            found.append((key, count, tokens))
    return found
