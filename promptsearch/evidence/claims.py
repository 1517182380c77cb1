"""The part of a manifest that follows from the ledger. The run writes it and the verifier recomputes it."""

from __future__ import annotations

from typing import Any

from promptsearch.evidence.decision import SELECTION_AXIS, Rule, verdict_of
from promptsearch.evidence.entries import ScoreEntry, Scoring
from promptsearch.evidence.manifest import Citation, Costs, Scores, split_reference
from promptsearch.evidence.record import BASELINE, rounded
from promptsearch.evidence.resolution import check_resolution, is_below_resolution
from promptsearch.evidence.statistics import detectable_gain, differences, mean, paired_interval


def claims(scoring: Scoring, scorings_used: int) -> dict[str, Any]:
    """Manifest fields by name, for a complete scoring of a search."""
    opening = scoring.opening
    baseline, chosen = scoring.scores[BASELINE], scoring.scores[opening.chosen]
    gains = differences(chosen.cases, baseline.cases)
    interval = paired_interval(gains, baseline.clusters)
    disagreement = mean(gain**2 for gain in gains)
    breaches = _breaches(baseline, chosen, opening.rule)
    timed = chosen.p95_ms is not None and baseline.p95_ms is not None
    resolution = check_resolution(baseline.judged, chosen.judged, opening.rule.resolutions)
    verdict = "regression" if breaches else verdict_of(mean(gains), interval, opening.rule)
    if verdict == "proposed" and opening.strict_resolution and is_below_resolution(resolution):
        verdict = "below_resolution"
    return {
        "run_id": opening.run_id,
        "target": opening.target,
        "verdict": verdict,
        "resolution": resolution,
        "convergent_instructions": opening.convergent,
        "unproven": False,
        "seeds": opening.seeds,
        "task": opening.task,
        "proposer": opening.proposer,
        "judge": opening.judge,
        "answered_by": tuple(sorted({*baseline.answered_by, *chosen.answered_by})),
        "spb_risk": opening.family == "same",
        "family": opening.family,
        "tuning_cases": split_reference(opening.inputs.evalset, "tuning"),
        "holdout_cases": split_reference(opening.inputs.evalset, "holdout"),
        "holdout_scorings_used": scorings_used,
        "rule": opening.rule,
        "selection_axis": SELECTION_AXIS,
        "finalists": opening.finalists,
        "scores": Scores(
            baseline=rounded(mean(baseline.cases)),
            winners={name: rounded(mean(scoring.scores[name].cases)) for name in opening.finalists},
            proposed=opening.chosen,
            gain=rounded(mean(gains)),
            paired_ci_vs_baseline=(rounded(interval.low), rounded(interval.high)),
            cases=len(gains),
            left_out=len(opening.cases.left_out.split()),
            repeats=opening.repeats,
            disagreement=rounded(disagreement),
            detectable_gain=detectable_gain(len(set(baseline.clusters))),
            evals={name: (score, chosen.evals[name]) for name, score in baseline.evals.items()},
            breaches=breaches,
        ),
        "budget": Costs(
            tokens=chosen.tokens,
            baseline_tokens=baseline.tokens,
            added_p95_ms=round((chosen.p95_ms or 0) - (baseline.p95_ms or 0), 1) if timed else None,
            cost_per_1k_usd=chosen.cost_per_1k_usd,
            baseline_cost_per_1k_usd=baseline.cost_per_1k_usd,
        ),
        "prompt_digest": opening.prompts[opening.chosen],
        "inputs": opening.inputs,
        "pipeline_sha": opening.pipeline_sha,
        "ledger": Citation(opening=scoring.hash, last=scoring.last_hash),
    }


def _breaches(baseline: ScoreEntry, chosen: ScoreEntry, rule: Rule) -> tuple[str, ...]:
    """Losses that no gain elsewhere can offset."""
    found = [
        f"`{name}` is below its floor of {floor:g}"
        for name, floor in rule.floors.items()
        if chosen.evals.get(name, floor) < floor
    ]
    if regressed := sum(chosen.cases[i] < baseline.cases[i] for i in baseline.must_not_regress):
        found.append(f"{regressed} of the must-not-regress cases got worse")
    return tuple(found)
