"""The evals that compare an output with each accepted answer in turn."""

from __future__ import annotations

from abc import ABC, abstractmethod

from promptsearch.config.evals import EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.interface import Grade
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.evals.wanted import wanted


class Comparison(ABC):
    def __init__(self, config: EvalConfig, labels: Labels) -> None:
        self.config = config
        self.labels = labels

    def check(self, case: Case) -> None:
        wanted(self.config, case)

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        """The best match counts."""
        grades = (self.compare(output.strip(), answer.strip()) for answer in wanted(self.config, case))
        return max(grades, key=lambda grade: grade.score)

    @abstractmethod
    def compare(self, output: str, answer: str) -> Grade: ...
