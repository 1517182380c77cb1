"""Finds the keys of a prompt file whose text no model would be sent."""

import re
from collections.abc import Collection
from typing import Any

from promptsearch.prompt.header import header_of, is_descriptive, stated_beside
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.settings import setting_keys

# The names that APIs give to a part of a request. Under one of these, even a word is meant for the model.
_REQUEST_PART = re.compile(
    r"(?:system|developer)(?:[_-]?(?:prompt|message|instructions?))?|instructions?|preamble|functions",
    re.IGNORECASE,
)
_FOR_PEOPLE = re.compile(
    r"[_$#/].*|x-.*|purpose|usage|use_?case|about|docs?|meta|tests|cases|evals", re.IGNORECASE
)


def unsent_key(prompt: Prompt) -> str | None:
    """The first key with text for the model that is neither a message nor a setting."""
    # Editors and site generators fill front matter with prose of their own, so there the name must tell too.
    is_request, settings = "messages" in header_of(prompt), setting_keys(prompt)
    for key, value in stated_beside(prompt).items():
        if _REQUEST_PART.fullmatch(str(key)):
            if value and (is_request or _holds_text(value, ())):
                return key
        elif is_request and key not in settings and _holds_text({key: value}, prompt.variables):
            return str(key)
    return None


def _holds_text(value: Any, variables: Collection[str]) -> bool:
    """Whether there is a sentence in it, other than about the prompt or one of its variables."""
    if isinstance(value, dict):
        value = [
            each
            for key, each in value.items()
            if not (key in variables or is_descriptive(str(key)) or _FOR_PEOPLE.fullmatch(str(key)))
        ]
    if isinstance(value, list):
        return any(_holds_text(each, variables) for each in value)
    return isinstance(value, str) and is_sentence(value)
