"""The program that hosts an application's function: a JSON line in, a JSON line out, one call at a time.

It imports only the standard library, so that it starts quickly and leaves the application's imports alone.
"""

import asyncio
import dataclasses
import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

_OUTAGE_NAMES = ("Connect", "Timeout", "RateLimit", "Overloaded", "Throttl", "Unavailable")


def is_outage(error: BaseException | None) -> bool:
    """Whether an exception, or one that led to it, tells of a network or a server. SDKs share no base class."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        holders = (error, getattr(error, "response", None))
        codes = [getattr(each, name, None) for each in holders for name in ("status_code", "status")]
        if any(code in (408, 429, 500, 502, 503, 504, 529) for code in codes if isinstance(code, int)):
            return True
        if any(word in kind.__name__ for kind in type(error).__mro__ for word in _OUTAGE_NAMES):
            return True
        error = error.__cause__ or error.__context__
    return False


def as_data(value: Any) -> Any:
    """For `json.dumps`: pydantic models and dataclasses by their fields, anything else as its text."""
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return str(value)


def serve(file: Path, name: str) -> None:
    """Loads the function, says whether that worked, then answers requests until stdin closes."""
    requests, replies = os.fdopen(os.dup(0), encoding="ascii"), os.fdopen(os.dup(1), "w", encoding="ascii")
    # What the application reads or prints, in Python or not, must not touch the two pipes.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    try:
        function = _load(file, name)
    except BaseException as error:
        print(_failure(error), file=replies, flush=True)
        return
    print("{}", file=replies, flush=True)
    # One loop for all calls: an async client stays bound to the loop of its first use.
    with asyncio.Runner() as runner:
        for line in requests:
            print(_call(function, json.loads(line), runner), file=replies, flush=True)


def _load(file: Path, name: str) -> Callable[..., Any]:
    """Imports the function, as part of its package if it has one."""
    top = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    sys.path[:0] = [str(top), str(Path.cwd()), str(file.parent)]
    sys.argv = [str(file)]
    module = importlib.import_module(".".join(file.relative_to(top).with_suffix("").parts))
    function: Callable[..., Any] = getattr(module, name)
    try:
        inspect.signature(function).bind("prompt", "case")
    except TypeError:
        raise TypeError(f"`{name}` must take two arguments: the prompt and the case") from None
    return function


def _call(function: Callable[..., Any], request: dict[str, Any], runner: asyncio.Runner) -> str:
    try:
        value = function(request["prompt"], request["case"])
        if inspect.isawaitable(value):
            value = runner.run(_awaited(value))
        if inspect.isgenerator(value):
            value = "".join(map(str, value))
        return json.dumps({"value": value}, default=as_data)
    except BaseException as error:
        return _failure(error)


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


def _failure(error: BaseException) -> str:
    """A reply that names the error and the last line of the application's own code that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        each
        for each in frames
        if Path(each.filename).is_relative_to(Path.cwd()) and each.filename != __file__
    ]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return json.dumps({"error": f"{type(error).__name__}{place}: {error}", "outage": is_outage(error)})


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2])
