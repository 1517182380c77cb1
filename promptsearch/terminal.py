"""All output goes through here: results to stdout, progress to stderr."""

import contextlib
import io
import json
import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

# Control characters other than tab and LF, and the marks that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The Actions runner obeys `::command::` at the start of a line and `##[command]` anywhere.
_WORKFLOW_COMMAND = re.compile(r"(^\s*:)(?=:)|(##)(?=\[)", re.MULTILINE)

_saved_streams: list[TextIO] = []


def inert(text: str) -> str:
    """Text that can neither steer a terminal nor command a workflow runner."""
    visible = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return _WORKFLOW_COMMAND.sub(lambda found: found[0] + " ", visible).encode(errors="replace").decode()


def say(text: str = "") -> None:
    """Prints a result on stdout."""
    print(inert(text), flush=True)


def note(text: str) -> None:
    """Prints progress or a warning on stderr."""
    print(inert(text), file=progress_stream(), flush=True)


def progress_stream() -> TextIO:
    """The real stderr, also while `hushed` has redirected it."""
    return _saved_streams[-1] if _saved_streams else sys.stderr


@contextlib.contextmanager
def hushed() -> Iterator[None]:
    """Discards what is printed or logged meanwhile, which may quote a holdout case. Our notes still show."""
    _saved_streams.append(progress_stream())
    # A handler keeps the stream that it was made with, and an SDK's debug log quotes each request.
    disabled = logging.root.manager.disable
    logging.disable(sys.maxsize)
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8", errors="replace") as sink,
            contextlib.redirect_stdout(sink),
            contextlib.redirect_stderr(sink),
        ):
            yield
    finally:
        logging.disable(disabled)
        _saved_streams.pop()


def is_hushed() -> bool:
    return bool(_saved_streams)


def escape_what_cannot_be_shown() -> None:
    """Has stdout write `\\xe9` for a character that its encoding lacks, as stderr does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say_json(data: object) -> None:
    """Prints JSON on stdout. `##[` is escaped, which stops a workflow runner and changes no value."""
    print(json.dumps(data, indent=2).replace("##[", "##\\u005b"), flush=True)


def points(share: float) -> str:
    """A difference of scores in percentage points: 0.012 is `+1.2`."""
    return f"{share * 100:+.1f}"


def percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.1%}"


def dollars(usd: float | None) -> str:
    """An amount of money, with more decimals when it is small."""
    if usd is None:
        return "unknown"
    if usd >= 1 or usd <= 0:
        return f"${usd:,.2f}"
    return f"${usd:.3f}" if usd >= 0.001 else f"${usd:.6f}"


def interval(bounds: tuple[float, float]) -> str:
    return " to ".join(map(points, bounds))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 160) -> str:
    return shorten(" ".join(text.split()), limit)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table whose columns are padded to one width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
