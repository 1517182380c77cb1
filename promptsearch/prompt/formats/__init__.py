"""The ways a prompt is written in a file."""

import re

from promptsearch.config.target import Syntax
from promptsearch.prompt.formats.interface import PromptFormat
from promptsearch.prompt.formats.message_list import JsonMessages, MessageList, YamlMessages
from promptsearch.prompt.formats.role_marks import ROLE_LINE, ROLE_TAG, Dotprompt, RoleLines
from promptsearch.prompt.formats.text import PlainText, split_front_matter

_LISTS: dict[str, type[MessageList]] = {".json": JsonMessages, ".yaml": YamlMessages, ".yml": YamlMessages}
_NAMING_SUFFIXES = (*_LISTS, ".prompty", ".prompt", ".j2", ".jinja", ".jinja2")
_LIST_KEY = re.compile(r"""\b(?:role|content|messages)["']?\s*:""")


def draft_suffix(suffix: str, text: str, live_suffix: str) -> str:
    """The suffix to read a draft by: the live text's, unless the draft is plainly in another format."""
    if suffix.lower() in _NAMING_SUFFIXES:
        return suffix
    return suffix if live_suffix.lower() in _LISTS and not _LIST_KEY.search(text) else live_suffix


def format_of(suffix: str, text: str, dialect: Syntax, *, calls_tools: bool = False) -> PromptFormat:
    """The format that the suffix names, or else the one whose role marks the text has."""
    suffix = suffix.lower()
    if suffix in _LISTS:
        return _LISTS[suffix](calls_tools=calls_tools)
    if suffix == ".prompty":
        return RoleLines()
    body = split_front_matter(text)[1]
    if dialect == "handlebars" and (suffix == ".prompt" or ROLE_TAG.search(body)):
        return Dotprompt()
    return RoleLines() if _has_role_lines(suffix, body) else PlainText()


def _has_role_lines(suffix: str, body: str) -> bool:
    """Tells role lines from a transcript such as `User:` and `Assistant:`, which is meant as one message."""
    opening = ROLE_LINE.match(re.sub(r"\A(?:\s*\{#.*?#\})*\s*", "", body, flags=re.DOTALL))
    if suffix in (".j2", ".jinja", ".jinja2"):
        return bool(opening) or any(
            line[0].startswith(f"# {line[1].lower()}") for line in ROLE_LINE.finditer(body)
        )
    return opening is not None and opening[0].rstrip() == "# system:"
