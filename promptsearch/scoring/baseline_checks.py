"""Stops a search whose baseline loses its points to something other than its wording."""

from collections.abc import Mapping, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.models.symptoms import TRUNCATED
from promptsearch.scoring.asked_format import check_format_is_graded
from promptsearch.scoring.changed_answers import check_answers_are_unchanged
from promptsearch.scoring.nothing_to_lose import check_baseline_can_lose
from promptsearch.scoring.one_answer import check_answers_vary
from promptsearch.scoring.other_conventions import check_conventions_agree
from promptsearch.scoring.other_labels import check_labels_agree
from promptsearch.scoring.pairs import pairs_in
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.unfilled_blank import check_blanks_are_filled
from promptsearch.scoring.ungiven_text import check_answers_are_given
from promptsearch.target import Target

MOST_TRUNCATED = 0.02
"""So few could hardly make a gain that the holdout can see."""


def check_baseline(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError when the baseline's replies on validation show that a gain would mean nothing."""
    replies = [reply for repeats in results.values() for reply in repeats]
    if "blanks" not in target.settings.intended:
        check_blanks_are_filled(results, target)
    if "one_answer" not in target.settings.intended:
        check_answers_vary(results, target)
    if "answer_form" not in target.settings.intended:
        pairs = list(pairs_in(results, target))
        check_labels_agree(pairs, target)
        check_format_is_graded(pairs, target)
        check_answers_are_unchanged(pairs, target)
        check_conventions_agree(pairs, target)
        check_answers_are_given(pairs, target)
    _check_requests_are_whole(replies)
    _check_replies_are_whole(replies, target)
    if not target.migrate_to:  # There these are the new model's replies, which the search may yet improve.
        check_baseline_can_lose(results, target)


def _check_requests_are_whole(results: Sequence[ScoredCase]) -> None:
    truncated = sum(each.output.note == TRUNCATED for each in results)
    if truncated > max(1, MOST_TRUNCATED * len(results)):
        raise InputError(
            f"The server truncated {truncated} of the baseline's {len(results)} requests on validation. A search "
            "would reward any shorter prompt, better or not. Raise the model's context window (in Ollama, "
            "OLLAMA_CONTEXT_LENGTH), or shorten the longest cases."
        )


def _check_replies_are_whole(results: Sequence[ScoredCase], target: Target) -> None:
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
