"""Learns, once for all seeds, how much room a model that reasons first needs for a reply."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from promptsearch.errors import InputError
from promptsearch.models.caller import Answer
from promptsearch.models.provider import Request

GROWTH = 4
"""Each try is paid for, so there should be few."""


class Room:
    """Sends less than a request's `max_tokens`, which rate limits count and small servers refuse.

    A reply that is cut off is asked for again with more. So whoever asks gets the reply that the full limit
    would have drawn, and is charged for that one alone, whatever other calls have taught in the meantime.
    """

    def __init__(self, send: Callable[[Request], Awaitable[Answer]]) -> None:
        self._send = send
        self._needed = 0
        self._learning = asyncio.Lock()
        self._is_known = False

    async def fit(self, request: Request, first_try: int) -> Answer:
        """The answer to the request. The very first goes alone, so that only one pays for the lesson."""
        async with self._learning:
            if not self._is_known:
                self._is_known = True
                return await self._grow(request, first_try)
        return await self._grow(request, first_try)

    async def _grow(self, request: Request, first_try: int) -> Answer:
        limit = min(request.max_tokens, max(first_try, self._needed))
        answer = await self._send(replace(request, max_tokens=limit))
        while answer.reply.finish == "length" and limit < request.max_tokens:
            limit = min(request.max_tokens, limit * GROWTH)
            try:
                longer = await self._send(replace(request, max_tokens=limit))
            except InputError:  # the model has no such room
                break
            if longer.reply.note:
                break
            answer, self._needed = longer, max(self._needed, limit)
        return answer
