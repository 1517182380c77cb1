"""A user's regular expressions, which must not be able to hang a run."""

import regex

from promptsearch import limits
from promptsearch.errors import InputError


def valid(pattern: str) -> str:
    """Returns `pattern` if it compiles, and raises ValueError for pydantic if not."""
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(
            f"not a valid regular expression ({error}). Escape special characters with \\"
        ) from None
    return pattern


def find(pattern: str, text: str) -> str | None:
    """The first match in `text`, or None. A pattern that runs too long is an InputError."""
    try:
        found = regex.search(pattern, text, timeout=limits.REGEX_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The pattern `{pattern}` ran for over {limits.REGEX_SECONDS:g} s. Remove its nested repetition."
        ) from None
    return found[0] if found else None
