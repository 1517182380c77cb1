"""The program that hosts a Python eval: pickled requests in, pickled replies out, several calls at once."""

import asyncio
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, SupportsFloat


def serve() -> None:
    """Loads the function, says whether that worked, then answers requests until stdin closes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What the eval reads or prints, in Python or not, must not touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:], file, folder, name = pickle.load(requests)

    from promptsearch import user_code  # only now on the path
    from promptsearch.errors import InputError

    try:
        function = user_code.from_file(Path(file), Path(folder), name)
    except InputError as error:
        _send(replies, str(error))
        return
    keywords = ["trace"] if user_code.takes_trace(function) else []
    _send(replies, ["output", "row", *keywords] if _can_be_called(function, keywords) else [])
    asyncio.run(_answer_all(function, requests, replies))


async def _answer_all(function: Callable[..., Any], requests: BinaryIO, replies: BinaryIO) -> None:
    from promptsearch.concurrency import in_thread
    from promptsearch.user_code import describe

    async def answer(number: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        try:
            returned = await in_thread(lambda: _call(function, arguments, keywords))
            if inspect.isawaitable(returned):
                returned = await returned
            _send(replies, (number, _plain(returned), None))
        except (Exception, SystemExit) as error:
            _send(replies, (number, None, describe(error)))

    running: set[asyncio.Task[None]] = set()
    while True:
        try:
            request = await in_thread(lambda: pickle.load(requests))
        except EOFError:
            return
        task = asyncio.create_task(answer(*request))
        running.add(task)
        task.add_done_callback(running.discard)


def _call(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    try:
        return function(*arguments, **keywords)
    except StopIteration as error:  # as from `next` on nothing. A future cannot hold it, and would never end.
        raise RuntimeError("it raised StopIteration") from error


def _can_be_called(function: Callable[..., Any], keywords: list[str]) -> bool:
    try:
        inspect.signature(function).bind("", {}, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _plain(value: Any) -> Any:
    """`value` in built-in types, so that reading it imports none of the user's code."""
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    if isinstance(value, SupportsFloat) and getattr(value, "ndim", 0) == 0 and not isinstance(value, str):
        return float(value)
    return str(value)


def _send(replies: BinaryIO, reply: object) -> None:
    replies.write(pickle.dumps(reply))
    replies.flush()


if __name__ == "__main__":
    serve()
