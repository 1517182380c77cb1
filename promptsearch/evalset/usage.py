"""Gives a cell of text the type that the template uses it as: a table has no lists, objects or booleans."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from promptsearch.evalset.cells import NO, YES, as_structure
from promptsearch.evalset.commas import comma_separated
from promptsearch.prompt.prompt import Prompt

Conversion = Callable[[str], Any]

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
# Each pattern is searched for in one tag, of Jinja, Handlebars or Mustache. NAME is the variable.
_LOOPED = (
    r"\bfor\b.+\bin\s+NAME(?!\s*(?:[.\[]|\|\s*(?:from_?json|load|split)))|#each\s+NAME|NAME\s*\|\s*join\b"
)
_OPENED = r"NAME(?:\.\w+\b(?!\()|\[['\"]|\.(?:items|keys|values|get)\()|#with\s+NAME"
_EQUATED = r"NAME\s*(?:[=!]=|is(?:\s+not)?(?:\s+sameas)?)\s*(?:[Tt]rue|[Ff]alse)\b"
_TESTED = (
    r"\b(?:if|elif|unless|and|or|not)[\s(]+NAME[\s)]*(?:[-~+]?[%}]\}|(?:and|or|else)\b)|\{\{~?\s*[#^]\s*NAME"
)
_PRINTED = r"^\{\{+[-~]?\s*NAME"


class _Items(list[Any]):
    """A list that prints as it was typed."""

    def __init__(self, items: list[Any], typed: str) -> None:
        super().__init__(items)
        self._typed = typed

    def __str__(self) -> str:
        return self._typed


class _False(str):
    """Text such as `FALSE`, which prints as it was typed and fails a test."""

    def __bool__(self) -> bool:
        return False


def conversions(prompt: Prompt) -> dict[str, Conversion]:
    """How to read the text of each variable that the prompt does more with than print."""
    return conversions_in(prompt.content, prompt.variables)


def conversions_in(template: str, names: Iterable[str]) -> dict[str, Conversion]:
    """The same for the variables `names` of any template."""
    tags = _TAG.findall(template)
    found = {name: _conversion(name, tags) for name in names}
    return {name: conversion for name, conversion in found.items() if conversion}


def _conversion(name: str, tags: list[str]) -> Conversion | None:
    def is_used(pattern: str) -> bool:
        pattern = pattern.replace("NAME", rf"(?<![\w.]){re.escape(name)}\b")
        return any(re.search(pattern, tag, re.DOTALL) for tag in tags)

    # A Mustache section is a loop when it shows its item, and else a test.
    shows_item = rf"\{{\{{\s*#\s*{re.escape(name)}\s*\}}\}}(?:\{{\{{[^#/}}]*\}}+)*?\{{\{{+\s*\.\s*\}}"
    if is_used(_LOOPED) or re.search(shows_item, "".join(tags)):
        return _as_items
    if is_used(_OPENED):
        return as_structure
    if is_used(_EQUATED):
        return _as_boolean
    if is_used(_TESTED):
        # In `{% if reply %}They said {{reply}}{% endif %}` the test is for an empty cell, and "no" is a reply.
        false_words = ("false",) if is_used(_PRINTED) else NO
        # Handlebars gets plain data, so there only a real boolean fails a test.
        as_false: Conversion = (lambda _: False) if is_used(r"(?:#|else\s+)(?:if|unless)\s+NAME") else _False
        return partial(_as_tested, false_words=false_words, as_false=as_false)
    return None


def _as_items(text: str) -> Any:
    structure = as_structure(text)
    if isinstance(structure, dict):
        return structure
    if isinstance(structure, list):
        return _Items(structure, text)
    if "\n" in text.strip():
        return _Items([line.strip() for line in text.splitlines() if line.strip()], text)
    return _Items(comma_separated(text), text)


def _as_tested(text: str, false_words: tuple[str, ...], as_false: Conversion) -> Any:
    if text.strip().casefold() in false_words:
        return as_false(text)
    structure = as_structure(text)
    return _Items(structure, text) if isinstance(structure, list) else text


def _as_boolean(text: str) -> bool | str:
    word = text.strip().casefold()
    return word in YES if word in (*YES, *NO) else text
