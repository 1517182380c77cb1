"""A length estimate that needs no tokenizer, so that the verifier gets the same number offline."""

import math
from collections.abc import Iterable

from promptsearch.prompt.message import Message

TOKEN_COUNTER = "estimate:utf8-bytes/4"


def count_tokens(text: str) -> int:
    """Estimates tokens at four bytes each, the usual rule of thumb for English."""
    return math.ceil(len(text.encode(errors="replace")) / 4)


def count_message_tokens(messages: Iterable[Message]) -> int:
    return sum(count_tokens(message.content) for message in messages)
