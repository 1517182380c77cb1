"""Refuses a prompt that would be sent as something other than what it is."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.files import Tree, read_text
from promptsearch.prompt.blanks import own_text, place_in
from promptsearch.prompt.header import load_settings
from promptsearch.prompt.location import Location
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.strings import python_uses, script_string, script_uses
from promptsearch.prompt.strings.siblings import has_unsent_sibling, with_mark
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
_USES = {".py": python_uses, **dict.fromkeys(script_string.SUFFIXES, script_uses)}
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


def check_whole(tree: Tree, location: Location, sent: str) -> None:
    """Refuses a string that its own file sends only together with more text than is in `sent`."""
    path, key, suffix = location.path, location.key, PurePosixPath(location.path).suffix.lower()
    uses = _USES.get(suffix)
    if not (key and (uses or suffix in (".json", ".yaml", ".yml"))):
        return
    source, names = read_text(tree, path), key.split(".")
    has_sibling = partial(has_unsent_sibling, sent=sent, is_code=bool(uses))
    if not uses:
        try:
            data = load_settings(source, path)
        except InputError:
            return  # Another key has a tag of the user's own, such as `!include`.
        line = has_sibling(with_mark(data, names)) and _line_of_key(source, names)
    elif line := uses.joined_at(source, names[-1], path):
        raise InputError(
            f"{path}:{line}: the code joins `{key}` to more text, which would not be sent. "
            "Make them one string, or give the target an `application`."
        )
    else:
        line = uses.beside_at(source, key, path, has_sibling)
    if line:
        raise InputError(
            f"{path}:{line}: `{key}` goes with another message, whose text would not be sent. Move that text into "
            "this string, keep all the messages in a file of their own, or give the target an `application`."
        )


def _line_of_key(source: str, names: list[str]) -> int:
    at = 0
    for name in names:
        found = re.compile(rf"""\b{re.escape(name)}["']?\s*:""").search(source, at)
        at = found.start() if found else at
    return source.count("\n", 0, at) + 1
