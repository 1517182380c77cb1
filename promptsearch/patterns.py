"""A user's regular expressions, which must not be able to hang a run."""

from __future__ import annotations

import regex

from promptsearch import limits
from promptsearch.errors import InputError


def valid(pattern: str) -> str:
    """A pydantic validator."""
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(
            f"not a valid regular expression ({error}). Escape special characters with \\"
        ) from None
    return pattern


def find(pattern: str, text: str) -> str | None:
    try:
        found = regex.search(pattern, text, timeout=limits.REGEX_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The pattern `{pattern}` ran for over {limits.REGEX_SECONDS:g} s. Remove its nested repetition."
        ) from None
    return found[0] if found else None
