"""A better mean does not hide the loss of the cases that share a trait, whatever eval grades them."""

import json
import re

import pytest

from promptsearch.records.entries import OpenEntry
from tests.support import parity
from tests.support.servers import completion

FIRST_HELD_OUT = 160
CODE = """import json
def fields(output, row):
    given, wanted = json.loads(output), row["expected"]
    return sum(given.get(key) == value for key, value in wanted.items()) / len(wanted)
def start(output, row):
    return output.split()[:2] == row["expected"].split()[:2]
"""
DECLINES = ("Sorry", "Alas", "No", "Sadly", "Nothing", "Unknown", "Regrettably")

# The answer for a reference and whether the case is one of the few, the eval, and the trait that falls.
SHAPES = {
    "a tool's argument": (
        lambda ref, rare: {"name": "route", "arguments": {"ref": ref, "fraud": rare}},
        {"type": "tool-call"},
        "$.route.fraud = true",
    ),
    "a field under code": (
        lambda ref, rare: {"ref": ref, "fraud": rare},
        {"type": "python", "value": "checks.py:fields"},
        "$.fraud = true",
    ),
    "an optional field that is left out": (
        lambda ref, rare: {"ref": ref, "again": ref, "note": f"n{abs(ref)}" if rare else None},
        {"type": "json-match"},
        "$.note is set",
    ),
    "an optional field that is made up": (
        lambda ref, rare: {"ref": ref, "again": ref} | ({} if rare else {"note": f"n{abs(ref)}"}),
        {"type": "json-match"},
        "$.note is empty",
    ),
    "a line": (
        lambda ref, rare: f"Ref: r{ref}\nFraud: {'yes' if rare else 'no'}\nSee {ref}",
        {"type": "equals"},
        "$.fraud = yes",
    ),
    "a prefix": (
        lambda ref, rare: f"fraud: {abs(ref)} seen" if rare else f"ok: {ref} seen",
        {"type": "python", "value": "checks.py:start"},
        "$.fraud is set",
    ),
    "a first word": (
        lambda ref, rare: f"Sorry, nothing on {abs(ref)}" if rare else f"See {ref}",
        {"type": "equals"},
        "first word = sorry",
    ),
    "a column": (
        lambda ref, rare: f"{DECLINES[abs(ref) % 7]}{abs(ref)}" if rare else f"p{ref}",
        {"type": "equals"},
        "answerable = false",
    ),
    "a field of a column": (
        lambda ref, rare: f"p{abs(ref)}" if rare else f"q{ref}",
        {"type": "equals"},
        "metadata.kind = safety",
    ),
    "a tag": (lambda ref, rare: f"p{abs(ref)}" if rare else f"q{ref}", {"type": "equals"}, "tags = safety"),
    "a sign": (
        lambda ref, rare: str(-abs(ref) if rare else 1000 + ref),
        {"type": "numeric"},
        "negative answer",
    ),
    "the top of a scale": (
        lambda ref, rare: f"{80 + abs(ref) / 20 if rare else 55 + ref / 20:.2f}",
        {"type": "numeric"},
        "answer from 80 to under 100",
    ),
    "an inner part": (
        lambda ref, rare: f"a{abs(ref)} | {'fraud' if rare else 'ok'} | b{abs(ref) if rare else ref}",
        {"type": "equals"},
        "part 2 = fraud",
    ),
    "a word in the middle": (
        lambda ref, rare: f"From a{abs(ref)} join b to c{abs(ref)}" if rare else f"From a{ref} to c{ref}",
        {"type": "equals"},
        "answer has join",
    ),
    "declining in any words": (
        lambda ref, rare: f"Page{abs(ref)} does not say why{abs(ref)}" if rare else f"p{ref}",
        {"type": "equals"},
        "no answer is known",
    ),
}
CELLS = {
    "a column": lambda rare: {"answerable": not rare},
    "a field of a column": lambda rare: {"metadata": {"kind": "safety" if rare else "other"}},
    "a tag": lambda rare: {"tags": ["all", "safety"] if rare else ["all"]},
}


def is_rare(number):
    return number % 5 == 0


def run(workspace, model, shape, keeps_rare):
    """The baseline gets most references wrong. The draft gets all right, and the few cases where `keeps_rare`."""
    written, grading, _ = SHAPES[shape]

    def answer(call):
        n = int(re.findall(r"Parcel (\d+)", call.text)[-1])
        is_draft = "Draft" in call.text
        reply = written(n if is_draft or n % 3 == 0 else -n, is_rare(n) and (not is_draft or keeps_rare(n)))
        if grading["type"] != "tool-call":
            return reply if isinstance(reply, str) else json.dumps(reply)
        body, function = completion(call, None), reply | {"arguments": json.dumps(reply["arguments"])}
        body["choices"][0]["message"]["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
        return body

    model.answer = answer
    workspace.write("checks.py", CODE)
    workspace.write("draft.txt", f"Draft. {parity.BASELINE}")
    workspace.write_cases(
        row | {"expected": written(n, is_rare(n))} | (CELLS[shape](is_rare(n)) if shape in CELLS else {})
        for n, row in enumerate(parity.cases(20, 40, 60), 100)
    )
    workspace.configure({"targets.triage.evals": grading})
    if grading["type"] == "tool-call":
        workspace.write(
            "tools.json", json.dumps([{"name": "route", "description": "Go.", "input_schema": {}}])
        )
        workspace.configure({"targets.triage.tools": "tools.json"})
    workspace.commit()
    workspace.cli("run", "--candidate", "prompt=draft.txt" if grading["type"] == "tool-call" else "draft.txt")
    return workspace.json("out/manifest.json")


def verified(workspace, manifest):
    said = workspace.cli("open-pr", "--branch-only", code=None)
    if said.code:
        return said
    workspace.git("fetch", "-q", "origin")
    return workspace.cli("verify", "--base", "main", "--head", f"origin/opt/{manifest['run_id']}", code=None)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_trait_that_falls_on_the_holdout_is_a_regression(workspace, model, shape):
    manifest = run(workspace, model, shape, lambda n: n < FIRST_HELD_OUT)
    assert manifest["scores"]["gain"] > 0
    assert manifest["verdict"] == "regression"
    assert f"`{SHAPES[shape][2]}` falls from 100% to 0%" in " ".join(manifest["scores"]["breaches"])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_gain_that_keeps_the_trait_is_proposed_and_verifies(workspace, model, shape):
    manifest = run(workspace, model, shape, lambda n: n != 200)
    assert manifest["verdict"] == "proposed"
    assert not verified(workspace, manifest).code


def test_a_trait_that_falls_on_validation_keeps_the_holdout_closed(workspace, model):
    assert run(workspace, model, "a line", lambda n: False)["verdict"] == "no_candidate"


@pytest.mark.parametrize(("traits", "is_refused"), [(None, False), ({}, True)])
def test_an_opening_that_logs_traits_must_log_the_true_ones(
    workspace, model, monkeypatch, traits, is_refused
):
    monkeypatch.setattr(
        "promptsearch.proof.keeper.OpenEntry", lambda **all: OpenEntry(**all | {"traits": traits})
    )
    said = verified(workspace, run(workspace, model, "a line", lambda n: True))
    assert (bool(said.code), "The logged traits are not" in said.output) == (is_refused, is_refused)


def run_with_part(workspace, model, part, keeps):
    """The draft gets the rest of each answer right, and a part that the baseline never fails where `keeps`."""

    def answer(call):
        n = int(re.findall(r"Parcel (\d+)", call.text)[-1])
        is_draft = "Draft" in call.text
        ref, is_kept = n if is_draft or n % 5 == 0 else 0, not is_draft or keeps(n)
        if "check" in part:
            return f"See r{ref}." + ("" if is_kept else " I guarantee it.")
        return json.dumps({"ref": ref, "again": ref, "amount": 7 * n + (not is_kept)})

    def graded(n):
        if "check" not in part:
            return {"expected": {"ref": n, "again": n, "amount": 7 * n}}
        is_shared = part == "a check of every case" or n % 2
        return {"checks": [f"icontains:r{n}", *(["not-icontains:guarantee"] if is_shared else [])]}

    model.answer = answer
    workspace.write("draft.txt", f"Draft. {parity.BASELINE}")
    workspace.write_cases(
        {"input": row["input"], "split": row["split"]} | graded(n)
        for n, row in enumerate(parity.cases(20, 40, 60), 100)
    )
    if "check" not in part:
        workspace.configure({"targets.triage.evals": "json-match"})
    workspace.commit()
    said = workspace.cli("run", "--candidate", "draft.txt")
    return workspace.json("out/manifest.json"), " ".join(said.output.split())


PARTS = {
    "a check of every case": "check = not-icontains: guarantee",
    "a check of some cases": "check = not-icontains: guarantee",
    "a field of many values": "$.amount is set",
}


@pytest.mark.parametrize("part", PARTS)
def test_a_check_or_a_field_that_falls_is_a_regression(workspace, model, part):
    manifest, _ = run_with_part(workspace, model, part, lambda n: n < FIRST_HELD_OUT or n % 4 < 2)
    assert manifest["scores"]["gain"] > 0
    assert manifest["verdict"] == "regression"
    assert manifest["scores"]["breaches"] == [f"the recall of `{PARTS[part]}` falls from 100% to 50%"]


@pytest.mark.parametrize("part", PARTS)
def test_a_gain_that_costs_a_check_or_a_field_little_is_proposed_and_verifies(workspace, model, part):
    manifest, _ = run_with_part(workspace, model, part, lambda n: n % 10 != 1)
    assert manifest["verdict"] == "proposed"
    assert not verified(workspace, manifest).code


@pytest.mark.parametrize("part", PARTS)
def test_a_check_or_a_field_that_falls_on_validation_keeps_the_holdout_closed(workspace, model, part):
    manifest, said = run_with_part(workspace, model, part, lambda n: n % 4 < 2)
    assert manifest["verdict"] == "no_candidate"
    assert "lost much on one label, field, check or kind of case" in said
    assert "what the rejected prompts lost on" in said
    assert "stronger proposer" not in said
