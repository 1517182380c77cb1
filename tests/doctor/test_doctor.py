import json

from tests.support import parity
from tests.support.calls import failure
from tests.support.servers import model_config


def findings(workspace, code):
    listed = json.loads(workspace.cli("doctor", "--json", code=code).stdout)["findings"]
    return {each["check"]: each for each in listed}


def test_a_sound_project_costs_one_call_a_model_and_shows_the_exact_request(workspace, model, github):
    found = findings(workspace, 0)
    checks = ("config", "git", "token", "data", "search", "ledger", "task", "proposer")
    assert {name: each["state"] for name, each in found.items()} == dict.fromkeys(checks, "ok")
    assert [call.model for call in model.calls] == ["task", "proposer"]
    assert found["task"]["request"] == model.calls[0].body
    tuning = [case["input"] for case in parity.cases() if case["split"] == "tuning"]
    assert model.calls[0].messages[-1]["content"] in tuning
    assert (workspace.ledger(), workspace.git("status", "--porcelain", "--ignored")) == ([], "")


def test_every_fault_is_shown_with_its_cure(workspace, model):
    workspace.configure({"models.task.api_key_env": "NOT_SET", "search.budget": {"calls": 10}})
    model.answer = lambda call: failure(404, "no such model")
    said = workspace.cli("doctor", code=1).stdout
    for cure in (
        "NOT_SET is not set",
        "The minimum is",
        "Commit first",
        "Check `model`",
        "GITHUB_TOKEN is not set",
    ):
        assert cure in said
    assert "Faults to fix: 4." in said
    assert parity.BASELINE.strip() in said


def test_a_broken_config_or_evalset_is_a_finding(workspace, model):
    workspace.write("cases.jsonl", "{oops\n")
    assert "cases.jsonl:1" in findings(workspace, 1)["data"]["detail"]
    workspace.configure({"serach": {}})
    assert "Did you mean `search`" in findings(workspace, 1)["config"]["detail"]
    assert model.calls == []


def test_the_model_to_migrate_to_is_tried_too(workspace, model):
    new = model_config(model, "new")
    workspace.configure({"targets.triage.models.migrate_to": new, "targets.triage.tolerance": 0.15})
    workspace.commit()
    model.answer = lambda call: failure(404) if call.model == "new" else "even"
    assert [name for name, each in findings(workspace, 1).items() if each["state"] == "fault"] == [
        "migrate_to"
    ]
