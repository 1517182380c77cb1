"""One turn of a chat."""

from __future__ import annotations

from typing import NamedTuple


class Message(NamedTuple):
    role: str
    content: str


class Example(NamedTuple):
    """A worked case inside a prompt, as plain text and not as a template."""

    input: str
    output: str
