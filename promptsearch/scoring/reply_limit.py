"""Stops a run that measures longer replies than the project's own call allows."""

import re

from promptsearch.budget.meter import budget_needed
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import Output
from promptsearch.target import Target
from promptsearch.variant import Variant

_TOKEN = re.compile(r"\d{1,3}|[\u3040-\u9fff]{1,2}|[^\W\d]+|[^\w\s]+")
"""Counts low: a tokenizer seldom joins any two of these."""


async def check_replies_fit(variant: Variant, target: Target, scorer: Scorer) -> None:
    """Raises InputError when the code's `max_tokens` would cut off the variant's replies on validation."""
    uses, model = target.uses, target.migrate_to or target.models.task
    if not (uses and model and (request := uses.roomiest) and (limit := request.max_tokens)):
        return
    if model.max_tokens and model.max_tokens <= limit:
        return
    # Unless the seeds ran on other machines, these replies are paid for.
    with budget_needed("the length of the replies was being checked"):
        replies = await scorer.score((variant, case, "search/0") for case in target.evalset.validation)
    cut = sum(_least_tokens(each.output) > limit for each in replies)
    if is_enough_for_a_gain(cut, len(replies)):
        raise InputError(
            f"{request.place}: the call allows {limit} tokens, which would cut off {cut} of the candidate's "
            f"{len(replies)} replies on validation, with any reasoning. The holdout stays closed. Add "
            f"`max_tokens: {limit}` to models.{'migrate_to' if target.migrate_to else 'task'}, or raise the limit "
            "in the code."
        )


def _least_tokens(output: Output) -> int:
    # A server may count the token that ends the reply, without which it is still whole.
    return output.tokens - 1 if output.tokens else len(_TOKEN.findall(output.text))
