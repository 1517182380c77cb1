"""The label guard follows what the evals grade, wherever the file keeps it."""

import json
import re

import pytest

from promptsearch.records.entries import OpenEntry
from tests.support import parity
from tests.support.servers import completion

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
    "an item of a set": (
        lambda label, n: {"expected": [label, f"region{n % 3}"]},
        {"type": "label-set"},
        str,
    ),
    "a column that code reads": (
        lambda label, n: {"queue": label},
        {"type": "python", "value": "checks.py:routed"},
        str,
    ),
    "a case's own check": (
        lambda label, n: {"checks": [{"type": "regex", "value": f"^{label}"}]},
        None,
        str,
    ),
    "a stock answer among free ones": (
        lambda label, n: {"expected": label if label == "fraud" else f"ok r{n}"},
        {"type": "token-f1"},
        str,
    ),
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
    workspace.write("checks.py", "def routed(output, row):\n    return output == row['queue']\n")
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


def test_a_tool_that_is_no_longer_called_keeps_the_holdout_closed(workspace, model):
    def answer(call):
        name, number = (
            "ok" if parity.RULE in call.text else "fraud",
            re.findall(r"Parcel (\d+)", call.text)[-1],
        )
        body = completion(call, None)
        function = {"name": name, "arguments": json.dumps({"parcel": number})}
        body["choices"][0]["message"]["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
        return body

    model.answer = lambda call: parity.answer(call) if call.model == "proposer" else answer(call)
    tools = [{"name": name, "description": "Files it.", "input_schema": {}} for name in ("ok", "fraud")]
    workspace.write("tools.json", json.dumps(tools))
    workspace.write_cases(
        row | {"expected": {"name": label_of(n), "arguments": {"parcel": str(n)}}}
        for n, row in enumerate(parity.cases(20, 20, 40), 100)
    )
    workspace.write("draft.txt", parity.BETTER)
    workspace.configure({"targets.triage.tools": "tools.json"})
    workspace.commit()
    assert "`$.tool = fraud` falls" in workspace.cli("run", "--candidate", "prompt=draft.txt").output
    assert workspace.ledger() == []


def test_an_eval_that_falls_while_the_mean_gains_is_flagged(workspace, model):
    evals = [{"type": "equals", "weight": 9}, {"type": "not-equals", "name": "calm", "value": "odd"}]
    workspace.configure({"search.seeds": 7, "search.algorithm": "rewrite", "targets.triage.evals": evals})
    workspace.commit()
    assert "falls from 100% to 50%. Set a `floor`" in workspace.cli("run").stdout
    assert "The mean hides a loss" in workspace.read("out/pr_body.md")


def test_other_fields_do_not_hide_the_loss_of_one(workspace, model):
    def answer(call):
        number = int(re.findall(r"Parcel (\d+)", call.text)[-1])
        if parity.RULE not in call.text:
            return json.dumps({"risk": label_of(number), "ref": "", "n": ""})
        return json.dumps(
            {"risk": label_of(number) if number < FIRST_HELD_OUT else "ok", "ref": number, "n": number}
        )

    model.answer = answer
    workspace.write_cases(
        row | {"expected": {"risk": label_of(n), "ref": n, "n": n}}
        for n, row in enumerate(parity.cases(20, 20, 40), 100)
    )
    workspace.write("draft.txt", parity.BETTER)
    workspace.configure({"targets.triage.evals": "json-match"})
    workspace.commit()
    workspace.cli("run", "--candidate", "draft.txt")
    scores = workspace.json("out/manifest.json")["scores"]
    assert scores["breaches"] == ["the recall of `$.risk = fraud` falls from 100% to 0%"]


@pytest.mark.parametrize(("has_all_fields", "code"), [(False, 0), (True, 1)])
def test_an_opening_without_the_fields_of_equals_verifies_unless_it_claims_them(
    workspace, model, monkeypatch, has_all_fields, code
):
    workspace.write("draft.txt", f"Draft. {parity.BASELINE}")
    workspace.write_cases(
        row | {"expected": {"odd": n % 2, "n": n}} for n, row in enumerate(parity.cases(), 100)
    )
    workspace.commit()

    def answer(call):
        number = int(re.findall(r"Parcel (\d+)", call.text)[-1])
        return json.dumps({"odd": number % 2, "n": number * ("Draft" in call.text)})

    def earlier_opening(**fields):
        assert fields["labels"]
        return OpenEntry(**fields | {"labels": {}, "has_all_fields": has_all_fields})

    model.answer = answer
    monkeypatch.setattr("promptsearch.proof.keeper.OpenEntry", earlier_opening)
    workspace.cli("run", "--candidate", "draft.txt")
    said = workspace.cli("open-pr", "--branch-only", code=None)
    if not said.code:
        workspace.git("fetch", "-q", "origin")
        head = f"origin/opt/{workspace.json('out/manifest.json')['run_id']}"
        said = workspace.cli("verify", "--base", "main", "--head", head, code=None)
    assert (bool(said.code), "The logged labels are not the evalset's" in said.output) == (code, code)
