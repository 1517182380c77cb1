"""What the evals that compare share: they take their own `value`, or else the case's expected answers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from promptsearch.config.evals import PLACEHOLDER, EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.evals.interface import Grade, Unfit
from promptsearch.scoring.evals.labels import Labels


class AnswerEval:
    """An eval that needs accepted answers for each case."""

    def __init__(self, config: EvalConfig, labels: Labels) -> None:
        self.config = config
        self.labels = labels

    def check(self, case: Case) -> None:
        wanted(self.config, case)


class Comparison(AnswerEval, ABC):
    """Compares the output with each accepted answer in turn. The best match counts."""

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        grades = (self.compare(output.strip(), answer.strip()) for answer in wanted(self.config, case))
        return max(grades, key=lambda grade: grade.score)

    @abstractmethod
    def compare(self, output: str, answer: str) -> Grade: ...


def wanted(config: EvalConfig, case: Case) -> tuple[str, ...]:
    """The texts that an output is compared with. Raises Unfit when the case gives none."""
    value = config.value
    if value is None:
        if not case.expected:
            raise Unfit("needs an expected answer. Fill it in, or give the case checks of its own.")
        return case.expected
    takes_several = config.kind.endswith(("-any", "-all"))
    if isinstance(value, str) and (whole := PLACEHOLDER.fullmatch(value)):
        cell = _cell(case, whole[1])
        items = cell if takes_several and isinstance(cell, list) else [cell]
        texts = [as_text(item) for item in items]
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
