"""A user's regular expressions, which must not be able to hang a run."""

import contextlib
from collections.abc import Iterator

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
    with _in_time(pattern):
        found = regex.search(pattern, text, timeout=limits.REGEX_SECONDS)
    return found[0] if found else None


def last_match(pattern: str, text: str) -> regex.Match[str] | None:
    """The last match that holds any text, under the same limit."""
    with _in_time(pattern):
        found = [each for each in regex.finditer(pattern, text, timeout=limits.REGEX_SECONDS) if each[0]]
    return found[-1] if found else None


@contextlib.contextmanager
def _in_time(pattern: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise InputError(
            f"The pattern `{pattern}` ran for over {limits.REGEX_SECONDS:g} s. Remove its nested repetition."
        ) from None
