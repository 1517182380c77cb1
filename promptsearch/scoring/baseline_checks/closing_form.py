"""Stops a run that holds every reply of a conversation to a form which the baseline gives only its last."""

from collections import Counter
from collections.abc import Sequence

from promptsearch.errors import InputError
from promptsearch.scoring.evals.every_reply import ONLY_THE_LAST
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target

MOST_CLOSING_ONLY = 0.8
"""Of the conversations whose last reply has the form. A baseline that only slips now and then has fewer."""


def check_form_is_for_every_reply(results: Sequence[ScoredCase], target: Target) -> None:
    """Raises InputError when the form may be meant for a closing reply, such as an order in JSON."""
    grades = [pair for each in results if len(each.output.replies) > 1 for pair in each.grades.items()]
    passed = Counter(label for label, grade in grades if grade.score == 1)
    for label, count in Counter(label for label, grade in grades if ONLY_THE_LAST in grade.reason).items():
        if count > max(1, MOST_CLOSING_ONLY * (count + passed[label])):
            raise InputError(
                f"{target.project.config_path}: targets.{target.name}.evals: in {count} of the baseline's "
                f"conversations only the last reply passes `{label}`. If the form is meant for that reply alone, set "
                "`replies: last` on the eval. If it is meant for every reply, set `replies: each`."
            )
