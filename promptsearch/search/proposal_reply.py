"""Takes the new instructions out of a proposer's reply."""

import re

_FENCE = re.compile(
    r"^ {0,3}(?P<mark>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)[ \t]*$|(?<=[^`\s])```\Z", re.MULTILINE
)
_TAGGED = re.compile(r"<instructions>(.*)</instructions>", re.DOTALL)
_PROSE = (
    "",
    "text",
    "txt",
    "plaintext",
    "plain",
    "markdown",
    "md",
    "prompt",
    "instructions",
    "jinja",
    "jinja2",
)


def extract_instructions(reply: str, current: str) -> str:
    """Removes chatter and the outer wrapper. Fences inside the instructions stay."""
    reply = reply.replace("\r\n", "\n").strip()
    fences = list(_FENCE.finditer(reply))
    if fences and not _is_bare(reply, fences[0], current):
        reply = _wrapped(reply, fences)
    if "<instructions>" not in current and (tagged := _TAGGED.search(reply)):
        reply = tagged[1]
    return reply.strip()


def _is_bare(reply: str, first: re.Match[str], current: str) -> bool:
    """Without a wrapper, a reply starts as the instructions do, or its first fence holds code."""
    before = reply[: first.start()].strip()[:40]
    return bool(before) and (current.startswith(before) or (first["language"] or "").lower() not in _PROSE)


def _wrapped(reply: str, fences: list[re.Match[str]]) -> str:
    """From the first fence to the last, unless the reply quotes something before it gives its answer."""
    opening = fences[0]
    for before, fence in zip(fences[1::2], fences[2::2], strict=False):
        if fence["language"] and fence["language"].lower() in _PROSE and not before["language"]:
            opening = fence
    return reply[opening.end() : None if fences[-1] is opening else fences[-1].start()]
