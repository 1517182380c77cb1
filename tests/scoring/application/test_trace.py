"""Evals that grade what an application returned beside its output."""

import json

import pytest

from tests.support.applications import use_application
from tests.support.servers import model_config

APPLICATION = """
    def answer(prompt, case):
        return {"output": truth(case), "trace": {"passages": [case["input"], "two\\nlines"], "hops": 2}}
"""
CHECKS = """\
def with_trace(output, row, trace):
    return trace.pop("passages") == [row["input"], "two\\nlines"] and trace == {"hops": 2}

def without(output, row, other="kept"):
    return other == "kept"
"""
FAITHFUL = {"type": "llm-rubric", "name": "faithful", "value": "Keeps to the passages", "trace": True}


def configure(workspace, model, evals):
    workspace.write("checks.py", CHECKS)
    model.answer = lambda call: '{"score": 1}'
    changes = {"models.judge": model_config(model, "judge"), "targets.triage.evals": evals}
    use_application(workspace, APPLICATION, changes=changes | {"targets.triage.threshold": 1})


def test_python_evals_and_judges_get_the_trace_when_they_ask_for_it(workspace, model):
    python = [{"type": "python", "value": f"checks.py:{name}"} for name in ("with_trace", "without")]
    configure(workspace, model, [*python, FAITHFUL, {"type": "llm-rubric", "value": "Is polite"}])
    assert "100.0%" in workspace.cli("eval").output

    requests = [json.loads(call.messages[1]["content"]) for call in model.calls_to("judge")]
    assert len(requests) == 32
    for request, call in zip(requests, model.calls_to("judge"), strict=True):
        asks = request["criteria"] == FAITHFUL["value"]
        trace = {"passages": [request["case"]["input"], "two\nlines"], "hops": 2}
        assert request.get("trace") == (trace if asks else None)
        assert ('"trace"' in call.messages[0]["content"]) == asks


@pytest.mark.parametrize("each", [FAITHFUL, {"type": "python", "value": "checks.py:with_trace"}])
def test_a_trace_needs_an_application(workspace, model, each):
    workspace.write("checks.py", CHECKS)
    workspace.configure({"models.judge": model_config(model, "judge"), "targets.triage.evals": [each]})
    assert "only an `application` returns" in workspace.cli("eval", code=2).output
    assert not model.calls


def test_a_judge_that_reads_the_trace_is_calibrated_with_one(workspace, model):
    configure(workspace, model, [FAITHFUL])
    pairs = [{"input": f"Question {n}", "better": "yes", "worse": "no", "gap": 0.5} for n in range(10)]
    workspace.write_cases(pairs, "pairs.jsonl")
    assert "has no `trace`" in workspace.cli("calibrate", "pairs.jsonl", code=2).output
    workspace.write_cases([pair | {"trace": ["a passage"]} for pair in pairs], "pairs.jsonl")
    workspace.cli("calibrate", "pairs.jsonl", code=None)
    assert {json.loads(call.messages[1]["content"])["trace"][0] for call in model.calls} == {"a passage"}
