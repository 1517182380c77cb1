"""A Prompty file: front matter, then messages that each follow a line such as `system:`."""

import re
from collections.abc import Sequence

from promptsearch.errors import InputError
from promptsearch.prompt.formats.message_list import MessageList, Turn, splice_turns
from promptsearch.prompt.formats.text import split_front_matter
from promptsearch.prompt.message import ROLES, Message

_ROLE_LINE = re.compile(rf"^[ \t]*#?[ \t]*({'|'.join(ROLES)})[ \t]*:[ \t]*$", re.MULTILINE | re.IGNORECASE)
_COMPUTED_ROLE_LINE = re.compile(r"^[ \t#]*\{\{[^{}\n]*role[^{}\n]*\}\}[ \t]*:[ \t]*$", re.MULTILINE)


class Prompty(MessageList):
    def turns(self, text: str, path: str) -> list[Turn]:
        top = len(split_front_matter(text)[0])
        if computed := _COMPUTED_ROLE_LINE.search(text, top):
            line = text.count("\n", 0, computed.start()) + 1
            raise InputError(
                f"{path}:{line}: a role cannot come from a variable, since a case could then forge turns. "
                "Give each case its history as a list of messages in `input`, and end with `user:` and {{input}}."
            )
        marks = list(_ROLE_LINE.finditer(text, top))
        # Text above the first role line is a system message.
        openings = [("system", top, top), *((mark[1].lower(), *mark.span()) for mark in marks)]
        ends = [*(mark.start() for mark in marks), len(text)]
        return [
            Turn(Message(role, text[body:end].strip()), start, len(text[:end].rstrip()))
            for (role, start, body), end in zip(openings, ends, strict=True)
            if text[body:end].strip()
        ]

    def with_content(self, text: str, index: int, content: str) -> str:
        turn = self.turns(text, "")[index]
        start = turn.end - len(turn.message.content)
        return text[:start] + _checked(content) + text[turn.end :]

    def with_turns(self, text: str, old: range, new: Sequence[Message]) -> str:
        turns = self.turns(text, "")
        written = [f"{role}:\n{_checked(content.strip())}" for role, content in new]
        return splice_turns(text, turns, old, written, "\n\n")


def _checked(content: str) -> str:
    if not content or _ROLE_LINE.search(content):
        raise InputError("A Prompty message cannot be empty or hold a line such as `user:`.")
    return content
