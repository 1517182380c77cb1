"""Stops a run when the baseline's results show that the measurement is not what the user meant.

A search would then find a gain, and the holdout confirm it, though the prompt is no better. Each check raises
InputError with the cause and a cure. `check_baseline` runs these, in order, and makes no call:

- `unfilled_blank`: the prompt is sent with a blank that the user's code would fill.
- `graded_prompt`: an application returns its prompt with the reply, and the evals grade both.
- `error_rate`: a Python eval gives a worse reply a higher score.
- `one_answer`: all cases expect the same answer.
- `only_failures`: the cases were picked because the baseline fails them.
- `several_labels`: the prompt asks for every label that applies, and the evals accept one.
- `answer_form`: the baseline obeys its prompt, and the evalset has the answers in another form.
- `handled_form`: the baseline fails by a form of reply that the project's own code copes with.
- `closing_form`: every reply of a conversation is held to a form that may be meant for the last.
- `length_limits`: requests are truncated, or replies cut off.
- `nothing_to_lose`: the baseline scores so little that anything is "no worse".

Three make calls, so they are run apart:

- `blind_judge`: a judge lacks what its rubric refers to.
- `token_limit`: replies fail only because they are cut off.
- `turn_limit`: conversations fail only because they are ended early.
"""

from collections.abc import Mapping, Sequence

from promptsearch.evalset.case import Case
from promptsearch.scoring.baseline_checks.answer_form import check_answer_form
from promptsearch.scoring.baseline_checks.closing_form import check_form_is_for_every_reply
from promptsearch.scoring.baseline_checks.error_rate import check_higher_is_better
from promptsearch.scoring.baseline_checks.graded_prompt import check_prompt_is_not_graded
from promptsearch.scoring.baseline_checks.handled_form import check_form_is_not_handled
from promptsearch.scoring.baseline_checks.length_limits import (
    check_replies_are_whole,
    check_requests_are_whole,
)
from promptsearch.scoring.baseline_checks.nothing_to_lose import check_baseline_can_lose
from promptsearch.scoring.baseline_checks.one_answer import check_answers_vary
from promptsearch.scoring.baseline_checks.only_failures import check_cases_are_not_only_failures
from promptsearch.scoring.baseline_checks.several_labels import check_sets_are_graded_as_sets
from promptsearch.scoring.baseline_checks.unfilled_blank import check_blanks_are_filled
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target


def check_baseline(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError when the baseline's replies on validation show that a gain would mean nothing."""
    replies = [reply for repeats in results.values() for reply in repeats]
    if "blanks" not in target.settings.intended:
        check_blanks_are_filled(results, target)
    check_prompt_is_not_graded(results, target)
    check_higher_is_better(results, target)
    if "one_answer" not in target.settings.intended:
        check_answers_vary(results, target)
    check_cases_are_not_only_failures(results, target)
    if "answer_form" not in target.settings.intended:
        check_sets_are_graded_as_sets(results, target)
        check_answer_form(results, target)
        check_form_is_not_handled(results, target)
    check_form_is_for_every_reply(replies, target)
    check_requests_are_whole(replies)
    check_replies_are_whole(replies, target)
    if not target.migrate_to:  # There these are the new model's replies, which the search may yet improve.
        check_baseline_can_lose(results, target)
