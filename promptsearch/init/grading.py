"""How a first config's cases get their grades: from labels that it has, labels to come, or a judge."""

from collections.abc import Mapping

from promptsearch.config.evalset import Pool
from promptsearch.errors import InputError
from promptsearch.target import Target
from promptsearch.target_checks import check_sizes

SHORTEST_LOG = 100
"""Fewer inputs without answers are an evalset that is not filled in yet, and would leave nothing to prove on."""


def fitted_to_cases(target: Target) -> Mapping[str, object]:
    """The template's values that change once the cases have been read."""
    settings, cases = target.settings, target.evalset.seen
    has_no_answers = not any(case.expected or case.checks for case in cases)
    is_log = has_no_answers and not target.judged and sum(target.evalset.sizes().values()) >= SHORTEST_LOG
    if is_log and settings.evalset.file and not settings.unlabelled:
        return {
            "evalset": Pool(file=settings.evalset.file).labelled_file,
            "unlabelled": settings.evalset.file,
        }
    return {"without_holdout": bool(settings.unlabelled and cases and _is_short(target))}


def _is_short(target: Target) -> bool:
    """Whether the search would have few cases if some were held out."""
    least = target.settings.min_cases
    try:
        check_sizes(target, {"tuning": 2 * least.tuning, "validation": 2 * least.validation})
    except InputError:
        return True
    return False
