"""Finds the labels that the evals grade, where they are not a case's whole expected answer."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from promptsearch import limits
from promptsearch.config.evals import FIELD_MARK, EvalConfig
from promptsearch.evalset.case import ANSWER_CHECKS, LONGEST_LABEL, SET_ITEM, Case
from promptsearch.evalset.marks import bare_answer
from promptsearch.json_text import NotJson, parse
from promptsearch.prompt.calls import calls_in
from promptsearch.prompt.prompt import as_text

_COLUMN = re.compile(r"\{\{\s*(\w+(?:\.\w+)*)\s*\}\}")
TOOL, _NOTHING = f"{FIELD_MARK}tool", "(none)"
BY_FIELD = ("equals", "json-match")
"""The evals that hold each field of a JSON answer against the same field of the reply."""


def with_graded_parts(case: Case, evals: Sequence[EvalConfig], graded_by: Collection[str]) -> Case:
    """The case, with each value that an eval or a check grades by. Code or a rubric reads the columns `graded_by`."""
    found = [part for each in evals for part in _parts(case, each)]
    for check in case.checks:
        if isinstance(check.value, str):
            found.append((f"{FIELD_MARK}{check.type}", check.value[:LONGEST_LABEL]))
    for column in graded_by:
        if (cell := case.row.get(column)) is not None:
            found.append((f"{FIELD_MARK}{column}", as_text(cell)))
    if not found:
        return case
    parts = dict.fromkeys((name, text.strip()) for name, text in found if text.strip())
    return replace(case, parts=tuple(parts)) if parts else case


def fields_in(text: str) -> dict[str, str]:
    """The values of a JSON object as text, by names such as `$.risk`. Any other text has none."""
    return {name: as_text(value) for name, value in values_in(text).items()}


def values_in(text: str) -> dict[str, Any]:
    """The same values with their types."""
    return dict(_fields(_json(text), FIELD_MARK, limits.NESTING)) if text.lstrip().startswith("{") else {}


def graded_answer(case: Case, config: EvalConfig) -> str | None:
    """What an eval wants of a case, if that is one answer."""
    if config.negated or (answer := _wanted(case, config)) is None:
        return None
    return bare_answer(answer, config.extract, case) if config.extract else answer


def tools_in(text: str) -> list[str]:
    return [call.name for call in calls_in(text) or ()] or [_NOTHING]


def items_in(text: str) -> list[str]:
    """The labels in a JSON list or a written one."""
    items = _json(text)
    return (list(map(as_text, items)) if isinstance(items, list) else re.split(r"[,;|\n]", text)) or [
        _NOTHING
    ]


def _parts(case: Case, config: EvalConfig) -> Iterator[tuple[str, str]]:
    """Yields the name and the text of each part. The answer that is graded as a whole has no name."""
    if (answer := graded_answer(case, config)) is None:
        return
    kind = config.kind
    if kind in BY_FIELD and "{" in answer:
        yield from fields_in(answer).items()
    if kind == "tool-call":
        yield from ((TOOL, name) for name in tools_in(answer))
    elif kind == "label-set":
        yield from ((SET_ITEM, item) for item in items_in(answer))
    elif kind != "json-match" and answer != case.answer:
        yield "", answer


def _wanted(case: Case, config: EvalConfig) -> str | None:
    """What the eval compares with: the expected answer, or the column that its value names."""
    if config.needs_expected:
        return case.answer
    if config.kind not in (*ANSWER_CHECKS, "json-match", "numeric", "label-set"):
        return None
    if not (column := _COLUMN.fullmatch(str(config.value))):
        return None
    cell: Any = {**case.row, **case.variables}
    for name in [column[1]] if column[1] in cell else column[1].split("."):
        cell = cell.get(name) if isinstance(cell, dict) else None
    return None if cell is None else as_text(cell)


def _json(text: str) -> Any:
    """An answer that is no JSON has no parts. The eval that needs one says so."""
    try:
        return parse(text)
    except NotJson:
        return None


def _fields(data: Any, above: str, levels: int) -> Iterator[tuple[str, Any]]:
    if not (isinstance(data, dict) and levels):
        return
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{above}{key}.", levels - 1)
        elif value is not None:
            yield f"{above}{key}", value
