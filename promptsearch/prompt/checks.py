"""Refuses a prompt that would be sent as something other than what it is."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.files import Tree, read_text
from promptsearch.prompt.blanks import own_text, place_in
from promptsearch.prompt.location import Location
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.strings import python_uses, script_string, script_uses
from promptsearch.prompt.unsent_keys import unsent_key

# How each syntax writes a variable. Python's `string.Template` also has `$name`.
_PLACEHOLDERS: list[tuple[Syntax | None, str]] = [
    ("dollar", r"\$\{\s*(\w+)[\w.]*\s*\}"),
    ("format", r"(?<![{$])\{(\w+)\}(?!\})"),
    ("jinja", r"\{\{\s*(\w+)[\w.]*\s*\}\}"),
    (None, r"\$([^\W\d]\w*)"),
]
_WRITTEN = {"format": "{%s}", "dollar": "${%s}"}
_TOOL_DESCRIPTION = re.compile(r"(tool|function|propert|parameters|schema).*[.:]description$", re.IGNORECASE)
_JOINED_AT = {".py": python_uses.joined_at, **dict.fromkeys(script_string.SUFFIXES, script_uses.joined_at)}
_MESSAGE_ELEMENT = re.compile(r"<message\s+role=")


def check_placeholders(prompt: Prompt, is_column: Callable[[str], bool]) -> None:
    """Refuses a placeholder that names a column and that the prompt's syntax would send unfilled."""
    # In `format`, `${amount}` is a price. The other three all fill `{{name}}`.
    filled = {"format": ("format", "dollar"), "dollar": ("dollar",)}.get(prompt.dialect, ("jinja",))
    text = own_text(prompt)
    for syntax, pattern in _PLACEHOLDERS:
        for found in () if syntax in filled else re.finditer(pattern, text):
            # Where a column is filled in elsewhere, `$name` and doubled braces are more likely meant as text.
            is_text = syntax in ("jinja", None) and found[1] in prompt.variables
            if is_column(found[1]) and not is_text:
                written = _WRITTEN.get(prompt.dialect, "{{%s}}") % found[1]
                raise InputError(
                    f"{place_in(prompt, found[0])}: `{found[0]}` names a column, but {prompt.dialect.title()} "
                    f"leaves it unfilled. Write `{written}`"
                    + (f", or set `template: {syntax}` on the target." if syntax else ".")
                )


def check_sendable(prompt: Prompt, location: Location, config_path: str) -> None:
    """Refuses a text that a model does not read as messages. An application may use any text as it likes."""
    if location.key and (location.path == config_path or _TOOL_DESCRIPTION.search(location.revision)):
        raise InputError(
            f"{prompt.path}: this describes a tool or a setting, and would be sent as a system message. To measure "
            "it in its place, name the tools' file as `tools`, or give the target an `application` that uses it."
        )
    if found := _MESSAGE_ELEMENT.search(prompt.content):
        raise InputError(
            f"{place_in(prompt, found[0])}: `<message>` elements would be sent as text, in one message. "
            "Write a list of messages, or give the target an `application`."
        )
    if key := unsent_key(prompt):
        written = re.search(rf"""\b{re.escape(key)}["']?\s*:""", prompt.text)
        raise InputError(
            f"{place_in(prompt, written[0] if written else key)}: the text of `{key[:80]}` would not be sent. "
            "Move it into a message, or under `metadata` if it is not for the model."
        )


def check_whole(tree: Tree, location: Location) -> None:
    """Refuses a string that its own file sends only together with more text."""
    joined_at = _JOINED_AT.get(PurePosixPath(location.path).suffix.lower())
    if not (location.key and joined_at):
        return
    if line := joined_at(read_text(tree, location.path), location.key.rpartition(".")[2], location.path):
        raise InputError(
            f"{location.path}:{line}: the code joins `{location.key}` to more text, which would not be sent. "
            "Make them one string, or give the target an `application`."
        )
