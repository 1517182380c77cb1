"""Text in which a mark opens each message: `system:` in Prompty and promptflow, `{{role "system"}}` in dotprompt.

A mark inside a loop or a condition stays part of the message above it until that is filled in. Only the
template's own marks count, so a case that holds the line `system:` cannot forge a turn.
"""

import re
import secrets
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

from promptsearch.errors import InputError
from promptsearch.prompt.formats.defaults import defaults_in
from promptsearch.prompt.formats.interface import PromptParts
from promptsearch.prompt.formats.message_list import MessageList, Turn, splice_turns
from promptsearch.prompt.formats.text import split_front_matter
from promptsearch.prompt.message import ROLES, AnyMessage, Message
from promptsearch.prompt.template import TemplateEngine, TemplateError

ROLE_LINE = re.compile(
    rf"^[ \t]*#?[ \t]*({'|'.join(ROLES)}|\{{\{{[^{{}}\n]*role[^{{}}\n]*\}}\}})(?:\[\w+ *=.*\])?[ \t]*:[ \t]*$",
    re.MULTILINE | re.IGNORECASE,
)
ROLE_TAG = re.compile(r"""(?<!\\)\{\{~?\s*role\s+["'](\w+)["']\s*~?\}\}""")

_BLOCKS = "(?:for|if|block|macro|call|filter|with|raw)"
_BLOCK_EDGE = re.compile(
    rf"(?<!\\)(?:(?P<opens>\{{%[-+]?\s*{_BLOCKS}\b|\{{\{{~?[#^]\s*\w|(?<!\{{)\{{#)|\{{%[-+]?\s*end{_BLOCKS}|\{{\{{~?/|#\}})"
)
_COMMENT = re.compile(r"(?<!\{)\{#.*?#\}|\{\{!--.*?--\}\}|\{\{!.*?\}\}", re.DOTALL)
_DEFINITION = re.compile(r"\{%[-+]?\s*(?:set|macro)\s+(\w+)")
_BOUNDARY = secrets.token_hex()  # stands for a mark while a message is filled in; no case can hold it
_OTHER_NAMES = {
    "model": "assistant",
    "": "assistant",
}  # dotprompt's; the text after `{{history}}` has no name


def split_header(text: str) -> tuple[str, str]:
    """Parts the front matter, with any `#` comments above it such as a licence, from the template."""
    comments = re.match(r"(?:#.*\n|[ \t]*\n)*", text)
    top = comments.end() if comments and not ROLE_LINE.search(comments[0]) else 0
    front_matter, body = split_front_matter(text[top:])
    return (text[:top] + front_matter, body) if front_matter else ("", text)


class MarkedMessages(MessageList):
    mark: re.Pattern[str]
    """Its first group is the role."""
    first_role: str
    """The role of any text above the first mark."""
    separator: str
    unsendable: dict[str, str] = {}
    """Patterns of what a message of plain text cannot hold, each with the cause."""

    @abstractmethod
    def trim(self, content: str) -> str:
        """What the format's own tool sends of the text between two marks."""

    @abstractmethod
    def write(self, text: str, message: AnyMessage) -> str:
        """A new message in the style of the file `text`."""

    def parse(self, text: str, engine: TemplateEngine, path: str) -> PromptParts:
        parts = super().parse(text, engine, path)
        # Each message is a template of its own, so one would take a column for what another defines.
        for first, later in combinations(parts.messages, 2):
            if shared := set(_DEFINITION.findall(first.content)) & engine.variables(later.content):
                raise InputError(
                    f"{path}: `{min(shared)}` is set in one message and used in another. Set it in both."
                )
        return replace(parts, fill=self._fill, defaults=defaults_in(split_header(text)[0]))

    def turns(self, text: str, path: str) -> list[Turn]:
        top = len(split_header(text)[0])
        for pattern, cause in self.unsendable.items():
            if found := re.compile(pattern, re.MULTILINE).search(text, top):
                raise InputError(f"{path}:{text.count(chr(10), 0, found.start()) + 1}: {cause}")
        marks = [
            mark
            for mark in self.mark.finditer(text, top)
            if _role(mark[1] or "") in ROLES and not _is_in_block(text[top : mark.start()])
        ]
        openings = [(self.first_role, top, top), *((_role(mark[1] or ""), *mark.span()) for mark in marks)]
        ends = [*(mark.start() for mark in marks), len(text.rstrip())]
        turns = []
        for (role, start, body), end in zip(openings, ends, strict=True):
            if _COMMENT.sub("", text[body:end]).strip():
                content = self.trim(text[body:end])
                turns.append(Turn(Message(role, content), start, text.index(content, body) + len(content)))
        return turns

    def with_content(self, text: str, index: int, content: str) -> str:
        turn = self.turns(text, "")[index]
        self._check(content, turn.message.content)
        return text[: turn.end - len(turn.message.content)] + content + text[turn.end :]

    def with_turns(self, text: str, old: range, new: Sequence[AnyMessage]) -> str:
        for message in new:
            self._check(message.content, "")
        written = [self.write(text, message) for message in new]
        return splice_turns(text, self.turns(text, ""), old, written, self.separator)

    def example_text(self, content: str) -> str:
        return content.strip()

    def _check(self, content: str, old: str) -> None:
        if not content.strip() or self.mark.findall(content) != self.mark.findall(old):
            raise InputError("A message cannot be empty, nor gain or lose a role mark such as `user:`.")

    def _fill(self, message: Message, fill: Callable[[str], str]) -> list[Message]:
        template = self.mark.sub(lambda mark: _BOUNDARY + (mark[1] or "") + _BOUNDARY, message.content)
        pieces = [message.role, *fill(template).split(_BOUNDARY)]
        messages = [
            Message(_role(role), self.trim(text))
            for role, text in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        if any(role not in ROLES for role, _ in messages):
            raise TemplateError(f"a role is not one of {', '.join(ROLES)}")
        return [each for each in messages if each.content.strip() or len(messages) == 1]


class RoleLines(MarkedMessages):
    """Prompty and promptflow."""

    mark = ROLE_LINE
    first_role = "system"
    separator = "\n\n"
    unsendable = {
        r"^[ \t]*#?[ \t]*(function|tool)(\[.*\])?:[ \t]*$": "a tool's message cannot be sent. "
        "Measure this prompt through an `application`.",
        r"!\[[^\]\n]*\]\([^)\n]*\)": "this image would be sent as text. Measure the prompt through an `application`.",
    }

    def trim(self, content: str) -> str:
        return content.strip()

    def write(self, text: str, message: AnyMessage) -> str:
        first = self.mark.search(split_header(text)[1])
        return f"{'# ' if first and '#' in first[0] else ''}{message.role}:\n{message.content.strip()}"


class Dotprompt(MarkedMessages):
    mark = re.compile(ROLE_TAG.pattern + r"|(?<!\\)\{\{\s*history\s*\}\}")
    first_role = "user"
    separator = ""

    def parse(self, text: str, engine: TemplateEngine, path: str) -> PromptParts:
        return replace(super().parse(text, engine, path), states_roles=bool(ROLE_TAG.search(text)))

    def trim(self, content: str) -> str:
        return content

    def write(self, text: str, message: AnyMessage) -> str:
        role = "model" if message.role == "assistant" else message.role
        return f'{{{{role "{role}"}}}}\n{message.content.strip()}\n'


def _role(name: str) -> str:
    name = name.strip().lower()
    return _OTHER_NAMES.get(name, name)


def _is_in_block(above: str) -> bool:
    """Whether a loop, a condition or a comment is still open after this text."""
    depth = 0
    for edge in _BLOCK_EDGE.finditer(above):
        depth = depth + 1 if edge["opens"] else max(depth - 1, 0)
    return depth > 0
