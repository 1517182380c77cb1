"""Finds a prompt that wins by replies which would pass for any case.

A right reply to one case is wrong for a case that expects something else. A reply that holds every answer, or that
makes an eval skip its check, passes for both. An eval of form passes any case's reply too, so only those evals count
that are seen to tell cases apart.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from math import comb

from promptsearch.concurrency import together
from promptsearch.constraints import Rejection
from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.case import Case
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.task import Output
from promptsearch.search.replies import GOOD_SCORE
from promptsearch.search.trial import SeedTrial
from promptsearch.target import Target

PANEL, MOST_TRIED = 4, 12
"""The cases that each reply is graded for, and the replies that are tried. A Python eval may be slow."""

Scores = Sequence[Mapping[str, float]]
"""One reply's scores by eval, for each case of the panel."""


async def objection_to_catch_alls(
    trial: SeedTrial, baseline: SeedTrial, target: Target, grader: Grader
) -> Rejection | None:
    """Rejects a trial if most validation cases that it fixes get a reply that passes for other cases too."""
    cases = target.evalset.validation
    fixed = [case for case in cases if trial.score(case) > baseline.score(case)][:MOST_TRIED]
    panel = dict(islice(_right_replies(baseline, cases), PANEL))
    if "one_answer" in target.settings.intended or len(fixed) < FEWEST_CASES or len(panel) < 2:
        return None

    async def on_panel(reply: Output) -> Scores:
        return await together(grader.try_without_judge(reply, case) for case in panel)

    right = await together(map(on_panel, panel.values()))
    labels = sorted({label for scores in right for each in scores for label in each})
    rivals = {label: pairs for label in labels if (pairs := _rivals(right, label))}
    if not rivals:
        return None
    tried = await together(on_panel(trial.results[case][0].output) for case in fixed)
    for label, pairs in rivals.items():
        count = 0
        for case, scores in zip(fixed, tried, strict=True):
            # As well as a right reply, so that part marks for form are no pass.
            passed = {n for n, each in enumerate(scores) if each.get(label, 0) >= right[n][n].get(label, 1)}
            passes_rivals = 2 * sum(pair <= passed for pair in pairs) >= len(pairs)
            count += passes_rivals and _grade(trial, case, label) > _grade(baseline, case, label)
        if 2 * count > len(fixed):
            return Rejection(
                "catch_all",
                f"it gains by replies that also pass `{label}` for cases which expect something else",
            )
    return None


def _right_replies(baseline: SeedTrial, cases: Sequence[Case]) -> Iterator[tuple[Case, Output]]:
    """Yields cases that all expect something else, each with the baseline's good reply, or else its answer."""
    firsts = {case: baseline.results[case][0] for case in cases}
    good = [(case, each.output) for case, each in firsts.items() if each.score >= GOOD_SCORE]
    seen = set()
    for case, reply in (*good, *((case, Output(case.answer)) for case in cases if case.answer)):
        if (wanted := _wanted(case)) not in seen:
            seen.add(wanted)
            yield case, reply


def _wanted(case: Case) -> Hashable:
    """What the evals hold a reply to. Code that has no such column goes by the input."""
    parts = (text for _, text in case.parts if text not in case.passages)
    return (*case.expected, *parts, *(str(check.value) for check in case.checks)) or case.input


def _rivals(right: Sequence[Scores], label: str) -> list[set[int]]:
    """The pairs of the panel whose right replies each fail the other case. None, if under half are such."""

    def fails(reply: int, case: int) -> bool:
        own = right[case][case].get(label, 0)
        return own >= GOOD_SCORE and right[reply][case].get(label, 0) < own

    # Both ways round: a reply within the tighter of two length limits rightly passes for both.
    pairs = [{a, b} for a, b in combinations(range(len(right)), 2) if fails(a, b) and fails(b, a)]
    return pairs if 2 * len(pairs) >= comb(len(right), 2) else []


def _grade(trial: SeedTrial, case: Case, label: str) -> float:
    grades = trial.results[case][0].grades
    return grades[label].score if label in grades else 0.0
