"""A proposal's manifest, for tests of how a result is worded."""

from promptsearch.records.manifest import Manifest

RULE = "A refund request is billing, even when it names a fault."


def manifest(block=RULE, **changes):
    fields = {
        "run_id": "opt-2026-11-18-a",
        "target": "triage",
        "verdict": "proposed",
        "seeds": [7, 13],
        "task": {"model": "small"},
        "proposer": {"model": "large"},
        "tuning_cases": "evalset@e#tuning",
        "holdout_cases": "evalset@e#holdout",
        "holdout_scorings_used": 2,
        "holdout_scorings_per_quarter": 6,
        "rule": {"margin": 0.01},
        "finalists": {
            "seed13": {"score": 0.85, "gain": 0.04, "tokens": 22, "error_to_best": 0.02},
            "seed7": {"score": 0.86, "gain": 0.05, "tokens": 90, "error_to_best": 0},
        },
        "scores": {
            "baseline": 0.8,
            "winners": {"seed7": 0.83, "seed13": 0.821},
            "proposed": "seed13",
            "gain": 0.021,
            "paired_ci_vs_baseline": [0.004, 0.038],
            "cases": 1200,
            "left_out": 3,
            "repeats": 1,
            "disagreement": 0.1,
            "detectable_gain": 0.03,
        },
        "budget": {"tokens": 22, "baseline_tokens": 8, "added_p95_ms": 41.2},
        "constraints": {"rejected_candidates": 4, "reject_reasons": {"length": 4}, "max_added_p95_ms": 60},
        "convergent_instructions": [{"text": block, "seeds": [7, 13]}],
        "validation": {
            "baseline": 0.81,
            "cases": 75,
            "fixed": 5,
            "broken": 2,
            "block_worth": [{"block": block, "worth": 0.04, "interval": [-0.01, 0.09], "cases": 75}],
        },
        "inputs": {"prompt": "p", "evalset": "e", "config": "c"},
        "pipeline_sha": "ab" * 20,
    }
    return Manifest.model_validate(fields | changes)
