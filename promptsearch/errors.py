"""Failures that a user can act on. Each carries its exit code and is shown without a traceback."""

import difflib
from collections.abc import Iterable


class PromptsearchError(Exception):
    """The base of every failure that is shown as a message."""

    exit_code = 2

    def __init__(self, message: str, quote: str = "") -> None:
        """`quote` is what a server, a judge or a user's code said. It may repeat a case."""
        super().__init__(f"{message}\n  It said: {quote}" if quote else message)
        self.public = message
        """What may be shown while the holdout is open."""

    def drop_quote(self) -> None:
        """Leaves only the public message. The class, the exit code and all other fields stay."""
        self.args = (self.public,)


class CheckFailed(PromptsearchError):
    """A check ran and found a fault."""

    exit_code = 1


class InputError(PromptsearchError):
    """Bad config or input, or a refusal. The message names the place and the cure."""


class ServiceError(PromptsearchError):
    """A provider, git remote or forge failed. It says nothing about the prompt."""

    exit_code = 3


class Defunct(ServiceError):
    """A model that its server does not have, or an application that always crashes. Waiting will not cure it."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest valid name, or else all of them."""
    names = sorted(choices)
    if nearest := difflib.get_close_matches(word.casefold(), names, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Use one of: {', '.join(names)}."
