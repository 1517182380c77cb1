"""A function of the project as a value, and what is known of values that hold functions once those are followed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from promptsearch.prompt.uses.outline import Node
from promptsearch.prompt.uses.values import Reply, has_prompt, leaves, members


@dataclass(eq=False, repr=False)
class Function:
    """Its code, the variables around it, and what following it has shown."""

    node: Node
    path: str
    scope: dict[str, Any]
    result: Any = None
    """What it returns when nothing is known of its arguments. None until it is followed."""
    uses_prompt: bool = False


def carries(value: Any) -> bool:
    """Whether code that has this value can get at the prompt, or at a reply to it."""
    return any(
        each.uses_prompt or any(map(_holds_prompt_or_reply, leaves(each.result)))
        if isinstance(each, Function)
        else _holds_prompt_or_reply(each)
        for each in leaves(value)
    )


def answering(scope: Any) -> Iterator[str]:
    """The names of the functions and methods that return a reply."""
    for name, each in members(scope).items():
        if isinstance(each, Function) and any(isinstance(part, Reply) for part in leaves(each.result)):
            yield name
        yield from answering(each)


def is_plain_class(value: Any) -> bool:
    """Whether it has no method, such as a validator, that could change what it is given."""
    return isinstance(value, dict) and not any(isinstance(each, Function) for each in leaves(value))


def _holds_prompt_or_reply(value: Any) -> bool:
    return isinstance(value, Reply) or has_prompt(value)
