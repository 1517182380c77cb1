"""How the API's outputs are scored: by a metric, a scorer, a judge, or equality."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from promptsearch.errors import InputError
from promptsearch.scoring.evals.interface import Eval
from promptsearch.scoring.evals.python import PythonEval

Metric = Callable[[str, Any], Any]
"""Gets the output and the expected answer as it was given, and returns a score from 0 to 1."""
CustomScorer = Callable[[str, dict[str, Any]], Any]
"""Gets the output and the whole case, and returns a score or (score, reason)."""

DEFAULT_CRITERIA = (
    "The output answers the input correctly, and agrees with the expected answer if there is one."
)


@dataclass(frozen=True)
class Grading:
    config: dict[str, str]
    """The target's one eval."""
    functions: dict[str, Eval] = field(default_factory=dict)
    """What takes its place, by label."""
    criteria: str | None = None

    @classmethod
    def choose(
        cls,
        criteria: str | None,
        metric: Metric | None,
        scorer: CustomScorer | None,
        *,
        has_judge: bool,
        is_set: bool,
    ) -> Grading:
        if metric is not None and scorer is not None:
            raise InputError("Give `metric` or `scorer`, not both.")
        if metric is not None:
            return cls._of_function("metric", metric, lambda output, row: metric(output, row["expected"]))
        if scorer is not None:
            return cls._of_function("scorer", scorer, scorer)
        if not isinstance(criteria, str | None):
            raise InputError('criteria: give plain words, such as "concise, faithful".')
        if criteria or has_judge:
            # As a column of each case, criteria stay plain text whatever braces they hold.
            return cls({"type": "llm-rubric", "value": "{{criteria}}"}, criteria=criteria or DEFAULT_CRITERIA)
        return cls({"type": "label-set" if is_set else "equals"})

    @classmethod
    def _of_function(cls, name: str, given: object, function: CustomScorer) -> Grading:
        if not callable(given):
            raise InputError(f"{name}: give a function of two arguments that returns a score from 0 to 1.")
        return cls({"type": "equals", "name": name}, {name: PythonEval(function, f"`{name}`")})
