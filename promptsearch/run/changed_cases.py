"""Picks the validation cases that a pull request shows, with both outputs."""

from collections.abc import Sequence

from promptsearch.proof.choice import Choice
from promptsearch.records.manifest import ChangedCase
from promptsearch.records.record import rounded
from promptsearch.runs.folder import RunFolder
from promptsearch.scoring.validation import Validated
from promptsearch.search.trial import KEY_LENGTH
from promptsearch.target import Target
from promptsearch.terminal import shorten

SHOWN = 3
"""Of each kind: enough to see a pattern, and the report has the rest."""
CHARACTERS = 300
"""Of each text, so that six cases fit on a screen."""


def changed_cases(
    choice: Choice, before: Sequence[str], after: Sequence[str], target: Target
) -> tuple[ChangedCase, ...]:
    """The cases that the winner fixed most, then those that it broke most."""
    if not target.project.config.pull_request.show_cases:
        return ()
    changed = [
        ChangedCase(
            gain=rounded(gain),
            input=shorten(target.prompt.question(case.variables), CHARACTERS),
            expected=shorten(" or ".join(case.expected), CHARACTERS),
            baseline=shorten(old, CHARACTERS),
            proposed=shorten(new, CHARACTERS),
        )
        for case, gain, old, new in zip(target.evalset.validation, choice.gains, before, after, strict=False)
        if gain and old != new
    ]
    changed.sort(key=lambda each: -abs(each.gain))
    fixed, broken = [each for each in changed if each.gain > 0], [each for each in changed if each.gain < 0]
    return (*fixed[:SHOWN], *broken[:SHOWN])


def outputs_of(validated: Validated, target: Target, folder: RunFolder) -> list[str]:
    """Its first output on each validation case. A seed's are in the run's trials, wherever it searched."""
    if validated.outputs:
        return list(validated.outputs)
    for trial in folder.trials():
        if trial.validation is not None and trial.digest == validated.variant.digest:
            by_key = {result.case: result.output for result in trial.results}
            return [by_key[case.key[:KEY_LENGTH]] for case in target.evalset.validation]
    return []
