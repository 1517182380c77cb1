"""Stops a search on cases that were picked because the live prompt fails them.

There any change of answer can only gain, and what it breaks is not in the file.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, label_key, label_positions
from promptsearch.evalset.loading import evalset_paths
from promptsearch.scoring.evals.extraction import graded_reply
from promptsearch.scoring.result import ScoredCase
from promptsearch.stats.intervals import mean
from promptsearch.target import Target

NEARLY_ALL = 0.9
MOST = 0.5
_FAILURES = re.compile(r"fail(ures|ed|ing)|mistakes|mis(routed|classified|labell?ed|ses)|wrong|incorrect")


def check_cases_are_not_only_failures(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError when the baseline mostly gives a wrong label, and the file shows that it holds failures."""
    labels = target.evalset.labels
    replies = {case: _label_given(case, first, target) for case, (first, *_) in results.items()}
    wrong = {case: reply for case, reply in replies.items() if reply in labels and reply != case.label}
    if len(wrong) <= MOST * len(results):
        return
    paths = evalset_paths(target.project, target.settings)
    if column := _column_of_failures(wrong, target):
        sign = (
            f"`{column}` holds a wrong label in nearly every case, and the live prompt mostly gives just that"
        )
    elif all(_FAILURES.search(posixpath.basename(path).casefold()) for path in paths) and _is_below_guessing(
        results, target
    ):
        sign = "by its name it holds failures, and the live prompt does worse on them than a guess"
    else:
        return
    raise InputError(
        f"{', '.join(paths)}: {sign}. On failures alone any other answer gains, whatever it breaks. Add cases "
        "that the live prompt gets right, in about the share that real inputs have them."
    )


def _label_given(case: Case, result: ScoredCase, target: Target) -> str:
    graded = (graded_reply(result.output.text, case, each) for each in target.settings.evals)
    return label_key(next(filter(None, graded), result.output.text))


def _column_of_failures(wrong: Mapping[Case, str], target: Target) -> str | None:
    """A column that has recorded the baseline's `wrong` replies, and hardly ever a right one."""

    def cell(case: Case, column: str) -> str:
        return label_key(str(case.row.get(column)))

    labels, seen = target.evalset.labels, target.evalset.seen
    for column in next(iter(wrong)).row:
        # A column that the prompt shows may be the label to correct, which a failing baseline would copy.
        if column.startswith("__") or column in target.live.variables:
            continue
        failed = mean(cell(case, column) in labels.keys() - {case.label} for case in seen)
        if failed >= NEARLY_ALL and mean(cell(case, column) == reply for case, reply in wrong.items()) > MOST:
            return column
    return None


def _is_below_guessing(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> bool:
    score = mean(each.score for repeats in results.values() for each in repeats)
    return score * len(label_positions(results, target.evalset.labels)) < 1
