"""Grades given outputs through `promptsearch eval`, and a judge that a test scripts."""

import json

from tests.support.servers import model_config


def use_outputs(workspace, model, evals, rows, changes=None):
    """Each row is a validation case. The task model answers it with the row's `says`."""
    cases = [{"input": f"case {n}", "split": "validation", **row} for n, row in enumerate(rows)]
    says = {case["input"]: case.pop("says", "") for case in cases}
    model.answer = lambda call: says[call.messages[-1]["content"]]
    workspace.write_cases(cases)
    workspace.configure(
        {"targets.triage.evals": evals, "targets.triage.min_cases.validation": 1, **(changes or {})}
    )


def evaluated(workspace, *arguments, code=0):
    return json.loads(workspace.cli("eval", "--json", *arguments, code=code).stdout)["results"]


def grades(workspace, count):
    """Score and reason by row. The reason of a full score is not shown."""
    (result,) = evaluated(workspace)
    assert result["cases"] == count
    failures = {each["input"]: (each["score"], each["reason"]) for each in result["failures"]}
    return [failures.get(f"case {n}", (1, "")) for n in range(count)]


def use_judge(workspace, model, judge, name="claude-judge"):
    """`judge(data, call)` gives the reply to what the judge was sent."""
    others = model.answer
    model.answer = lambda call: (
        judge(json.loads(call.messages[-1]["content"]), call) if call.model == name else others(call)
    )
    workspace.configure({"models.judge": model_config(model, name, temperature=0, max_tokens=64)})


def verdict(score, reason="so it is"):
    return json.dumps({"reason": reason, "score": score})
