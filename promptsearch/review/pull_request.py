"""A candidate's title and body: a pure function of its manifest and the two prompts."""

from __future__ import annotations

from collections.abc import Sequence

from promptsearch.prompt.prompt import Prompt
from promptsearch.records.manifest import Manifest
from promptsearch.review.diff import diff
from promptsearch.review.labels import SELF_REPORTED, model_label, seed_label
from promptsearch.review.markdown import BODY_LIMIT, bullets, code, paragraphs, table
from promptsearch.review.tolerance import drift_line, migration_section, saving_claim
from promptsearch.stats.resolution import is_below_resolution
from promptsearch.terminal import dollars, interval, percent, points

MOST_ITEMS = 12

_WHY_NOT = {
    "regression": "the chosen prompt did worse than the baseline",
    "tie": "the chosen prompt scored the same as the baseline",
    "below_margin": "the gain does not exceed the margin",
    "within_noise": "the gain cannot be told from noise",
    "below_resolution": "the judge cannot resolve a gain this small",
    "no_candidate": "no seed beat the baseline by the margin on validation, so the holdout was not opened",
    "skipped": "the target was skipped, so nothing was searched",
}
_WHY_NOT_WITH_TOLERANCE = {
    "regression": "the chosen prompt loses more than the tolerance",
    "below_margin": "the saving is less than `min_saving`",
    "within_noise": "a loss larger than the tolerance cannot be ruled out",
    "no_candidate": "no candidate met the terms on validation, so the holdout was not opened",
}
_CHECKLIST = """\
### Before you merge

- [ ] The manifest is consistent: the verifier passes.
- [ ] The pipeline is current: nothing that the result depends on has changed.
- [ ] I have read the whole prompt for banned content.
- [ ] The convergent instructions are present.
- [ ] The selection axis is defensible for this prompt.
- [ ] The annotation is written: it explains every changed block.

If the annotation cannot be written, close this pull request and hand-write the convergent instructions."""


def title(manifest: Manifest) -> str:
    subject, scores = f"prompt({manifest.target})", manifest.scores
    if scores is None or not is_proposal(manifest):
        return f"{subject}: nothing proposed by {manifest.run_id}"
    claim = f"{points(scores.gain)} pts"
    if manifest.migration:
        claim = f"new model, {claim}"
    elif manifest.rule.objective == "cost" and manifest.budget:
        claim = f"{manifest.budget.saving:.0%} cheaper, {claim}"
    return f"{subject}: candidate {manifest.run_id} ({seed_label(scores.proposed)}, {claim})"


def body(manifest: Manifest, baseline: Prompt, proposed: Prompt) -> str:
    """`proposed` is the run's best prompt, which is the baseline when it found none."""
    above = paragraphs(
        _headline(manifest),
        _risks(manifest),
        _comparison(manifest),
        drift_line(manifest),
        migration_section(manifest),
    )
    below = paragraphs(
        _convergence(manifest, adds_text=not {*proposed.blocks} <= {*baseline.blocks}),
        _seeds(manifest),
        _validation(manifest),
        _record(manifest),
        _CHECKLIST if is_proposal(manifest) else "",
    )
    room = BODY_LIMIT - len((above + below).encode()) - 100
    before, after = baseline.text, proposed.text
    change = f"### The change\n\n{diff(before, after, room)}" if after != before else ""
    return paragraphs(above, change, below) + "\n"


def is_proposal(manifest: Manifest) -> bool:
    return manifest.verdict == "proposed" and not manifest.unproven


def why_not(manifest: Manifest) -> str:
    """The reason that a run proposes nothing."""
    if manifest.unproven:
        return "the run stopped before the holdout, so its result is unproven"
    if manifest.scores and manifest.scores.breaches:
        return "the chosen prompt has a loss that no gain can offset"
    tolerant = _WHY_NOT_WITH_TOLERANCE if manifest.rule.tolerance else {}
    return (_WHY_NOT | tolerant)[manifest.verdict]


def _headline(manifest: Manifest) -> str:
    target, scores = code(manifest.target), manifest.scores
    if scores is None or not is_proposal(manifest):
        return f"**Nothing is proposed for {target}:** {why_not(manifest)}."
    claim = f"gains {points(scores.gain)} points"
    if tolerance := manifest.rule.tolerance:
        what = (
            f"moves to {model_label(manifest.migration.to)}" if manifest.migration else saving_claim(manifest)
        )
        claim = f"{what} and is no worse, to within the tolerance of {tolerance * 100:.1f} points,"
    return (
        f"**{target} {claim}** on {scores.cases:,} holdout cases that the search "
        f"never saw, from {percent(scores.baseline)} to {percent(scores.baseline + scores.gain)}."
    )


def _risks(manifest: Manifest) -> str:
    risks = [f"**Breach:** {code(breach)}" for breach in manifest.scores.breaches] if manifest.scores else []
    if is_below_resolution(manifest.resolution):
        risks.append(
            "**Below the judge's resolution:** no answer improved by as much as the judge can tell apart, "
            "so the gain is not evidence."
        )
    if manifest.spb_risk:
        risks.append(
            "**Self-preference risk (`spb_risk`):** the proposer and the judge are of one model family, "
            "so the judge may favour this wording."
        )
    if manifest.family == "unchecked":
        risks.append(
            "**Model family unchecked:** the proposer and the judge may be of one family, "
            "so self-preference is not ruled out."
        )
    if not manifest.constraints.passed:
        risks.append("**Constraints:** the chosen prompt does not meet them.")
    return "\n>\n".join(f"> {risk}" for risk in risks[-MOST_ITEMS:])


def _comparison(manifest: Manifest) -> str:
    scores, costs, rows = manifest.scores, manifest.budget, []
    if scores:
        gain = f"**{points(scores.gain)} pts** (95% interval {interval(scores.paired_ci_vs_baseline)})"
        after = percent(scores.baseline + scores.gain)
        rows.append((f"Holdout, {scores.cases:,} cases", percent(scores.baseline), after, gain))
        if len(scores.evals) > 1:
            rows += [
                (f"Eval {code(name, 60)}", percent(old), percent(new), f"{points(new - old)} pts")
                for name, (old, new) in list(scores.evals.items())[:MOST_ITEMS]
            ]
    if costs:
        added, allowed = costs.added_p95_ms, manifest.constraints.max_added_p95_ms
        latency = "not measured" if added is None else f"{round(added):+,} ms"
        latency += " (no budget set)" if allowed is None else f" (budget {allowed:,g} ms)"
        old, new = costs.baseline_cost_per_1k_usd, costs.cost_per_1k_usd
        dearer = f"{new / old - 1:+.0%}" if old and new is not None else ""
        longer = f"{costs.tokens - costs.baseline_tokens:+,}"
        rows += [
            ("Prompt tokens, estimated", f"{costs.baseline_tokens:,}", f"{costs.tokens:,}", longer),
            (f"Added p95 latency {SELF_REPORTED}", "", "", latency),
            (f"Cost per 1,000 calls {SELF_REPORTED}", dollars(old), dollars(new), dearer),
        ]
    header = ("", "Baseline", "Proposed" if is_proposal(manifest) else "Chosen", "Change")
    return table(header, rows) if rows else ""


def _convergence(manifest: Manifest, adds_text: bool) -> str:
    if not (manifest.scores and adds_text) and not manifest.convergent_instructions:
        return ""
    found = [
        f"{code(each.text, 300)} (seeds {', '.join(map(str, each.seeds))})"
        for each in manifest.convergent_instructions
    ]
    return paragraphs(
        "### Convergent instructions",
        "Several seeds reached these on their own:"
        if found
        else "None: no two seeds reached the same instruction, so this wording is **uncorroborated**.",
        bullets(found[:MOST_ITEMS]),
        _more(found),
    )


def _seeds(manifest: Manifest) -> str:
    if not manifest.finalists:
        return ""
    scores, rows = manifest.scores, []
    for name, finalist in sorted(manifest.finalists.items(), key=lambda item: (len(item[0]), item[0])):
        holdout = scores.winners.get(name) if scores else None
        rows.append(
            (
                f"**{seed_label(name)}, chosen**" if scores and name == scores.proposed else seed_label(name),
                f"{percent(finalist.score)} ({points(finalist.gain)})",
                "not scored" if holdout is None else percent(holdout),
                f"{finalist.tokens:,}",
            )
        )
    return paragraphs(
        "### Seeds",
        table(("Winner of", "Validation", "Holdout", "Tokens"), rows),
        f"Selection axis: {manifest.selection_axis}. The holdout never changes the choice.",
    )


def _validation(manifest: Manifest) -> str:
    report = manifest.validation
    if report is None or not (report.fixed or report.broken or report.block_worth):
        return ""
    rows = [
        (code(each.block, 120), f"{points(each.worth)} pts", interval(each.interval))
        for each in sorted(report.block_worth, key=lambda each: -each.worth)
    ]
    return paragraphs(
        f"### On validation {SELF_REPORTED}",
        f"Of {report.cases:,} cases it fixed {report.fixed:,} and broke {report.broken:,}."
        + (" A change is worth what the score loses when it is undone." if rows else ""),
        table(("Change", "Worth", "95% interval"), rows[:MOST_ITEMS]) if rows else "",
        _more(rows),
    )


def _record(manifest: Manifest) -> str:
    scores, rejections, spend, facts = manifest.scores, manifest.constraints, manifest.spend, []
    if manifest.holdout_scorings_used is not None:
        used, allowed = manifest.holdout_scorings_used, manifest.holdout_scorings_per_quarter
        facts.append(f"Holdout scorings used: {used} of {allowed} this quarter")
    if scores:
        tolerance = manifest.rule.tolerance
        facts.append(
            f"Tolerance: {tolerance * 100:.1f} pts, declared before the run"
            if tolerance
            else f"Margin: {points(manifest.rule.margin)} pts; smallest gain this holdout can detect: "
            f"{points(scores.detectable_gain)} pts"
        )
        facts.append(f"Paired interval: {code(scores.interval)}")
        if scores.left_out:
            facts.append(f"Holdout cases left out as already seen: {scores.left_out:,}")
    facts += [
        f"Resolution check of {code(judge, 60)} {check.summary}"
        for judge, check in manifest.resolution.items()
    ]
    reasons = ", ".join(f"{code(reason)} {count:,}" for reason, count in rejections.reject_reasons.items())
    new_task = manifest.migration.to if manifest.migration else None
    models = {
        "task": manifest.task,
        "new task": new_task,
        "proposer": manifest.proposer,
        "judge": manifest.judge,
    }
    facts += [
        f"Candidates rejected {SELF_REPORTED}: {rejections.rejected_candidates:,}"
        + (f" ({reasons})" if reasons else ""),
        f"Search {SELF_REPORTED}: {spend.calls:,} calls, {spend.minutes:,.1f} min, cost {dollars(spend.usd)}",
        "Models: " + ", ".join(f"{role} {model_label(model)}" for role, model in models.items() if model),
        f"Run: {code(manifest.run_id)}",
    ]
    if manifest.pipeline_sha:
        facts.append(f"Pipeline SHA: {code(manifest.pipeline_sha)}")
    return paragraphs(
        "### The run", bullets(facts), f"{SELF_REPORTED} Self-reported: the verifier cannot recompute it."
    )


def _more(items: Sequence[object]) -> str:
    return f"The manifest lists {len(items) - MOST_ITEMS:,} more." if len(items) > MOST_ITEMS else ""
