"""Applies a target's evals to an output."""

from __future__ import annotations

import math

from promptsearch.evalset.case import Case
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.equals import Equals
from promptsearch.scoring.evals.interface import Grade
from promptsearch.scoring.task import Output
from promptsearch.target import Target


class Grader:
    def __init__(self, target: Target) -> None:
        self._evals = [(config, Equals(config)) for config in target.settings.evals]

    async def grade(self, output: Output, case: Case, tab: Tab) -> tuple[float, dict[str, Grade]]:
        """The case's score, and each eval's grade."""
        graded = [(config, await each.grade(output.text, case, tab)) for config, each in self._evals]
        weight = math.fsum(config.weight for config, _ in graded)
        score = math.fsum(config.weight * grade.score for config, grade in graded) / weight
        return score, {config.label: grade for config, grade in graded}
