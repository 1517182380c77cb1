"""`equals`: the output is an accepted answer, white space around it aside."""

from __future__ import annotations

from promptsearch.config.evals import EvalConfig
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.evals.interface import Grade


class Equals:
    def __init__(self, config: EvalConfig) -> None:
        self._value = config.value

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        accepted = case.expected if self._value is None else (as_text(self._value),)
        if not accepted:
            raise InputError(f"{case.place}: `equals` needs an expected answer. Fill it in.")
        if output.strip() in (answer.strip() for answer in accepted):
            return Grade(1.0, "correct")
        return Grade(0.0, f'the expected answer is "{accepted[0]}"')
