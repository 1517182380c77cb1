"""What to do after a verdict."""

import math
from collections import Counter
from dataclasses import dataclass, field

from promptsearch.records.manifest import Manifest, Scores
from promptsearch.records.record import HAND_WRITTEN
from promptsearch.records.terms import Rule
from promptsearch.stats.intervals import cases_needed, detectable_gain
from promptsearch.terminal import percent, points
from promptsearch.verdict.phrases import count
from promptsearch.verdict.rejections import FAULTS_IN_RESULTS

MANY_CASES = 20_000
"""Beyond this, collecting more cases is no practical advice."""
LEAST_GROWTH = 1.1
"""The estimate of the cases needed is too rough to name a smaller step."""

_MORE_OF_POOL = {
    "disagreements": "raise `unlabelled.disagreements` and run again: the labels given so far are kept",
    "end": "add inputs to the `unlabelled` pool and run again: the labels given so far are kept",
    "budget": "raise `search.budget` and `unlabelled.disagreements`, and run again: the labels are kept",
}

_CURES = {
    "audit": [
        "read the audit's finding in the report, and have the evals or the expected answers cover it",
        "if the finding is no fault, take the outdated rule out of the prompt, or set `search.audit: false`",
    ],
    "accident": [
        "read the rule that the audit quotes, and take what it goes by out of the cases",
        "if live inputs really have that, say so in the prompt, or set `search.audit: false`",
    ],
    "lost_rule": [
        "list the rule that the audit quotes under `constraints.frozen`, or add cases that need it",
        "if the rule or its answer is outdated, take it out of the live prompt",
    ],
    "outdated": [
        "correct or remove the older cases whose answers no longer hold",
        "if the date has no bearing on them, put `__` before its column's name",
    ],
    "hollow": [
        "add real cases of the kind that gained, and list every right answer as expected",
        "if those rows are meant to count as they are, put `__` before that column's name",
    ],
    "wording": [
        "use evals that accept other wordings, or set `intended: answer_form` if the wording matters"
    ],
    "other_target": [
        "give each target a prompt of its own, or add cases of the other target's kind to this one's evalset",
    ],
    "label": [
        "read in the report what the rejected prompts lost on, and correct those cases if their answers are wrong",
        "if they are right, add tuning cases like them, so that the search sees the loss",
    ],
}
"""By the reason of a rejection."""


@dataclass(frozen=True)
class RunFacts:
    """What the advice takes from a run's folder, since the manifest does not hold it."""

    open_pr_command: str = "promptsearch open-pr"
    label_command: str = "promptsearch label"
    sheet: str | None = None
    seeds: int = 0
    seeds_out_of_budget: int = 0
    trials: int = 0
    rejections: Counter[str] = field(default_factory=Counter)


def next_steps(manifest: Manifest, verdict: str, run: RunFacts) -> list[str]:
    if verdict == "proposed":
        return [f"`{run.open_pr_command}`"]
    if verdict == "awaiting_labels":
        sheet = f", or fill in {run.sheet} and add `--from {run.sheet}`" if run.sheet else ", in any clone"
        return [f"give `{run.label_command}`{sheet}"]
    if manifest.labelling and verdict == "within_noise":
        return [_MORE_OF_POOL[manifest.labelling.stopped_by]]
    if manifest.scores:
        return _after_holdout(verdict, manifest.scores, manifest.rule, run)
    if verdict == "unproven":
        how = "run without `--search-only`, or with `--from` and each part's folder"
        return [f"let the holdout judge the winner: {how}"]
    if HAND_WRITTEN in manifest.finalists:
        how = "read the cases that changed in the report, and try other drafts with `promptsearch compare`"
        return [*_cures(manifest), how]
    if verdict == "skipped":
        how = "raise or remove the target's `goal`"
        return [f"nothing, if the prompt is good enough; to search anyway, {how}"]
    return _after_no_candidate(manifest, run)


def _after_holdout(verdict: str, scores: Scores, rule: Rule, run: RunFacts) -> list[str]:
    if scores.breaches:
        return ["if cases broke, add tuning cases like them, so that the search sees the loss"]
    if scores.blocked and scores.blocked[0] > scores.blocked[1]:
        why = "the baseline is blocked, crashes or gives a fixed error text"
        return [f"find out why {why}: those cases earn no prompt a gain"]
    if verdict == "below_margin" and rule.min_saving:
        return ["lower the target's `min_saving`, if a smaller saving is worth a review"]
    if verdict == "below_resolution":
        return ["make the judge steadier, or raise `search.repeats`, and run `promptsearch calibrate` again"]
    if verdict == "within_noise" and scores.gain > rule.bar:
        return _more_holdout(scores, rule, run)
    why = "a gain there that the holdout does not repeat is often chance"
    return [f"add tuning and validation cases: {why}", *_more_budget(run)]


def _more_holdout(scores: Scores, rule: Rule, run: RunFacts) -> list[str]:
    """How many cases it would take to tell this gain from noise."""
    needed, independent = cases_needed(scores.gain, scores.disagreement, rule.bar), _independent_cases(scores)
    # New cases are taken to come in clusters like those that are there.
    total = math.ceil(needed * scores.cases / independent)
    is_clustered = independent < scores.cases
    is_countable = LEAST_GROWTH * scores.cases <= total <= MANY_CASES
    add = f"add about {total - scores.cases:,} holdout cases" if is_countable else "add holdout cases"
    if is_clustered:
        add += " from new groups"
    if rule.tolerance:
        change = f"a true change of {points(scores.gain)} points"
        return [f"{add}: these {scores.cases:,} cannot show that {change} is within the tolerance"]
    gain = f"a true gain of {points(scores.gain)} points"
    if total > MANY_CASES:
        return [f"look for a larger gain: {gain} would take over {MANY_CASES:,} holdout cases to show"]
    if not is_countable:
        return [f"{add}: the cases of one group count as one" if is_clustered else add]
    why = f"{gain} takes about {needed:,} independent ones to show four times in five"
    have = f"there are {scores.cases:,}"
    if is_clustered:
        have = f"these {scores.cases:,} count as about {independent:,}"
    return [f"{add}: {why}, and {have}", *_more_budget(run)]


def _independent_cases(scores: Scores) -> int:
    """About how many independent cases the holdout is worth.

    A manifest does not count the clusters, but its detectable gain was worked out from them.
    """
    if scores.detectable_gain <= detectable_gain(scores.cases):
        return scores.cases
    return cases_needed(scores.detectable_gain)


def _cures(manifest: Manifest) -> list[str]:
    """What to do about a winner that scored well and was rejected."""
    return next(
        (cures for reason, cures in _CURES.items() if reason in manifest.constraints.reject_reasons), []
    )


def _after_no_candidate(manifest: Manifest, run: RunFacts) -> list[str]:
    rule, validation = manifest.rule, manifest.validation
    if not rule.bar and validation and 1 - validation.baseline <= rule.margin:
        return [f"add harder cases: the baseline already scores {percent(validation.baseline)}"]
    steps = _more_budget(run)
    mostly_rejected = run.rejections.total() * 2 > run.trials
    if cures := _cures(manifest):
        steps += cures
    elif rule.objective == "cost":
        steps += ["nothing, if the prompt is lean already; otherwise lower `min_saving` or widen `tolerance`"]
    elif rule.tolerance:
        means = "give the search more means (a proposer, `max_examples`)"
        steps += [f"try another model, {means}, or widen `tolerance`"]
    elif run.rejections["constant"]:
        steps += [
            "add an eval of the replies' content, or set `intended: one_answer` if all cases need a stock reply"
        ]
    elif run.rejections["demand"]:
        steps += [
            "have the evals check what the prompt demands, or take an outdated demand out of the prompt"
        ]
    elif run.rejections.keys() & FAULTS_IN_RESULTS.keys():
        steps += ["read in the report why the prompts that did best were rejected after they were scored"]
    elif mostly_rejected and run.rejections.most_common(1)[0][0] == "duplicate":
        steps += ["use a stronger proposer, or raise its temperature: this one repeats itself"]
    elif mostly_rejected:
        steps += ["use a stronger proposer, or loosen `constraints`: most trials were rejected unscored"]
    return steps or ["read the failing cases in the report: a wrong label or a missing fact stops any search"]


def _more_budget(run: RunFacts) -> list[str]:
    if not run.seeds_out_of_budget:
        return []
    return [f"raise `search.budget`: it ended {run.seeds_out_of_budget} of {count(run.seeds, 'seed')}"]
