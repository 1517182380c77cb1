import json

import pytest

from tests.support import parity


def propose(workspace, config):
    workspace.cli("run", "--config", config, "--seeds", "7")
    branch = workspace.cli("open-pr", "--config", config, "--branch-only").stdout.split()[-1]
    workspace.git("fetch", "-q")
    return f"origin/{branch}"


@pytest.mark.parametrize("prompt", ["second.txt", "prompts/triage"])
def test_a_candidate_and_a_run_belong_to_the_config_that_measured_them(workspace, model, prompt):
    workspace.write("second.txt", parity.BASELINE)
    workspace.write_cases(parity.cases(holdout=34), "second.jsonl")
    second = workspace.read("search.yaml").replace("prompts/triage", prompt)
    workspace.write("second.yaml", second.replace("cases.jsonl", "second.jsonl"))
    workspace.commit()
    assert (
        "Verified"
        in workspace.cli("verify", "--base", "main", "--head", propose(workspace, "second.yaml")).stdout
    )
    for config, runs in {"search.yaml": 0, "second.yaml": 1}.items():
        (target,) = json.loads(workspace.cli("history", "--config", config, "--json").stdout)["targets"]
        assert len(target["runs"]) == runs


def test_an_old_copy_of_the_config_does_not_keep_a_candidate_fresh(workspace, model):
    workspace.write("copy.yaml", workspace.read("search.yaml"))
    workspace.commit()
    branch = propose(workspace, "search.yaml")
    workspace.configure({"models.task.model": "other"})
    workspace.commit()
    assert "stale" in workspace.cli("verify", "--base", "main", "--head", branch, code=1).stdout
