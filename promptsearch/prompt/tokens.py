"""A length estimate that needs no tokenizer, so that the verifier gets the same number offline."""

from __future__ import annotations

from collections.abc import Iterable

from promptsearch.prompt.message import Message

TOKEN_COUNTER = "estimate:utf8-bytes/4"


def count_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // 4)


def count_message_tokens(messages: Iterable[Message]) -> int:
    return sum(count_tokens(message.content) for message in messages)
