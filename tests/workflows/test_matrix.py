import json
import re

from tests.support import parity

TRIAGE = {"prompt": "prompts/triage", "evalset": "cases.jsonl"}


def matrix(workspace, *options):
    return json.loads(workspace.cli("matrix", *options).stdout)


def test_it_lists_the_targets_to_optimise_and_calls_no_model(workspace, model):
    workspace.configure(
        {"targets.off": TRIAGE | {"enabled": False}, "targets.gated": TRIAGE | {"optimize": False}}
    )
    workspace.commit()

    found = matrix(workspace, "--target", "", "--seeds", "")

    assert re.fullmatch(r"opt-\d{4}-\d\d-\d\d-a", found.pop("run_id"))
    commit = workspace.git("rev-parse", "HEAD")
    assert found == {"commit": commit, "targets": ["triage"], "seeds": [7, 13, 29], "refused": []}
    assert matrix(workspace, "--target", "triage", "--seeds", "2, 1")["seeds"] == [1, 2]
    assert "`optimize` off" in workspace.cli("matrix", "--target", "gated", code=2).stderr
    assert "Did you mean `triage`" in workspace.cli("matrix", "--target", "triag", code=2).stderr
    assert "256 jobs" in workspace.cli("matrix", "--seeds", ",".join(map(str, range(257))), code=2).stderr
    assert not model.calls


def test_a_spent_holdout_is_refused_and_the_other_targets_go_on(workspace, model):
    others = [case | {"input": f"{case['input']} late", "id": f"l{case['id']}"} for case in parity.cases()]
    workspace.write_cases(others, "late.jsonl")
    workspace.configure(
        {"holdout.scorings_per_quarter": 1, "targets.late": TRIAGE | {"evalset": "late.jsonl"}}
    )
    workspace.commit()
    workspace.cli("run", "--target", "triage", "--seeds", "7")

    done = workspace.cli("matrix")

    found = json.loads(done.stdout)
    assert (found["targets"], found["refused"]) == (["late"], ["triage"])
    assert not workspace.ledger()[0]["run_id"].startswith(found["run_id"])
    assert "1 of its 1 scorings" in done.stderr
    assert workspace.cli("matrix", "--target", "triage", code=2).stdout == ""


def test_a_rerun_of_all_jobs_does_not_search_for_a_holdout_that_it_has_opened(workspace, model):
    workspace.env.update(GITHUB_RUN_ID="41", GITHUB_RUN_ATTEMPT="2")
    assert matrix(workspace)["targets"] == ["triage"]
    workspace.cli("run", "--seeds", "7")

    assert "start a new run" in workspace.cli("matrix", code=2).stderr
    workspace.env.update(GITHUB_RUN_ID="42")
    assert matrix(workspace)["targets"] == ["triage"]


def test_an_origin_that_cannot_be_reached_is_an_outside_failure(workspace, model, tmp_path):
    workspace.git("remote", "set-url", "origin", tmp_path / "gone.git")
    assert workspace.cli("matrix", code=3).stdout == ""


def test_the_jobs_of_a_target_that_is_above_its_goal_all_succeed(workspace, model):
    workspace.configure({"targets.triage.goal": 0.1})
    workspace.commit()
    run_id = matrix(workspace)["run_id"]

    workspace.cli("run", "--search-only", "--run-id", run_id, "--seeds", 7, "--all-seeds", 7, "--out", "part")
    workspace.cli("run", "--from", "part")

    assert "nothing to propose" in workspace.cli("open-pr").stdout
    assert workspace.cli("report", "--markdown").stdout
    assert not workspace.ledger()
