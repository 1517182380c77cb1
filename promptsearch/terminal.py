"""All output goes through here: results to stdout, progress to stderr."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The Actions runner obeys `::command::` at the start of a line and `##[command]` anywhere.
_WORKFLOW_COMMAND = re.compile(r"(^\s*:)(?=:)|(##)(?=\[)", re.MULTILINE)

_outside_hush: list[TextIO] = []


def inert(text: str) -> str:
    """Text that can neither steer a terminal nor command a workflow runner."""
    visible = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return _WORKFLOW_COMMAND.sub(lambda found: found[0] + " ", visible).encode(errors="replace").decode()


def say(text: str = "") -> None:
    print(inert(text), flush=True)


def note(text: str) -> None:
    print(inert(text), file=progress_stream(), flush=True)


def progress_stream() -> TextIO:
    return _outside_hush[-1] if _outside_hush else sys.stderr


@contextlib.contextmanager
def hushed() -> Iterator[None]:
    """Discards what a user's code prints meanwhile, which may quote a holdout case. Our notes still show."""
    _outside_hush.append(progress_stream())
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8", errors="replace") as sink,
            contextlib.redirect_stdout(sink),
            contextlib.redirect_stderr(sink),
        ):
            yield
    finally:
        _outside_hush.pop()


def say_json(data: object) -> None:
    # An escape keeps the value the same for a JSON reader.
    print(json.dumps(data, indent=2).replace("##[", "##\\u005b"), flush=True)


def points(share: float) -> str:
    return f"{share * 100:+.1f}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    places = 2 if usd >= 1 or usd <= 0 else 3 if usd >= 0.001 else 6
    return f"${usd:,.{places}f}"


def interval(bounds: tuple[float, float]) -> str:
    return " to ".join(map(points, bounds))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 160) -> str:
    return shorten(" ".join(text.split()), limit)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
