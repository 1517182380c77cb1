"""Keeps the processes and logs of a second target's code apart from those of a run that is still under way."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

_is_apart = ContextVar("is_apart", default=False)


def is_apart() -> bool:
    return _is_apart.get()


@contextlib.contextmanager
def kept_apart() -> Iterator[None]:
    """Meanwhile evals get processes of their own, only those are ended, and reads go to other logs."""
    token = _is_apart.set(True)
    try:
        yield
    finally:
        _is_apart.reset(token)
