"""Takes the new instructions out of a proposer's reply."""

from __future__ import annotations

import re

_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*$", re.MULTILINE)
_TAGGED = re.compile(r"<instructions>(.*)</instructions>", re.DOTALL)


def extract_instructions(reply: str, current: str) -> str:
    """Removes chatter and the outer wrapper. Fences inside the instructions stay."""
    fences = list(_FENCE.finditer(reply))
    # A reply without a wrapper starts as the instructions do, and any fence in it is their own.
    is_bare = (
        bool(fences) and bool(before := reply[: fences[0].start()].strip()) and before[:40] == current[:40]
    )
    if len(fences) >= 2 and not is_bare:
        reply = reply[fences[0].end() : fences[-1].start()]
    if "<instructions>" not in current and (tagged := _TAGGED.search(reply)):
        reply = tagged[1]
    return reply.strip()
