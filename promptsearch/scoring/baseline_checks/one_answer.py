"""Stops a search on cases that all expect one answer, where a prompt that reads nothing is perfect."""

from collections import Counter
from collections.abc import Mapping, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, label_key
from promptsearch.evalset.graded_parts import graded_answer
from promptsearch.scoring.result import ScoredCase
from promptsearch.stats.labels import LEAST_GIVEN_UP
from promptsearch.target import Target

FEWEST_CASES = 20
"""Fewer may agree by chance."""


def check_answers_vary(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError when too few of the seen cases expect another answer for the label guard to miss it."""
    seen = target.evalset.seen
    if len(seen) < FEWEST_CASES or target.rule.disagreements:  # A pool's labels are yet to come.
        return
    wanted = {case: _wanted(case, target) for case in seen}
    commonest, count = Counter(wanted.values()).most_common(1)[0]
    if not commonest or len(seen) - count >= LEAST_GIVEN_UP:
        return
    first = next(case for case in seen if wanted[case] == commonest)
    # A check that all cases share may be about the form of replies that do differ.
    replies = {label_key(result.output.text) for result, *_ in results.values()}
    if first.expected or (replies & commonest and 2 * len(replies) <= len(results)):
        raise InputError(
            f"{first.place}: {count:,} of the {len(seen):,} tuning and validation cases expect the answer that this "
            "one does. A prompt that always gives it would win, whatever it does to other inputs. Add cases with "
            "the other answers. If no input ever has another, set `intended: one_answer` on the target."
        )


def _wanted(case: Case, target: Target) -> frozenset[str]:
    """All that the evals hold a reply to this case against."""
    graded = [answer for each in target.settings.evals if (answer := graded_answer(case, each))]
    stated = [each.value for each in target.settings.evals if each.type == "equals" and not graded]
    checks = (check.value for check in case.checks)
    texts = (*(graded or case.expected), *stated, *checks, *(text for _, text in case.parts))
    return frozenset(label_key(str(text)) for text in texts if text is not None)
