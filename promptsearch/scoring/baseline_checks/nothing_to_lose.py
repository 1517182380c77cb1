"""Stops a saving or a migration whose baseline scores so little that anything would be "no worse"."""

from collections.abc import Mapping, Sequence

from promptsearch.config.evals import CASE_CHECKS, CASE_RUBRICS
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, label_positions
from promptsearch.records.record import rounded
from promptsearch.scoring.result import ScoredCase, eval_means
from promptsearch.stats.intervals import mean
from promptsearch.stats.labels import best_constant, is_blind_to_labels
from promptsearch.target import Target
from promptsearch.terminal import percent

_OF_FORM = ("is-json", "contains-json")


def check_baseline_can_lose(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError when the baseline's scores on validation leave a tolerance nothing to protect."""
    if (tolerance := target.rule.tolerance) and (finding := _finding(results, target, tolerance)):
        baseline = "the live prompt on the old model" if target.migrate_to else "the live prompt"
        raise InputError(
            f"On validation {baseline} {finding}. Almost any prompt or model would be no worse than that, so "
            "nothing can be proved. Read its replies with `promptsearch eval`. If they are right, correct the "
            "evals or the expected answers. If not, first improve the prompt, without `objective: cost` or "
            "`migrate_to`."
        )


def _finding(results: Mapping[Case, Sequence[ScoredCase]], target: Target, tolerance: float) -> str | None:
    scores = [mean(each.score for each in repeats) for repeats in results.values()]
    within = f"which is within the tolerance of {tolerance * 100:.1f} points of nothing"
    if (score := rounded(mean(scores))) <= tolerance:
        return f"scores {percent(score)}, {within}"
    by_eval = eval_means([each for repeats in results.values() for each in repeats])
    of_content = [by_eval[label] for label in _of_content(target) & by_eval.keys()]
    if of_content and (best := rounded(max(of_content))) <= tolerance:
        return f"scores at most {percent(best)} on the evals of what a reply says, {within}"
    labels = label_positions(results, target.evalset.labels)
    constant = best_constant(labels, len(scores))
    # A judge or a function may give a right reply half marks, and a constant one none.
    by_answers = all(each.needs_expected for each in target.settings.evals if each.weight)
    if by_answers and constant and score <= constant and is_blind_to_labels(labels, scores, tolerance):
        return f"scores {percent(score)}, and always giving the commonest label scores {percent(constant)}"
    return None


def _of_content(target: Target) -> set[str]:
    """The labels of the evals that count, less those that a reply passes by its form or by what it leaves out."""
    evals = (each for each in target.settings.evals if each.weight and not each.negated)
    return {CASE_CHECKS, CASE_RUBRICS, *(each.label for each in evals if each.kind not in _OF_FORM)}
