"""What a run found and what to do next, in words. None of them come from a model or a case."""

from __future__ import annotations

import shlex

from promptsearch.records.manifest import Manifest, Scores
from promptsearch.records.record import UNCHANGED
from promptsearch.report.wording import count, trial_name
from promptsearch.review.pull_request import is_proposal, why_not
from promptsearch.runs.stored import StoredRun
from promptsearch.stats.intervals import cases_needed
from promptsearch.stats.resolution import is_below_resolution
from promptsearch.terminal import dollars, interval, percent, points

MANY_CASES = 20_000
"""Beyond this, collecting more cases is no practical advice."""


def verdict(run: StoredRun) -> str:
    """The manifest's verdict, `unproven`, or the state of an unfinished run."""
    if run.manifest is None:
        return run.status.state
    return "unproven" if run.is_unproven else run.manifest.verdict


def reason(run: StoredRun) -> str:
    manifest = run.manifest
    if manifest is None:
        going = run.status.state in ("queued", "running")
        return f"the run {'is at' if going else 'ended without a verdict at'} the step “{run.status.step}”"
    if not is_proposal(manifest):
        return why_not(manifest.model_copy(update={"unproven": run.is_unproven}))
    if manifest.rule.bar < 0:
        what = "on the new model, the chosen prompt" if manifest.migration else "the chosen prompt"
        return f"{what} is no worse than the baseline, to within {-manifest.rule.bar * 100:.1f} points"
    return "the chosen prompt beats the baseline on cases that the search never saw"


def holdout(scores: Scores) -> str:
    return (
        f"{percent(scores.baseline)} to {percent(scores.baseline + scores.gain)} on {count(scores.cases, 'case')}; "
        f"gain {points(scores.gain)} points, 95% interval {interval(scores.paired_ci_vs_baseline)}"
    )


def remarks(run: StoredRun) -> list[tuple[str, str]]:
    """What bears on the verdict beside the interval, each with a label."""
    if (manifest := run.manifest) is None:
        return []
    found = []
    if manifest.rule.min_saving and manifest.budget and manifest.budget.saving is not None:
        saved, asked = percent(manifest.budget.saving), percent(manifest.rule.min_saving)
        found.append(("saving", f"{saved} of a call's cost, where {asked} is asked for"))
    if drift := manifest.drift:
        change = f"{points(drift.gain)} points, 95% interval {interval(drift.interval)}"
        found.append(("drift", f"since the last prompt that was not a saving: {change}"))
    if move := manifest.migration:
        scores = f"{percent(move.old.score)} on the old model, {percent(move.unchanged.score)} on the new one"
        tuned = f"; tuned for it, {percent(move.tuned.score)}" if move.tuned else ""
        found.append(("models", f"the live prompt scores {scores}{tuned}"))
        if (
            manifest.budget
            and manifest.budget.baseline_cost_per_1k_usd
            and manifest.budget.cost_per_1k_usd is not None
        ):
            old, new = (
                dollars(manifest.budget.baseline_cost_per_1k_usd),
                dollars(manifest.budget.cost_per_1k_usd),
            )
            found.append(("cost", f"1,000 calls go from {old} to {new}"))
    elif UNCHANGED in manifest.finalists and manifest.validation:
        best = max(finalist.score for finalist in manifest.finalists.values())
        scores = f"{percent(manifest.validation.baseline)} on the old model"
        scores += f" and {percent(manifest.finalists[UNCHANGED].score)} on the new one"
        found.append(
            ("models", f"on validation the live prompt scores {scores}; the best there is {percent(best)}")
        )
    return found + [("risk", risk) for risk in _risks(manifest)]


def _risks(manifest: Manifest) -> list[str]:
    found = []
    if is_below_resolution(manifest.resolution):
        found.append("no answer improved by as much as the judge can tell apart, so the gain is not evidence")
    if manifest.spb_risk:
        found.append(
            "the proposer and the judge are of one model family, so the judge may favour this wording"
        )
    if manifest.family == "unchecked":
        found.append("whether the proposer and the judge are of one model family is unchecked")
    return found


def best_variation(run: StoredRun) -> str | None:
    if (lead := run.best_variation) is None:
        return None
    cases = count(lead.cases, f"{lead.split} case")
    caveat = ", which are not a random sample" if lead.split == "tuning" else ""
    return f"{trial_name(lead.trial)}: {points(lead.gain)} points against {start_of(run)} on {cases}{caveat}"


def start_of(run: StoredRun) -> str:
    """What trial 0 is. In a migration the baseline is the old model, on which no trial runs."""
    is_migration = run.manifest is not None and UNCHANGED in run.manifest.finalists
    return "the live prompt on the new model" if is_migration else "the baseline"


def next_steps(run: StoredRun) -> list[str]:
    manifest = run.manifest
    if manifest is None:
        ended = run.status.state in ("failed", "cancelled")
        return ["give the same `promptsearch run` command again: it continues this run"] if ended else []
    if is_proposal(manifest):
        config = f" --config {shlex.quote(run.status.config)}" if run.status.config else ""
        return [f"`promptsearch open-pr{config} --manifest {shlex.quote(str(run.path / 'manifest.json'))}`"]
    if manifest.scores:
        return _after_holdout(run, manifest, manifest.scores)
    if run.is_unproven:
        return [
            "let the holdout judge the winner: run without `--search-only`, or with `--from` and each part's folder"
        ]
    if manifest.verdict == "skipped":
        return [
            "nothing, if the prompt is good enough; to search anyway, raise or remove the target's `goal`"
        ]
    return _for_a_larger_gain(run, manifest)


def _after_holdout(run: StoredRun, manifest: Manifest, scores: Scores) -> list[str]:
    if scores.breaches:
        return ["if cases broke, add tuning cases like them, so that the search sees the loss"]
    if manifest.verdict == "below_margin" and manifest.rule.min_saving:
        return ["lower the target's `min_saving`, if a smaller saving is worth a review"]
    if manifest.verdict == "below_resolution":
        return ["make the judge steadier, or raise `search.repeats`, and run `promptsearch calibrate` again"]
    if manifest.verdict != "within_noise" or scores.gain <= manifest.rule.bar:
        larger = (
            "add tuning and validation cases: a gain there that the holdout does not repeat is often chance"
        )
        return [larger, *_more_budget(run)]
    needed = cases_needed(scores.gain, scores.disagreement, manifest.rule.bar)
    gain = f"a true gain of {points(scores.gain)} points"
    if manifest.rule.tolerance:
        gain = f"that a true change of {points(scores.gain)} points is within the tolerance"
        more = (
            f"add about {needed - scores.cases:,} holdout cases"
            if scores.cases < needed <= MANY_CASES
            else "add holdout cases"
        )
        return [f"{more}: these {scores.cases:,} cannot show {gain}"]
    if needed > MANY_CASES:
        return [f"look for a larger gain: {gain} would take over {MANY_CASES:,} holdout cases to show"]
    if needed <= scores.cases:
        return ["add holdout cases from new groups: the cases of one group count as one"]
    return [
        f"add about {needed - scores.cases:,} holdout cases: {gain} takes about {needed:,} independent ones "
        f"to show four times in five, and there are {scores.cases:,}",
        *_more_budget(run),
    ]


def _for_a_larger_gain(run: StoredRun, manifest: Manifest) -> list[str]:
    if (
        not manifest.rule.bar
        and manifest.validation
        and 1 - manifest.validation.baseline <= manifest.rule.margin
    ):
        return [f"add harder cases: the baseline already scores {percent(manifest.validation.baseline)}"]
    steps = _more_budget(run)
    if manifest.rule.objective == "cost":
        return [
            *steps,
            "nothing, if the prompt is lean already; otherwise lower `min_saving` or widen `tolerance`",
        ]
    if manifest.rule.tolerance:
        return [
            *steps,
            "try another model, give the search more means (a proposer, `max_examples`), or widen `tolerance`",
        ]
    if run.rejections.total() * 2 > len(run.variations):
        if run.rejections.most_common(1)[0][0] == "duplicate":
            steps.append("use a stronger proposer, or raise its temperature: this one repeats itself")
        else:
            steps.append(
                "use a stronger proposer, or loosen `constraints`: most trials were rejected unscored"
            )
    return steps or ["read the failing cases in the report: a wrong label or a missing fact stops any search"]


def _more_budget(run: StoredRun) -> list[str]:
    starved = sum("budget" in (seed.stopped or "") for seed in run.seeds)
    return (
        [f"raise `search.budget`: it ended {starved} of {count(len(run.seeds), 'seed')}"] if starved else []
    )
