"""Refuses a prompt that would be sent as something other than what it is."""

import re
from collections.abc import Callable

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.prompt.blanks import own_text, place_in
from promptsearch.prompt.location import Location
from promptsearch.prompt.prompt import Prompt

# How each syntax writes a variable. Python's `string.Template` also has `$name`.
_PLACEHOLDERS: list[tuple[Syntax | None, str]] = [
    ("dollar", r"\$\{\s*(\w+)[\w.]*\s*\}"),
    ("format", r"(?<![{$])\{(\w+)\}(?!\})"),
    ("jinja", r"\{\{\s*(\w+)[\w.]*\s*\}\}"),
    (None, r"\$([^\W\d]\w*)"),
]
_WRITTEN = {"format": "{%s}", "dollar": "${%s}"}
_TOOL_DESCRIPTION = re.compile(r"(tool|function|propert|parameters|schema).*[.:]description$", re.IGNORECASE)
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
