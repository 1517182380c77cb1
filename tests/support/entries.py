"""Ledger entries made without a run."""

from datetime import UTC, datetime

from promptsearch.records.entries import CaseHashes, OpenEntry, ScoreEntry
from promptsearch.records.terms import Fingerprint, Rule

NOVEMBER = datetime(2026, 11, 18, tzinfo=UTC)
TASK = {"provider": "openai", "model": "task"}


def opening(run_id="run", holdout="h1 h2", tuning="t1", validation="v1", seen_ids="", **changes):
    cases = CaseHashes(tuning=tuning, validation=validation, holdout=holdout, left_out="", seen_ids=seen_ids)
    fields = {
        "time": NOVEMBER,
        "run_id": run_id,
        "target": "triage",
        "cases": cases,
        "holdout_digest": holdout[:64],
        "prompts": {"baseline": "old", "seed7": f"new in {run_id}"},
        "chosen": "seed7",
        "rule": Rule(margin=0.01),
        "repeats": 1,
        "task": TASK,
        "inputs": Fingerprint(prompt="old", evalset="cases", config="config"),
        "pipeline_sha": "0" * 40,
    }
    return OpenEntry(**fields | changes)


def score(opened, opening_hash, name, cases=(1.0, 0.0)):
    return ScoreEntry(
        time=opened.time,
        run_id=opened.run_id,
        target=opened.target,
        opening=opening_hash,
        name=name,
        revision=name,
        prompt=opened.prompts[name],
        evalset=opened.inputs.evalset,
        task=opened.task,
        score=sum(cases) / len(cases),
        cases=cases,
        clusters=range(len(cases)),
        tokens=10,
    )
