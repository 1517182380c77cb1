"""Refuses a prompt that would be sent as something other than what it is."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.files import Tree, read_text
from promptsearch.prompt.blanks import Blank, own_text, place_in
from promptsearch.prompt.header import load_settings
from promptsearch.prompt.location import Location
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.unsent_keys import unsent_key
from promptsearch.prompt.uses import READERS, Uses
from promptsearch.prompt.uses.siblings import has_unsent_sibling
from promptsearch.prompt.uses.values import PROMPT, with_mark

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

_GENERATED = re.compile(
    r"(?i)\s*(<!--|//|/\*|\{#|\{\{!|#(?!#))"
    r"(.*@generated|.*generated\b.*\b(do not|don't) (edit|modify)|.*(do not|don't) (edit|modify).*generated (by|from)"
    r"|\W*(this file (is|was) )?(auto-?|automatically )generated (by|from|file))"
)
"""A comment by which a tool marks its output."""
_HEADER_LINES, _HEADER_BYTES = 5, 1000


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


def check_is_source(tree: Tree, location: Location) -> None:
    """Refuses a file that says it is generated, since the next build would undo a candidate."""
    # A prompt in a column of the evalset may stand in a workbook, or in any encoding.
    start = tree.read(location.path)[:_HEADER_BYTES].decode("utf-8-sig", "replace")
    lines = start.splitlines()[:_HEADER_LINES]
    if number := next((at for at, line in enumerate(lines, 1) if _GENERATED.match(line)), None):
        raise InputError(
            f"{location.path}:{number}: this file is generated, so the next build would undo a change to it. Make "
            "its source the target's `prompt`. If it is edited by hand, remove that comment."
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


def check_whole(tree: Tree, location: Location, sent: str, ignored: Collection[str] = ()) -> Uses:
    """Refuses a prompt that the project sends with more text than is in `sent`, or that another has replaced.

    The `ignored` files are not production's code.
    """
    uses = Uses(tree, location, _data_of(tree, location, sent), sent, ignored)
    name = location.key or location.path
    if (added := uses.addition) and added.is_message:
        raise _beside_a_message(f"{added.path}:{added.line}", name)
    if added:
        raise InputError(
            f"{added.path}:{added.line}: the code joins `{name}` to more text, which would not be sent. "
            "Make them one string, or give the target an `application`. If that file is only a trial, move it to "
            "a folder named `experiments`."
        )
    if other := uses.replacement:
        raise InputError(
            f"{other[1]}: the code sends `{other[0]}`, and nothing uses `{name}`, so improving that would change "
            f"nothing. Set the target's `prompt` to `{location.path}:{other[0]}`, or commit the code that uses it."
        )
    return uses


def check_unfilled(blanks: Iterable[Blank], uses: Uses, location: Location) -> None:
    """Refuses a blank that the project's code fills."""
    name = location.key or location.path
    for blank in blanks:
        if place := uses.filled.get(blank.kind) or uses.filled.get(blank.text):
            raise InputError(
                f"{place}: the code fills `{blank.text}` in `{name}`, which would be sent unfilled. Write its value "
                "there, make it a variable with a column and set the target's `template` to its syntax, or give "
                "the target an `application`."
            )


def check_braces(prompt: Prompt, uses: Uses, location: Location) -> None:
    """Refuses to measure as plain text what the code takes for a template: a candidate's brace would crash it."""
    if (place := uses.filled.get("braces")) and prompt.dialect == "jinja":
        raise InputError(
            f"{place}: the code takes `{location.key or location.path}` for a template, in which a brace starts a "
            "variable. A candidate with an example of JSON would crash it. Set `template: format` on the target."
        )


def _data_of(tree: Tree, location: Location, sent: str) -> Any:
    """What code gets by reading the prompt's file. Refuses a string that has another message beside it there."""
    path, key, suffix = location.path, location.key, PurePosixPath(location.path).suffix.lower()
    if suffix in READERS:
        return None
    if not key or suffix not in (".json", ".yaml", ".yml"):
        return PROMPT
    source, names, settings = read_text(tree, path), key.split("."), None
    with suppress(InputError):  # Another key may have a tag of the user's own, such as `!include`.
        settings = load_settings(source, path)
    if has_unsent_sibling(data := with_mark(settings, names), sent, is_code=False):
        raise _beside_a_message(f"{path}:{_line_of_key(source, names)}", key)
    return data


def _beside_a_message(place: str, name: str) -> InputError:
    return InputError(
        f"{place}: `{name}` goes with another message, whose text would not be sent. Move that text into "
        "this string, keep all the messages in a file of their own, or give the target an `application`."
    )


def _line_of_key(source: str, names: list[str]) -> int:
    at = 0
    for name in names:
        found = re.compile(rf"""\b{re.escape(name)}["']?\s*:""").search(source, at)
        at = found.start() if found else at
    return source.count("\n", 0, at) + 1
