"""Puts a run's result into words, once. The terminal, pull request, summary and page all render this view."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.records.manifest import Labelling, Manifest, Scores
from promptsearch.records.record import HAND_WRITTEN, UNCHANGED
from promptsearch.records.run import Status
from promptsearch.stats.decision import choose
from promptsearch.stats.resolution import is_below_resolution
from promptsearch.terminal import dollars, interval, percent, points
from promptsearch.verdict import advice
from promptsearch.verdict.new_form import NewForm, new_form
from promptsearch.verdict.phrases import blocked_as, count, model_name
from promptsearch.verdict.rejections import FAULTS_IN_RESULTS
from promptsearch.verdict.risks import MOST_NAMED, score_risks

_REASONS = {
    "regression": "the chosen prompt did worse than the baseline",
    "tie": "the chosen prompt scored the same as the baseline",
    "below_margin": "the gain does not exceed the margin",
    "within_noise": "the gain cannot be told from noise",
    "below_resolution": "the judge cannot resolve a gain this small",
    "no_candidate": "no seed beat the baseline by the margin on validation, so the holdout was not opened",
    "awaiting_labels": "the two prompts are compared, and the inputs on which they disagree need labels",
    "skipped": "the target was skipped, so nothing was searched",
    "unproven": "the run stopped before the holdout, so its result is unproven",
    "proposed": "the chosen prompt beats the baseline on cases that the search never saw",
}
_REASONS_WITH_TOLERANCE = _REASONS | {
    "regression": "the chosen prompt loses more than the tolerance",
    "below_margin": "the saving is less than `min_saving`",
    "within_noise": "a loss larger than the tolerance cannot be ruled out",
    "no_candidate": "no candidate met the terms on validation, so the holdout was not opened",
}
_REASONS_BY_HAND = {
    "no_candidate": "the prompt did not meet the terms on validation, so the holdout was not opened",
    "skipped": "the prompt did not meet the terms on validation, so the holdout was not opened",
    "proposed": "the prompt beats the baseline on the holdout",
}


@dataclass(frozen=True)
class VerdictView:
    """A result in words. Each text is a clause, in which backticks mark a command or a key."""

    name: str
    """The stored verdict, `unproven`, or the state of a run that has no verdict."""
    reason: str
    headline: str = ""
    """What a proposal claims of its target, such as "gains +2.1 points"."""
    new_form: NewForm | None = None
    """For a proposal whose baseline is almost never right. It goes before every figure."""
    holdout: str = ""
    breaches: tuple[str, ...] = ()
    """These quote users' text as it is, so a renderer must escape them."""
    remarks: tuple[tuple[str, str], ...] = ()
    """Figures that bear on the verdict beside the interval, each after its label."""
    risks: tuple[tuple[str, str], ...] = ()
    """Reasons to doubt the result, each after its title."""
    next_steps: tuple[str, ...] = ()
    """For a proposal, just the command that opens its pull request."""

    @property
    def is_proposal(self) -> bool:
        return self.name == "proposed"


def describe(
    manifest: Manifest, run: advice.RunFacts | None = None, quote: Callable[[str], str] = str
) -> VerdictView:
    """Words a finished run's result. `run` sharpens the advice, and `quote` escapes a name or a label."""
    name, scores = verdict_name(manifest), manifest.scores
    return VerdictView(
        name=name,
        reason=_reason(manifest, name),
        headline=_headline(manifest, scores, quote) if scores and name == "proposed" else "",
        new_form=new_form(manifest) if name == "proposed" else None,
        holdout=_holdout(scores) if scores else "",
        breaches=scores.breaches if scores else (),
        remarks=tuple(_remarks(manifest)),
        risks=tuple(_risks(manifest, quote)),
        next_steps=tuple(advice.next_steps(manifest, name, run or advice.RunFacts())),
    )


def describe_unfinished(status: Status) -> VerdictView:
    """Words the state of a run that has written no manifest."""
    if status.state in ("queued", "running"):
        return VerdictView(status.state, f"the run is at the step “{status.step}”")
    reason = f"the run ended without a verdict at the step “{status.step}”"
    again = "give the same `promptsearch run` command again: it continues this run"
    return VerdictView(status.state, reason, next_steps=() if status.state == "completed" else (again,))


def verdict_name(manifest: Manifest) -> str:
    """The verdict as users know it. A search-only run stores its chosen winner as `skipped`: that is `unproven`."""
    if manifest.unproven and (chosen_finalist(manifest) or manifest.verdict == "proposed"):
        return "unproven"
    return manifest.verdict


def chosen_finalist(manifest: Manifest) -> str | None:
    """The name of the finalist that the holdout judged, or would have."""
    return manifest.scores.proposed if manifest.scores else choose(manifest.finalists, manifest.rule)


def is_hand_written(manifest: Manifest) -> bool:
    """Whether the run is about a person's text. A migration may prefer the live prompt to it."""
    return HAND_WRITTEN in manifest.finalists and chosen_finalist(manifest) != UNCHANGED


def _reason(manifest: Manifest, name: str) -> str:
    tolerance = manifest.rule.tolerance
    if name == "proposed" and tolerance:
        what = "on the new model, the chosen prompt" if manifest.migration else "the chosen prompt"
        return f"{what} is no worse than the baseline, to within {tolerance * 100:.1f} points"
    if name not in ("proposed", "unproven") and manifest.scores and manifest.scores.breaches:
        return "the chosen prompt has a loss that no gain can offset"
    faults = [
        fault for reason, fault in FAULTS_IN_RESULTS.items() if reason in manifest.constraints.reject_reasons
    ]
    if name == "no_candidate" and faults:
        return f"the prompts that did best {' or '.join(faults)}, so the holdout was not opened"
    if name in _REASONS_BY_HAND and is_hand_written(manifest):
        return _REASONS_BY_HAND[name]
    return (_REASONS_WITH_TOLERANCE if tolerance else _REASONS)[name]


def _headline(manifest: Manifest, scores: Scores, quote: Callable[[str], str]) -> str:
    tolerance, costs = manifest.rule.tolerance, manifest.budget
    if not tolerance:
        return f"gains {points(scores.gain)} points"
    saving = costs.saving if costs and costs.saving else 0
    if manifest.migration:
        benefit = f"moves to {quote(model_name(manifest.migration.to))}"
    elif costs and costs.baseline_cost_per_1k_usd:
        benefit = f"costs {saving:.0%} less a call"
    else:
        benefit = f"is {saving:.0%} shorter"
    return f"{benefit} and is no worse, to within the tolerance of {tolerance * 100:.1f} points,"


def _holdout(scores: Scores) -> str:
    if scores.baseline is None:
        gain = f"gain {points(scores.gain)} points on {count(scores.cases, 'input')}"
        return f"{gain}, 95% interval {interval(scores.paired_ci_vs_baseline)}"
    return (
        f"{percent(scores.baseline)} to {percent(scores.baseline + scores.gain)} on {count(scores.cases, 'case')}; "
        f"gain {points(scores.gain)} points, 95% interval {interval(scores.paired_ci_vs_baseline)}"
    )


def _remarks(manifest: Manifest) -> Iterator[tuple[str, str]]:
    scores = manifest.scores
    if scores and scores.constant is not None:
        yield "constant", f"the commonest label is right on {percent(scores.constant)} of the cases"
    if scores and scores.gain_over_rows is not None:
        over_rows = f"counted as often as they occur, the change is {points(scores.gain_over_rows)} points"
        yield "rows", f"equal rows counted once, and weights not at all; {over_rows}"
    if scores and scores.cut_off and any(scores.cut_off):
        yield "cut off", f"{_replies(scores, *scores.cut_off)} ended at `max_tokens`"
    if scores and scores.blocked and any(scores.blocked):
        yield "blocked", f"{_replies(scores, *scores.blocked)} were {blocked_as(manifest)}"
    if manifest.labelling:
        yield from _pool_remarks(manifest.labelling)
    yield from _cost_remarks(manifest)


def _replies(scores: Scores, old: int, new: int) -> str:
    total = scores.cases * scores.repeats
    return f"of {total:,} replies each, {old:,} of the baseline's and {new:,} of the chosen prompt's"


def _pool_remarks(pool: Labelling) -> Iterator[tuple[str, str]]:
    stop = {"disagreements": "", "end": ", which is all of the pool", "budget": ", where the budget ended"}
    yield (
        "pool",
        f"the prompts disagree on {pool.disagreements:,} of {count(pool.inputs, 'input')}{stop[pool.stopped_by]}",
    )
    if pool.needed:
        yield "labels", f"it needs {count(pool.needed, 'label')}"
        return
    skipped = f"; {pool.skipped:,} skipped count as lost" if pool.skipped else ""
    yield (
        "labels",
        f"the chosen prompt wins {pool.won:,} and loses {pool.lost:,}{skipped}. The labels are self-reported",
    )
    yield (
        "score",
        "the gain is known and the absolute score is not, since only the disagreements were labelled",
    )


def _cost_remarks(manifest: Manifest) -> Iterator[tuple[str, str]]:
    costs, asked = manifest.budget, manifest.rule.min_saving
    if asked and costs and costs.saving is not None:
        yield "saving", f"{percent(costs.saving)} of a call's cost, where {percent(asked)} is asked for"
    if manifest.rule.tolerance and costs and costs.billed_per_1k_usd:
        old, new = map(dollars, costs.billed_per_1k_usd)
        yield "cached", f"with a warm prompt cache, 1,000 calls go from {old} to {new}"
    if drift := manifest.drift:
        start = f"together with the earlier savings, from the prompt of {drift.anchor.tokens:,} tokens before them"
        yield "drift", f"{start}: {points(drift.gain)} points, 95% interval {interval(drift.interval)}"
    if move := manifest.migration:
        scores = f"{percent(move.old.score)} on the old model, {percent(move.unchanged.score)} on the new one"
        tuned = f"; tuned for it, {percent(move.tuned.score)}" if move.tuned else ""
        yield "models", f"the live prompt scores {scores}{tuned}"
        if costs and costs.baseline_cost_per_1k_usd and costs.cost_per_1k_usd is not None:
            old, new = dollars(costs.baseline_cost_per_1k_usd), dollars(costs.cost_per_1k_usd)
            yield "cost", f"1,000 calls go from {old} to {new}"
    elif UNCHANGED in manifest.finalists and manifest.validation:
        # A migration that did not reach the holdout.
        best = percent(max(finalist.score for finalist in manifest.finalists.values()))
        old, new = percent(manifest.validation.baseline), percent(manifest.finalists[UNCHANGED].score)
        scores = f"{old} on the old model and {new} on the new one"
        yield "models", f"on validation the live prompt scores {scores}; the best there is {best}"


def _risks(manifest: Manifest, quote: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    if scores := manifest.scores:
        yield from score_risks(scores, manifest, quote)
        if is_hand_written(manifest):
            text = "a person wrote this prompt, and we cannot know whether they read the holdout"
            yield "Hand-written", f"{text}. If they did, its score there is too high"
    audit = manifest.constraints.audit
    for doubt in audit.doubts:
        fault = f": {quote(doubt.fault)}" if doubt.fault else ""
        yield (
            "The audit has a doubt",
            f"the proposer finds a fault in {doubt.replies} of {audit.compared} new replies and {doubt.baseline} of "
            f"the baseline's, too few to tell from chance{fault}",
        )
    if manifest.validation and (dropped := list(manifest.validation.dropped_labels.items())[:MOST_NAMED]):
        given = " and ".join(f"{quote(label)} {count(times, 'time')}" for label, times in dropped)
        yield (
            "A label is no longer given",
            f"on validation the live prompt replied {given}, and the chosen prompt seldom or never. No case "
            "expects that, so dropping it counts as a gain. If it is still needed, add cases that expect it",
        )
    if manifest.validation:
        (old, new), cases = manifest.validation.declined, manifest.validation.cases
        if is_enough_for_a_gain(new - old, cases):
            yield (
                "It refuses more often",
                f'on validation, {new:,} of its {cases:,} replies only say "I can\'t help" or the like, against '
                f"{old:,} of the baseline's. They were graded as answers",
            )
    if manifest.scores and manifest.validation and (removed := manifest.validation.removed_cases):
        yield (
            "Cases were removed",
            f"{count(removed, 'tuning or validation case')} have left the evalset since a run that proposed nothing. "
            "If they went because a prompt lost on them, the gain does not hold for inputs like them",
        )
    if names := ", ".join(map(quote, manifest.untried_targets[:MOST_NAMED])):
        yield (
            "Another target has this prompt",
            f"{names} could not be run, so a loss there would not have shown",
        )
    if is_below_resolution(manifest.resolution):
        text = "no answer improved by as much as the judge can tell apart, so the gain is not evidence"
        yield "Below the judge's resolution", text
    if manifest.spb_risk:
        text = "the proposer and the judge are of one model family, so the judge may favour this wording"
        yield "Self-preference risk (`spb_risk`)", text
    if manifest.family == "unchecked":
        text = "the proposer and the judge may be of one family, so self-preference is not ruled out"
        yield "Model family unchecked", text
    if not manifest.constraints.passed:
        yield "Constraints", "the chosen prompt does not meet the constraints"
