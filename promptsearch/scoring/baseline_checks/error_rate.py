"""Stops a run whose Python eval returns an error rate. A search would make the errors as many as it can."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import StatisticsError, correlation

from rapidfuzz import fuzz

from promptsearch.config.evals import EvalConfig
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.files import read_text
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target

_NAME = re.compile(r"(?i)(?:\b|_)(?:(?:error|hallucination|failure)[_ -]rate|wer|cer|mae|mse|loss|distance)$")
_TURNED_ROUND = re.compile(
    r"(?i)(?:\b|_)(?:no|low|inverse|inverted|minus)[_ ]|\b(?:higher|1) is (?:better|best)"
)
_LOWER_IS_BETTER = re.compile(r"(?i)\b(?:lower|smaller|less|0) (?:\w+ )?(?:is|are|=) (?:better|best|perfect)")


def check_higher_is_better(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError for an eval that calls itself an error rate, unless its scores show that it is none."""
    for config in target.settings.evals:
        if config.kind != "python" or not config.is_goal:
            continue
        name, docstring = config.function.rpartition(":")[2], _docstring(config, target)
        graded = {case: first for case, (first, *_) in results.items() if config.label in first.grades}
        # One that only passes or fails may be named for what it holds to a limit.
        is_a_rate = any(0 < each.grades[config.label].score < 1 for each in graded.values())
        is_named = (is_a_rate or config.threshold) and any(map(_NAME.search, (name, config.label)))
        if not (is_named or _LOWER_IS_BETTER.search(docstring)) or _TURNED_ROUND.search(
            f"{name} {docstring}"
        ):
            continue
        if not _rises_towards_the_answer(graded, config.label):
            raise InputError(
                f"{target.project.config_path}: targets.{target.name}.evals: by its name or docstring, lower is "
                f"better for {config.function}, and a search raises every score. Make its type `not-python`. If "
                'it does give a good reply 1, write "Higher is better" in its docstring.'
            )


def _docstring(config: EvalConfig, target: Target) -> str:
    file, _, name = config.function.rpartition(":")
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(read_text(target.project.tree, target.project.path(file))).body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
                return ast.get_docstring(node) or ""
    return ""


def _rises_towards_the_answer(graded: Mapping[Case, ScoredCase], label: str) -> bool:
    """Whether replies score more as they are more like the expected answer."""
    answered = [(case.answer, result) for case, result in graded.items() if case.answer]
    likeness = [fuzz.ratio(answer, result.output.text) for answer, result in answered]
    try:
        return correlation(likeness, [result.grades[label].score for _, result in answered]) > 0
    except StatisticsError:
        return False
