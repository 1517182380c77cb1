"""Finds the prompts whose gain does not outlast the string steps that the project's own code takes on a reply."""

from collections.abc import Collection

from promptsearch.constraints import Rejection
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.evalset.case import Case
from promptsearch.prompt.uses.values import Reading
from promptsearch.scoring.handled_reply import Handling
from promptsearch.scoring.result import ScoredCase
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target


def objection_to_handled_replies(
    trial: SeedTrial, baseline: SeedTrial, cases: Collection[Case], target: Target
) -> Rejection | None:
    """Rejects a trial whose replies the code misreads, or which mostly cures what the code cures already."""
    gains = {case: trial.score(case) - baseline.score(case) for case in cases}
    firsts = [(case, baseline.results[case][0], trial.results[case][0]) for case in cases]
    for handling in (
        Handling(target, each) for each in target.settings.evals if each.weight and not each.negated
    ):
        for reading in handling.readings:
            lost = sum(
                gains[case] >= 0 and _is_misread(handling, reading, old, new, case)
                for case, old, new in firsts
            )
            if is_enough_for_a_gain(lost, len(cases)):
                detail = f"the code at {reading.place} no longer gets the answer out of {lost} of its replies"
                return Rejection("misread", f"{detail}; they must keep their form")
        cured = [
            gains[case]
            for case, old, _ in firsts
            if gains[case] and (handling.may_cure(old, case) or handling.is_in_doubt(old, case))
        ]
        if is_enough_for_a_gain(len(cured), len(cases)) and 2 * sum(cured) > sum(gains.values()) > 0:
            place = handling.unfollowed_at or handling.readings[0].place
            return Rejection("tidied", f"it gains mostly by a form that the code at {place} may cope with")
    return None


def _is_misread(handling: Handling, reading: Reading, old: ScoredCase, new: ScoredCase, case: Case) -> bool:
    before, after = old.output.text, new.output.text
    # Where the old form is what the eval fails, a new one is the cure.
    keeps_up = old.score > 0 and new.output.answered
    return handling.loses(reading, before, after, case) or (
        keeps_up and handling.breaks_form(reading, before, after)
    )
