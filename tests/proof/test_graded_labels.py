"""The label guard follows what the evals grade, wherever the file keeps it."""

import json
import re

import pytest

from tests.support import parity

FIRST_HELD_OUT = 140

SHAPES = {
    "a field": (
        lambda label, n: {"expected": {"risk": label, "ref": f"r{n}"}},
        {"type": "json-match"},
        lambda label: json.dumps({"risk": label, "ref": ""}),
    ),
    "a path": (
        lambda label, n: {"expected": {"risk": label, "ref": f"r{n}"}},
        {"type": "equals", "extract": {"path": "risk"}},
        lambda label: json.dumps({"risk": label}),
    ),
    "a pattern": (
        lambda label, n: {"expected": f"It is number {n}.\nRisk: {label}"},
        {"type": "equals", "extract": {"pattern": "Risk: (.+)"}},
        "Risk: {}".format,
    ),
    "a column": (lambda label, n: {"queue": label}, {"type": "equals", "value": "{{queue}}"}, str),
}


def label_of(number):
    return "ok" if number % 5 else "fraud"


def run(workspace, model, shape, finds_fraud):
    """The baseline always answers `fraud`. The candidate finds every `ok`, and fraud where `finds_fraud`."""
    cells, grading, written = SHAPES[shape]

    def answer(call):
        if call.model == "proposer":
            return parity.answer(call)
        number = int(re.findall(r"Parcel (\d+)", call.text)[-1])
        if parity.RULE not in call.text:
            return written("fraud")
        return written(label_of(number) if finds_fraud(number) else "ok")

    model.answer = answer
    rows = enumerate(parity.cases(20, 20, 40), 100)
    workspace.write_cases(
        {"input": r["input"], "split": r["split"], **cells(label_of(n), n)} for n, r in rows
    )
    workspace.configure({"search.seeds": 7, "search.algorithm": "rewrite", "targets.triage.evals": grading})
    workspace.commit()
    workspace.cli("run")
    return workspace.json("out/manifest.json")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_label_that_falls_on_the_holdout_is_a_regression(workspace, model, shape):
    manifest = run(workspace, model, shape, lambda number: number < FIRST_HELD_OUT)
    assert manifest["scores"]["gain"] > 0
    assert manifest["verdict"] == "regression"
    assert "fraud` falls" in manifest["scores"]["breaches"][0]


def test_a_label_that_falls_on_validation_keeps_the_holdout_closed(workspace, model):
    assert run(workspace, model, "a column", lambda number: False)["verdict"] == "no_candidate"


def test_a_real_gain_on_a_field_verifies_and_claims_no_constant_answer(workspace, model):
    manifest = run(workspace, model, "a field", lambda number: True)
    body = workspace.read("out/pr_body.md")
    assert "`$.risk = fraud`" in body
    assert "$.ref" not in body
    assert "constant answer" not in body
    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q", "origin")
    workspace.cli("verify", "--base", "main", "--head", f"origin/opt/{manifest['run_id']}")
