"""Hands calls to a model's thread. Importing this module needs none of the `local` extra."""

from __future__ import annotations

import asyncio
import threading
from concurrent.futures import Future
from queue import SimpleQueue
from weakref import WeakValueDictionary, finalize

from promptsearch.errors import InputError
from promptsearch.models.local.call import Call, Inbox
from promptsearch.models.provider import Reply, Request


class LocalProvider:
    """`model` is a hub name or a folder. The first call loads it; providers of one model share it."""

    def __init__(self, model: str, temperature: float) -> None:
        self._model = model
        self._temperature = temperature
        self._worker: _Worker | None = None

    async def complete(self, request: Request) -> Reply:
        if not request.is_only_text:
            raise InputError(
                "The `local` provider takes no tools, tool calls or images. Serve the model with a program such "
                "as llama.cpp, and use the `openai` provider with its `base_url`."
            )
        worker = _workers.get(self._model) or _workers.setdefault(self._model, _Worker(self._model))
        self._worker = worker
        call = Call(request, self._temperature, Future())
        worker.inbox.put(call)
        return await asyncio.wrap_future(call.reply)

    async def close(self) -> None:
        self._worker = None


class _Worker:
    """A model's thread, which ends and frees the weights when no provider or call holds it."""

    def __init__(self, model: str) -> None:
        self.inbox: Inbox = SimpleQueue()
        finalize(self, self.inbox.put, None)
        threading.Thread(target=_work, args=(model, self.inbox), name="local-model", daemon=True).start()


_workers: WeakValueDictionary[str, _Worker] = WeakValueDictionary()


def _work(model: str, inbox: Inbox) -> None:
    try:
        _load_and_serve(model, inbox)
    except Exception as error:
        while call := inbox.get():
            call.settle(error)


def _load_and_serve(model: str, inbox: Inbox) -> None:
    try:
        from promptsearch.models.local.engine import Engine
    except ImportError as error:
        raise InputError(
            f"The `local` provider needs an optional extra ({error}). "
            'Run `pip install ".[local]"` in a clone of promptsearch, '
            'or `pip install "promptsearch[local] @ git+URL"` with the URL of its repository.'
        ) from error
    Engine(model).serve(inbox)
