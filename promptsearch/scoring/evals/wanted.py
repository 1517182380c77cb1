"""What an eval compares an output with: its own `value`, or else the case's expected answers."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from promptsearch.config.evals import PLACEHOLDER, EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.evals.interface import Unfit


def wanted(config: EvalConfig, case: Case) -> tuple[str, ...]:
    value = config.value
    if value is None:
        if not case.expected:
            raise Unfit("needs an expected answer. Fill it in, or give the case checks of its own.")
        return case.expected
    takes_several = config.kind.endswith(("-any", "-all"))
    if isinstance(value, str) and (whole := PLACEHOLDER.fullmatch(value)):
        cell = _cell(case, whole[1])
        texts = [as_text(each) for each in (cell if takes_several and isinstance(cell, list) else [cell])]
    else:
        if takes_several and isinstance(value, str):
            value = [part.strip() for part in value.split(",") if part.strip()]
        items = value if isinstance(value, list) and config.kind != "equals" else [value]
        texts = [fill(as_text(item), case, re.escape if config.kind == "regex" else str) for item in items]
    if not (texts and all(texts)) and config.kind != "equals":
        raise Unfit("has an empty value here, which checks nothing. Fill in the column that it names.")
    return tuple(texts)


def fill(text: str, case: Case, escape: Callable[[str], str] = str) -> str:
    """Puts each column in place of its `{{name}}`, once: what a case holds is never read as a template."""
    return PLACEHOLDER.sub(lambda found: escape(as_text(_cell(case, found[1]))), text)


def _cell(case: Case, name: str) -> Any:
    for cells in (case.variables, case.row):
        if cells.get(name) is not None:
            return cells[name]
    if name == "expected" and case.expected:
        return case.expected[0]
    raise Unfit(f"uses `{{{{{name}}}}}`, and the case has no such column. Add it.")
