"""Takes off what a channel adds to a message, so that its copies from several channels look alike."""

import html
import re

_TAG = re.compile(
    r"</?(?:html|body|div|span|p|br|a|b|i|u|em|strong|font|ul|ol|li|blockquote)(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"(?:(?:re|fwd?|aw|wg): *)+", re.IGNORECASE)
_CLOSING = re.compile(
    r"\n[ \t]*(?:--|sent from my [\w ]+|get outlook for [\w ]+|(?:many )?thanks|thank you|cheers|best|sincerely"
    r"|(?:thanks (?:and|&) )?(?:best |kind |warm )?regards)[,.!]?[ \t\r]*(?:\n[^\n]{0,60}){0,5}\Z",
    re.IGNORECASE,
)
"""A line that closes a message, with the few short lines of a signature after it."""


def undressed(text: str) -> str:
    """The text without HTML, a leading "Re:" or "Fwd:", and its closing lines. One with nothing else is kept."""
    bare = text
    if "<" in text and _TAG.search(text):
        bare = html.unescape(_TAG.sub("\n", text))
    bare = bare.strip()
    if prefix := _PREFIX.match(bare):
        bare = bare[prefix.end() :]
    closing = _CLOSING.search(bare)
    # After "Hi" and "Thanks!" comes the message itself, and not a signature.
    if closing and closing.start() >= len(closing[0]) / 2:
        bare = bare[: closing.start()]
    return bare or text
