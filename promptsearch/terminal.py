"""All output goes through here: results to stdout, progress to stderr."""

from __future__ import annotations

import json
import re
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The Actions runner obeys `::command::` at the start of a line and `##[command]` anywhere.
_WORKFLOW_COMMAND = re.compile(r"(^\s*:)(?=:)|(##)(?=\[)", re.MULTILINE)


def inert(text: str) -> str:
    """Text that can neither steer a terminal nor command a workflow runner."""
    visible = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return _WORKFLOW_COMMAND.sub(lambda found: found[0] + " ", visible).encode(errors="replace").decode()


def say(text: str = "") -> None:
    print(inert(text), flush=True)


def note(text: str) -> None:
    print(inert(text), file=sys.stderr, flush=True)


def say_json(data: object) -> None:
    # An escape keeps the value the same for a JSON reader.
    print(json.dumps(data, indent=2).replace("##[", "##\\u005b"), flush=True)


def points(share: float) -> str:
    return f"{share * 100:+.1f}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:,.2f}" if usd >= 1 or not usd else f"${usd:.3f}"
