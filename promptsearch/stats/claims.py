"""The part of a manifest that follows from the ledger. The run writes it and the verifier recomputes it."""

from collections.abc import Iterator

from promptsearch.records.entries import ScoreEntry, Scoring
from promptsearch.records.manifest import (
    INTERVAL_METHOD,
    TOLERANCE_METHOD,
    Arm,
    Citation,
    Costs,
    Drift,
    Migration,
    ScoredClaims,
    Scores,
    split_reference,
)
from promptsearch.records.record import ANCHOR, BASELINE, UNCHANGED, rounded
from promptsearch.records.terms import SELECTION_AXIS, ResolutionCheck, Rule, Verdict
from promptsearch.stats.decision import CallCost, saving_of, verdict_of
from promptsearch.stats.intervals import (
    Interval,
    detectable_gain,
    differences,
    effective_clusters,
    mean,
    paired_interval,
)
from promptsearch.stats.labels import (
    all_fallen,
    best_constant,
    fallen_exactness,
    fallen_traits,
    recall_by_label,
    with_other,
)
from promptsearch.stats.pool import from_disagreements, labelling_of
from promptsearch.stats.resolution import check_resolution, is_below_resolution
from promptsearch.stats.rows import gain_over_rows, loss_over_rows
from promptsearch.stats.served import served_by_old_model


def claims(scoring: Scoring, scorings_used: int) -> ScoredClaims:
    """Gives the verdict of a search's complete scoring, with every figure that it rests on."""
    opening = scoring.opening
    baseline, chosen = scoring.scores[BASELINE], scoring.scores[opening.chosen]
    drift = _drift(scoring.scores[ANCHOR], chosen, opening.rule) if ANCHOR in scoring.scores else None
    scores, costs = _scores(scoring, drift), _costs(baseline, chosen)
    if scoring.outputs:
        scores = from_disagreements(scores, scoring)
    # A judge's resolution bears on a claim to be better, not on a claim to be no worse.
    is_gain = opening.rule.tolerance is None
    resolution = check_resolution(baseline.judged, chosen.judged, opening.rule.resolutions) if is_gain else {}
    return ScoredClaims(
        run_id=opening.run_id,
        target=opening.target,
        verdict=_verdict(scoring, scores, costs, drift, resolution),
        seeds=opening.seeds,
        task=opening.task,
        proposer=opening.proposer,
        judge=opening.judge,
        answered_by=tuple(sorted({*baseline.answered_by, *chosen.answered_by})),
        spb_risk=opening.family == "same",
        family=opening.family,
        resolution=resolution,
        tuning_cases=split_reference(opening.inputs.evalset, "tuning"),
        holdout_cases=split_reference(opening.inputs.evalset, "holdout"),
        holdout_scorings_used=scorings_used,
        rule=opening.rule,
        selection_axis=SELECTION_AXIS,
        finalists=opening.finalists,
        scores=scores,
        labelling=labelling_of(scoring),
        budget=costs,
        drift=drift,
        migration=_migration(scoring),
        convergent_instructions=opening.convergent,
        prompt_digest=opening.prompts[opening.chosen],
        inputs=opening.inputs,
        pipeline_sha=opening.pipeline_sha,
        ledger=Citation(opening=scoring.hash, last=scoring.last_hash),
    )


def _verdict(
    scoring: Scoring,
    scores: Scores,
    costs: Costs,
    drift: Drift | None,
    resolution: dict[str, ResolutionCheck],
) -> Verdict:
    if scores.breaches:
        return "regression"
    low, high = scores.paired_ci_vs_baseline
    interval = Interval(min(low, drift.interval[0]) if drift else low, high)
    verdict = verdict_of(scores.gain, interval, scoring.opening.rule, costs.saving)
    is_unresolved = scoring.opening.strict_resolution and is_below_resolution(resolution)
    return "below_resolution" if verdict == "proposed" and is_unresolved else verdict


def _scores(scoring: Scoring, drift: Drift | None) -> Scores:
    opening = scoring.opening
    baseline, chosen = scoring.scores[BASELINE], scoring.scores[opening.chosen]
    gains = differences(chosen.cases, baseline.cases)
    low, high = paired_interval(gains, baseline.clusters, opening.rule.bar)
    labels = {} if scoring.outputs else opening.labels  # On a pool no label's recall is known.
    all_labels = with_other(labels, len(gains))
    found = (baseline.found, chosen.found)
    fallen = all_fallen(labels, baseline.cases, chosen.cases, baseline.clusters, opening.rule, found)
    if opening.traits and not (fallen or scoring.outputs):
        fallen = fallen_traits(
            opening.traits, baseline.cases, chosen.cases, baseline.clusters, opening.rule, found
        )
    # An opening of version 1 has no traits, and is held to the rules of its day.
    if opening.traits is not None and not (fallen or scoring.outputs or opening.judge):
        fallen = fallen_exactness(baseline.cases, chosen.cases, baseline.clusters, opening.rule)

    over_rows = gain_over_rows(opening.weights, dict(enumerate(gains)))
    losses = (*fallen, *loss_over_rows(over_rows, opening.rule.bar))
    return Scores(
        baseline=rounded(mean(baseline.cases)),
        winners={name: rounded(mean(scoring.scores[name].cases)) for name in _scored_finalists(scoring)},
        proposed=opening.chosen,
        gain=rounded(mean(gains)),
        paired_ci_vs_baseline=(rounded(low), rounded(high)),
        interval=TOLERANCE_METHOD if opening.rule.tolerance else INTERVAL_METHOD,
        cases=len(gains),
        left_out=len(opening.cases.left_out.split()),
        repeats=opening.repeats,
        disagreement=rounded(mean(gain**2 for gain in gains)),
        detectable_gain=detectable_gain(effective_clusters(baseline.clusters)),
        evals={name: (score, chosen.evals.get(name, 0.0)) for name, score in baseline.evals.items()},
        breaches=(*_breaches(baseline, chosen, opening.rule, drift), *losses, *_groundless(scoring)),
        labels=recall_by_label(all_labels, baseline.cases, chosen.cases, found),
        constant=best_constant(labels, len(gains)),
        cut_off=_counts(baseline.cut_off, chosen.cut_off),
        blocked=_counts(baseline.blocked, chosen.blocked),
        gain_over_rows=over_rows,
        opening_version=opening.schema_version,
    )


def _scored_finalists(scoring: Scoring) -> list[str]:
    """All of them, except in a refresh and on a pool."""
    return [name for name in scoring.opening.finalists if name in scoring.scores]


def _counts(baseline: tuple[int, ...] | None, chosen: tuple[int, ...] | None) -> tuple[int, int] | None:
    """How many replies each side has of one kind, if that was recorded."""
    return None if baseline is None or chosen is None else (len(baseline), len(chosen))


def _costs(baseline: ScoreEntry, chosen: ScoreEntry) -> Costs:
    old, new = baseline.p95_ms, chosen.p95_ms
    before, after = (
        CallCost(each.cost_per_1k_usd, each.billed_per_1k_usd, each.tokens) for each in (baseline, chosen)
    )
    return Costs(
        tokens=chosen.tokens,
        baseline_tokens=baseline.tokens,
        added_p95_ms=None if old is None or new is None else round(new - old, 1),
        cost_per_1k_usd=chosen.cost_per_1k_usd,
        baseline_cost_per_1k_usd=baseline.cost_per_1k_usd,
        billed_per_1k_usd=_billed(before, after),
        saving=saving_of(before, after),
    )


def _billed(old: CallCost, new: CallCost) -> tuple[float, float] | None:
    if old.usd is None or new.usd is None or not (old.billed or new.billed):
        return None
    return old.billed or old.usd, new.billed or new.usd


def _drift(anchor: ScoreEntry, chosen: ScoreEntry, rule: Rule) -> Drift:
    gains = differences(chosen.cases, anchor.cases)
    low, high = paired_interval(gains, anchor.clusters, rule.bar)
    return Drift(anchor=_arm(anchor), gain=rounded(mean(gains)), interval=(rounded(low), rounded(high)))


def _migration(scoring: Scoring) -> Migration | None:
    opening, scores = scoring.opening, scoring.scores
    if opening.migrate_to is None:
        return None
    seeds = [
        name for name in _scored_finalists(scoring) if opening.prompts[name] != opening.prompts[BASELINE]
    ]
    tuned = max(seeds, key=lambda name: (name == opening.chosen, opening.finalists[name].score), default=None)
    return Migration(
        to=opening.migrate_to,
        old=_arm(scores[BASELINE]),
        unchanged=_arm(scores[UNCHANGED]),
        tuned=_arm(scores[tuned]) if tuned else None,
    )


def _arm(entry: ScoreEntry) -> Arm:
    return Arm(
        score=entry.score, tokens=entry.tokens, p95_ms=entry.p95_ms, cost_per_1k_usd=entry.cost_per_1k_usd
    )


def _groundless(scoring: Scoring) -> Iterator[str]:
    """Why "no worse" would say nothing. A run stops on these earlier, but a refresh has no validation."""
    opening = scoring.opening
    if opening.schema_version == 1 or not opening.rule.tolerance:
        return
    baseline, chosen = scoring.scores[BASELINE], scoring.scores[opening.chosen]
    if baseline.score is not None and baseline.score <= opening.rule.tolerance:
        yield "the baseline scores no more than the tolerance, so no loss could show"
    before, after = (
        [each.removeprefix("task: ") for each in entry.answered_by if each.startswith("task: ")]
        for entry in (baseline, chosen)
    )
    if opening.migrate_to and served_by_old_model(opening.task, opening.migrate_to, before, after):
        yield "the old model answered the new model's calls"


def _breaches(baseline: ScoreEntry, chosen: ScoreEntry, rule: Rule, drift: Drift | None) -> tuple[str, ...]:
    """Losses that no gain elsewhere can offset."""
    found = [
        f"`{name}` is below its floor of {floor:g}"
        for name, floor in rule.floors.items()
        if chosen.evals.get(name, floor) < floor
    ]
    if regressed := sum(chosen.cases[i] < baseline.cases[i] for i in baseline.must_not_regress):
        found.append(f"{regressed} of the must-not-regress cases got worse")
    if (cap := rule.max_cost_per_1k_usd) is not None and (chosen.cost_per_1k_usd or 0) > cap:
        found.append(f"1,000 calls cost more than the cap of ${cap:g}")
    if drift and drift.gain < rule.bar:
        found.append("together with the earlier savings it loses more than the tolerance")
    return tuple(found)
