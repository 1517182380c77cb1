"""Takes off what a channel adds to a message, so that its copies from several channels look alike."""

import html
import re
from urllib.parse import unquote_plus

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
_URL_ENCODED = re.compile(r"(?!.*://)\S+")
"""A whole message as a web form or a query string carries it: it has no space, and is no link."""


def undressed(text: str) -> str:
    """The text without URL encoding, HTML, a leading "Fwd:" and its closing lines. One with nothing else is kept."""
    bare = unquote_plus(text) if "%" in text and _URL_ENCODED.fullmatch(text) else text
    if "<" in bare and _TAG.search(bare):
        bare = html.unescape(_TAG.sub("\n", bare))
    bare = bare.strip()
    if prefix := _PREFIX.match(bare):
        bare = bare[prefix.end() :]
    closing = _CLOSING.search(bare)
    # After "Hi" and "Thanks!" comes the message itself, and not a signature.
    if closing and closing.start() >= len(closing[0]) / 2:
        bare = bare[: closing.start()]
    return bare or text
