"""Stops a run whose winner was measured on longer replies than the project's own call allows."""

import re

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.proof.choice import choose_among
from promptsearch.run.changed_cases import outputs_of
from promptsearch.runs.folder import RunFolder
from promptsearch.scoring.validation import Finalists
from promptsearch.target import Target

_TOKEN = re.compile(r"\d{1,3}|[\u3040-\u9fff]{1,2}|[^\W\d]+|[^\w\s]+")
"""Counts low: a tokenizer seldom joins any two of these."""


def check_replies_fit(finalists: Finalists, target: Target, folder: RunFolder) -> None:
    """Raises InputError when the code's `max_tokens` would cut off the winner's replies on validation."""
    uses, model = target.uses, target.migrate_to or target.models.task
    if not (uses and model and (request := uses.roomiest) and (limit := request.max_tokens)):
        return
    if model.max_tokens and model.max_tokens <= limit:
        return
    choice = choose_among(finalists, target)
    if not choice.chosen:
        return
    replies = outputs_of(choice.winner, target, folder)
    cut = sum(len(_TOKEN.findall(each)) > limit for each in replies)
    if is_enough_for_a_gain(cut, len(replies)):
        raise InputError(
            f"{request.place}: the call allows {limit} tokens, which would cut off {cut} of the candidate's "
            f"{len(replies)} replies on validation. The holdout stays closed. Add `max_tokens: {limit}` to "
            f"models.{'migrate_to' if target.migrate_to else 'task'}, or raise the limit in the code."
        )
