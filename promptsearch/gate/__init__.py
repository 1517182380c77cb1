"""`promptsearch eval`: scores prompts against their target's `threshold`. It is the CI gate for any prompt."""

import asyncio
from dataclasses import replace

from promptsearch.config.project import Project, open_project
from promptsearch.errors import PromptsearchError
from promptsearch.gate.measure import check_before_calls, measure
from promptsearch.gate.outcome import Outcome
from promptsearch.gate.prompts import EvalOptions, prompts_to_score, targets_to_score
from promptsearch.models.access import MissingKey
from promptsearch.runtime import Runtime, scoring_models
from promptsearch.target import load_target

__all__ = ["EvalOptions", "Outcome", "evaluate"]


def evaluate(options: EvalOptions) -> list[Outcome]:
    """Scores every target's prompts. One target's failure does not stop the next."""
    project = open_project(options.config)
    outcomes = []
    for name in targets_to_score(project, options):
        blank = Outcome(target=name, split=options.split, status="skipped")
        try:
            outcomes += _evaluate_target(project, blank, options)
        except PromptsearchError as error:
            outcomes.append(replace(blank, status="error", reason=str(error), error_code=error.exit_code))
    return outcomes


def _evaluate_target(project: Project, blank: Outcome, options: EvalOptions) -> list[Outcome]:
    if not project.config.targets[blank.target].enabled:
        return [replace(blank, reason="it has `enabled: false`")]
    target = load_target(project, blank.target)
    if not (prompts := prompts_to_score(target, options)):
        return [replace(blank, reason=f"its prompt is the same as in {options.base}")]

    models = scoring_models(target)
    check_before_calls(target, prompts, models, options.split)
    try:
        runtime = Runtime(target, models)
    except MissingKey as missing:
        return [replace(blank, status="not run", reason=str(missing))]
    return asyncio.run(measure(runtime, prompts, options))
