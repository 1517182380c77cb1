"""Waits for a coroutine from ordinary code, also where a loop is running already, as in a notebook."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def blocking(function: Callable[P, Coroutine[Any, Any, T]], name: str) -> Callable[P, T]:
    @functools.wraps(function)
    def wait(*args: P.args, **kwargs: P.kwargs) -> T:
        work = function(*args, **kwargs)
        return _in_another_thread(work) if _is_loop_running() else asyncio.run(work)

    wait.__name__ = wait.__qualname__ = name
    return wait


def _is_loop_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _in_another_thread(work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    async def finish() -> T:
        return await task

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(finish())

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        finally:
            # An interrupted cell must not leave a search spending in the background.
            if not task.done():
                loop.call_soon_threadsafe(task.cancel)
