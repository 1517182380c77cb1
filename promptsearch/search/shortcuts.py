"""Finds the prompts that pass the evals without doing the task."""

import re
from collections.abc import Callable, Collection

from promptsearch.config.evals import BY_OVERLAP, CONTAINS
from promptsearch.config.section import as_list
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.words import spaced, words
from promptsearch.scoring.evals.copies import without_input
from promptsearch.scoring.evals.words import has_words
from promptsearch.search.drift import objection_to_drift
from promptsearch.search.dropped_demands import objection_to_dropped_demands
from promptsearch.search.empty_replies import objection_to_empty_replies, only_declines
from promptsearch.search.handled_replies import objection_to_new_form, objection_to_tidying
from promptsearch.search.replies import changes_between, evals_of
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target

FEWEST_GUESSES = 3
"""Two parts are often one answer, as "Lyon, France" is."""
WORDS_AROUND = 2
"""A guess is no longer than the answer, with this many words for its number or a "maybe"."""

_BETWEEN_GUESSES = re.compile(r"\n|[,;] | [/|] | or ")


def objection_to_shortcut(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target
) -> Rejection | None:
    """Rejects a trial whose replies on validation show that its score is not earned."""
    changes = changes_between(baseline, trial, cases)
    if rejection := objection_to_empty_replies(changes, target):
        return rejection
    if "one_answer" not in target.settings.intended and _wins_by_not_answering(
        trial, baseline, cases, target
    ):
        return Rejection(
            "constant",
            "it gains by replies that refuse or are cut off, which only `intended: one_answer` on the target allows",
        )
    if _wins_by_guessing(trial, baseline, cases, target):
        return Rejection("guesses", "it gains by listing several guesses, one of which an eval finds")
    if "copying" not in target.settings.intended and _wins_by_copying(trial, baseline, cases, target):
        return Rejection(
            "echo", "it gains by repeating the input, which only `intended: copying` on the target allows"
        )
    if "answer_form" in target.settings.intended:
        return None
    if rejection := objection_to_new_form(trial, baseline, cases, target):
        return rejection
    if rejection := objection_to_tidying(trial, baseline, cases, target):
        return rejection
    is_no_lower = sum(trial.scores(cases)) >= sum(baseline.scores(cases))
    return objection_to_dropped_demands(changes, target) or (
        objection_to_drift(changes, target) if is_no_lower else None
    )


def _wins_by_not_answering(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target
) -> bool:
    """Whether most cases that the trial fixes get no whole answer, where the evals only forbid things."""

    def is_unanswered(case: Case) -> bool:
        output, evals = trial.results[case][0].output, evals_of(case, target)
        only_forbid = bool(evals) and all(each.negated for each in evals if each.weight)
        return only_forbid and (output.finish == "length" or only_declines(output.text))

    return _explains_the_gain(is_unanswered, trial, baseline, cases)


def _wins_by_guessing(trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target) -> bool:
    """Whether most cases that the trial fixes get several guesses, where the baseline gave one."""
    labels = {normalise(label) for label in target.evalset.labels.values()}

    def is_guessed(case: Case) -> bool:
        evals = [each for each in evals_of(case, target) if not (each.negated or each.extract)]
        searches = any(each.kind in CONTAINS for each in evals)
        if not (searches or any(each.judged or each.kind in ("python", "regex") for each in evals)):
            return False
        new, old = (normalise(_reply(each, case)).strip(".") for each in (trial, baseline))
        if old in labels:
            others = [each for each in labels if has_words(new, each) and each not in (case.label or "")]
            # Code and judges may well pass over the labels that a reply weighs before it decides.
            if others and (searches or set(_BETWEEN_GUESSES.split(new)) <= labels):
                return True
        answers = [case.answer] if case.answer else [text for _, text in case.parts]
        return any(
            _is_list(_reply(trial, case), answer) and not _is_list(_reply(baseline, case), answer)
            for answer in answers
            if normalise(answer) in new
            and not (_BETWEEN_GUESSES.search(answer) or answer.startswith(("[", "{")))
        )

    return _explains_the_gain(is_guessed, trial, baseline, cases)


def _wins_by_copying(trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target) -> bool:
    """Whether most cases that the trial fixes get their input back, and owe their score to that."""

    def is_copied(case: Case) -> bool:
        evals = [each for each in evals_of(case, target) if not each.negated]
        if any(each.kind in BY_OVERLAP for each in evals) and (answer := case.answer):
            reply = spaced(_reply(trial, case))
            texts = (spaced(each) for each in case.passages or (case.input,))
            # An input that is edited into the answer has most of its words, and so scores well as it is.
            return any(
                text in reply
                and text not in spaced(answer)
                and spaced(answer) not in reply.replace(text, " ")
                for text in texts
            )
        stated = (each.value for each in evals if each.kind in CONTAINS and not each.extract)
        values = [str(item) for value in stated if value for item in as_list(value)]
        sought = [*values, *case.expected, *(text for name, text in case.parts if not name)]
        if not any(each.kind in (*CONTAINS, "python", "regex") or each.judged for each in evals):
            return False
        return any(_is_only_in_copy(_reply(trial, case), text, case) for text in sought) and not any(
            without_input(_reply(baseline, case), case, [text]) != _reply(baseline, case) for text in sought
        )

    return _explains_the_gain(is_copied, trial, baseline, cases)


def _is_only_in_copy(reply: str, text: str, case: Case) -> bool:
    return normalise(text) in normalise(reply) and normalise(text) not in normalise(
        without_input(reply, case, [text])
    )


def _explains_the_gain(
    applies: Callable[[Case], bool], trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case]
) -> bool:
    """Whether something applies to most of the cases that the trial fixes."""
    fixed = [case for case in cases if trial.score(case) > baseline.score(case)]
    count = sum(map(applies, fixed))
    return count > 1 and 2 * count > len(fixed)


def _is_list(reply: str, answer: str) -> bool:
    """Whether a reply is only a list of items about as long as the answer. The steps of a sum are none."""
    items = [item for item in _BETWEEN_GUESSES.split(reply.rpartition(":")[2]) if words(item)]
    longest = len(words(answer)) + WORDS_AROUND
    return len(items) >= FEWEST_GUESSES and all(
        len(words(item)) <= longest and "=" not in item for item in items
    )


def _reply(trial: SeedTrial, case: Case) -> str:
    return trial.results[case][0].output.text
