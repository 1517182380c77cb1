"""Reads the cells that have a meaning of their own: answers, splits, flags, and structures held as text.

No message here quotes a cell, since it may be holdout text.
"""

import ast
import json
import warnings
from contextlib import suppress
from typing import Any

from promptsearch.config.evalset import Lists
from promptsearch.errors import InputError
from promptsearch.evalset.case import Split
from promptsearch.evalset.names import SPLIT_NAMES, plain
from promptsearch.evalset.readers.interface import within_nesting
from promptsearch.prompt.prompt import as_text

YES = ("true", "yes", "y", "x", "1", "1.0")
NO = ("false", "no", "n", "0", "0.0")


def is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_word(value: object) -> str | None:
    """A cell as trimmed text, or None when it is empty."""
    return None if is_empty(value) else as_text(value).strip()


def as_structure(value: Any) -> Any:
    """The list or object that a cell spells out, in JSON or as pandas writes it. Any other value is kept."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    for parse in (json.loads, _python_literal):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if within_nesting(parsed := parse(value.strip())):
                return parsed
    return value


def _python_literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # a warning about an escape would quote the cell
        return json.loads(json.dumps(ast.literal_eval(text)))


def is_flat_list(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def as_answers(value: Any, lists: Lists | None = None) -> list[str]:
    """The accepted answers: one for each item of a list, unless it is a set. A structure is one, in JSON."""
    if lists and is_flat_list(spelt_out := as_structure(value)):
        value = spelt_out
    items = value if is_flat_list(value) and lists != "set" else [value]
    return [word for word in map(as_word, items) if word]


def as_split(value: object, place: str) -> Split | None:
    if (word := as_word(value)) is None:
        return None
    if plain(word) not in SPLIT_NAMES:
        raise InputError(f"{place}: unknown split. Use one of: {', '.join(SPLIT_NAMES)}.")
    return SPLIT_NAMES[plain(word)]


def as_flag(value: object, place: str) -> bool:
    word = (as_word(value) or "no").casefold()
    if word not in (*YES, *NO):
        raise InputError(
            f"{place}: `must_not_regress` is neither true nor false. Write one, or leave it empty."
        )
    return word in YES
