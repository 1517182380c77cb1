"""Stops a search whose baseline loses its points to a limit on the length of requests or replies."""

from collections.abc import Sequence

from promptsearch.errors import InputError
from promptsearch.models.symptoms import TRUNCATED
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target

MOST_TRUNCATED = 0.02
"""So few could hardly make a gain that the holdout can see."""


def check_requests_are_whole(results: Sequence[ScoredCase]) -> None:
    """Raises InputError when the server dropped a part of too many requests."""
    truncated = sum(each.output.note == TRUNCATED for each in results)
    if truncated > max(1, MOST_TRUNCATED * len(results)):
        raise InputError(
            f"The server truncated {truncated} of the baseline's {len(results)} requests on validation. A search "
            "would reward any shorter prompt, better or not. Raise the model's context window (in Ollama, "
            "OLLAMA_CONTEXT_LENGTH), or shorten the longest cases."
        )


def check_replies_are_whole(results: Sequence[ScoredCase], target: Target) -> None:
    """Raises InputError when more replies are cut off or empty than the target allows."""
    cut = [each for each in results if each.output.finish == "length" and not each.output.is_empty]
    # A one-token classifier is always cut off, and its answers are none the worse for it.
    if 2 * sum(each.score == 1 for each in cut) >= len(cut):
        cut = []
    empty = [each for each in results if each.output.finish in ("stop", "length") and each.output.is_empty]
    if len(cut) + len(empty) <= target.settings.max_cut_off * len(results):
        return
    counts = {"cut off at max_tokens": len(cut), "empty": len(empty)}
    found = " and ".join(f"{count} were {how}" for how, count in counts.items() if count)
    role = "migrate_to" if target.migrate_to else "task"
    cure = f"Raise models.{role}.max_tokens, or lower a reasoning model's effort under `options`"
    if target.settings.application:
        cure = "Raise the limit on the length of replies in the application"
    raise InputError(
        f"Of the baseline's {len(results)} replies on validation, {found}. A search would reward any prompt "
        f"that gets shorter replies, better or not. {cure}. If production has this very limit, set "
        "`max_cut_off: 1` on the target."
    )
