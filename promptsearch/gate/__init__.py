"""`promptsearch eval`: the CI gate. It holds a variant to its `threshold`, and a change to the variant before it."""

from dataclasses import replace

from promptsearch.config.project import Project, open_project
from promptsearch.errors import PromptsearchError
from promptsearch.gate.measure import measure
from promptsearch.gate.outcome import Outcome
from promptsearch.gate.subject import EvalOptions, subject_of, targets_to_score
from promptsearch.models.access import MissingKey
from promptsearch.target import load_target

__all__ = ["EvalOptions", "Outcome", "evaluate"]


def evaluate(options: EvalOptions) -> list[Outcome]:
    """Scores every target's variants. One target's failure does not stop the next."""
    project = open_project(options.config)
    outcomes = []
    for name in targets_to_score(project, options):
        blank = Outcome(target=name, split=options.split, status="skipped")
        try:
            outcomes += _evaluate_target(project, blank, options)
        except MissingKey as missing:
            outcomes.append(replace(blank, status="not run", reason=str(missing)))
        except PromptsearchError as error:
            outcomes.append(replace(blank, status="error", reason=str(error), error_code=error.exit_code))
    return outcomes


def _evaluate_target(project: Project, blank: Outcome, options: EvalOptions) -> list[Outcome]:
    if not project.config.targets[blank.target].enabled:
        return [replace(blank, reason="it has `enabled: false`")]
    subject = subject_of(load_target(project, blank.target), options)
    if not subject.sides:
        return [replace(blank, reason=f"it is the same as in {options.base}")]
    return measure(subject, options)
