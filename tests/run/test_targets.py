TARGET = {"prompt": "prompts/triage", "evalset": "cases.jsonl"}


def test_one_target_failing_does_not_lose_the_others(workspace, model):
    others = {
        "broken": {**TARGET, "evalset": "missing.jsonl"},
        "off": {**TARGET, "enabled": False},
        "gated": {**TARGET, "optimize": False},
    }
    workspace.configure({"targets": {**others, "triage": TARGET}})
    workspace.commit()
    result = workspace.cli("run", code=2)
    assert "broken: missing.jsonl: no such file" in result.stderr
    assert "`enabled: false`" in result.stdout
    assert "`optimize: false`" in result.stdout
    manifest = workspace.json("out/triage/manifest.json")
    assert manifest["verdict"] == "proposed"
    assert manifest["run_id"].endswith("-a-triage")
    assert workspace.git("status", "--porcelain") == ""


def test_a_target_above_its_goal_is_skipped(workspace, model):
    workspace.configure({"targets.triage.goal": 0.4})
    workspace.commit()
    workspace.cli("run")
    assert workspace.json("out/manifest.json")["verdict"] == "skipped"
    assert len(model.calls) == 16
    assert workspace.ledger() == []
    assert "nothing to propose" in workspace.cli("open-pr", "--branch-only").stdout


def test_the_minimum_size_is_configurable(workspace, model):
    workspace.configure({"targets.triage.min_cases.validation": 17})
    assert "16 validation cases (it needs 17)" in workspace.cli("run", code=2).stderr


def test_searching_on_the_holdout_is_refused(workspace, model):
    assert "never searches on the holdout" in workspace.cli("run", "--split", "holdout", code=2).stderr
    assert model.calls == []
