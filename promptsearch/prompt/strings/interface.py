"""What a kind of file must do to hold a prompt."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, TypeVar

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError, suggest

Node = TypeVar("Node")


class Held(NamedTuple):
    """A prompt as it was taken out of its file."""

    text: str
    syntax: Syntax | None = None
    """The syntax that the code itself fills it in with, as an f-string does."""
    suffix: str = ".txt"
    """The format of `text`."""


class StringHolder(Protocol):
    def read(self, source: str, key: str, path: str) -> Held:
        """The prompt at the dotted `key`."""

    def replace(self, source: str, key: str, path: str, value: str) -> str:
        """`source` with `value` as the prompt at `key`, and the rest untouched."""


def only_member(name: str, members: Iterable[tuple[str, Node, int]], path: str, line: int) -> Node:
    """The one value that source code gives `name`. Each of `members` is a name, its value and its line."""
    members = list(members)
    found = [(value, at) for each, value, at in members if each == name]
    if not found:
        names = {each for each, _, _ in members}
        cure = suggest(name, names) if names else "Name the variable that the text is assigned to."
        raise InputError(f"{path}:{line}: `{name}` is not assigned here. {cure}")
    if len(found) > 1:
        raise InputError(
            f"{path}:{found[1][1]}: `{name}` is set again, after line {found[0][1]}. "
            "Give the prompt a name that is assigned once."
        )
    return found[0][0]
