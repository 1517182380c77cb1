"""Finds the columns that a rubric names."""

import re

from promptsearch.config.evals import TEMPLATE_TAG
from promptsearch.evalset.case import Case
from promptsearch.evalset.names import plain

_NAME = re.compile(r"`([^`\n]+)`|\b([A-Za-z0-9]+(?:_[A-Za-z0-9]+)+|[a-z]+(?:[A-Z][a-z0-9]+)+)\b")
"""What can only be a name. A plain word such as "response" may as well mean the output."""


def columns_named(criteria: str, case: Case) -> set[str]:
    """The case's columns that the unfilled `criteria` write in backticks, or as an identifier such as `agent_reply`."""
    named = {plain(quoted or bare) for quoted, bare in _NAME.findall(criteria)}
    return {column for column in case.row if plain(column) in named} if named else set()


def names_in_tags(criteria: str) -> set[str]:
    """The plain spelling of each word in the template's tags."""
    return set(map(plain, re.findall(r"\w+", " ".join(TEMPLATE_TAG.findall(criteria)))))
