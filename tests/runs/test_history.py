"""`promptsearch history`, and the parts of `status` that come from the ledger and the forge."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from promptsearch.git import Repo
from promptsearch.records.manifest import Manifest
from promptsearch.runs.log import log_run, read_runs
from tests.support import parity
from tests.support.workspace import Workspace


def history(workspace):
    (found,) = json.loads(workspace.cli("history", "--json").stdout)["targets"]
    return found


def gains(workspace):
    totals = history(workspace)["totals"]
    return totals["fates"], totals["merged_gain"], totals["live_gain"]


def merge(workspace):
    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q")
    workspace.git(
        "merge", "-q", "--no-ff", "--no-edit", f"origin/opt/{workspace.json('out/manifest.json')['run_id']}"
    )
    workspace.git("push", "-q")


def test_a_fresh_clone_knows_every_full_run_and_its_spend(workspace, model, tmp_path):
    spends = []
    for answer in (lambda call: "even", parity.answer, parity.answer):
        model.answer = answer
        workspace.cli("run")
        spends.append(workspace.json("out/manifest.json")["spend"])
    workspace.cli("run", "--search-only")

    workspace.git("clone", "-q", "--depth=1", (tmp_path / "origin.git").as_uri(), tmp_path / "clone")
    found = history(Workspace(tmp_path / "clone"))
    assert [(run["verdict"], run["gain"]) for run in found["runs"]] == [
        ("no_candidate", None),
        ("proposed", 0.5),
        ("repeat", None),
    ]
    assert [run["spend"] for run in found["runs"]] == spends
    assert found["totals"]["usd"] == pytest.approx(sum(spend["usd"] for spend in spends))
    assert found["holdout"]["lifetime"] == 1


def test_a_gain_is_live_from_its_promotion_until_its_rollback(workspace, model):
    workspace.cli("run")
    merge(workspace)
    assert gains(workspace) == ({"merged, not promoted": 1}, 0.5, 0)

    workspace.cli("promote", "triage", "v2")
    workspace.commit()
    assert gains(workspace) == ({"merged": 1}, 0.5, 0.5)
    assert "per live point" in workspace.cli("history").stdout

    workspace.git("switch", "-q", "-c", "hotfix")
    workspace.cli("promote", "triage", "v1")
    workspace.commit("Roll triage back\n\nIncident 12: parcels were misrouted.")
    workspace.git("switch", "-q", "main")
    workspace.git("merge", "-q", "--no-ff", "--no-edit", "hotfix")
    workspace.git("push", "-q")
    assert gains(workspace) == ({"merged, rolled back": 1}, 0.5, 0)
    said = workspace.cli("history").stdout
    assert "v2-optimised.txt to v1.txt" in said
    assert "Incident 12: parcels were misrouted." in said

    workspace.cli("promote", "triage", "v2")
    workspace.commit()
    assert gains(workspace) == ({"merged": 1}, 0.5, 0.5)
    assert len(history(workspace)["rollbacks"]) == 1


def test_reverting_a_one_file_prompt_is_a_rollback(workspace, model):
    workspace.write("prompt.txt", parity.BASELINE)
    workspace.configure({"targets.triage.prompt": "prompt.txt"})
    workspace.commit()
    workspace.cli("run")
    merge(workspace)
    assert gains(workspace) == ({"merged": 1}, 0.5, 0.5)
    workspace.git("revert", "--no-edit", "-m", "1", "HEAD")
    workspace.git("push", "-q")
    assert gains(workspace) == ({"merged, rolled back": 1}, 0.5, 0)
    assert history(workspace)["rollbacks"][0]["note"].startswith("Revert")


def test_the_forge_tells_what_awaits_review_and_how_it_ended(workspace, model, forge):
    workspace.cli("run")
    workspace.cli("open-pr")
    status = json.loads(workspace.cli("status", "--json").stdout)
    assert [each["number"] for each in status["candidates"]] == [1]
    assert [(each["used"], each["allowed"]) for each in status["holdouts"]] == [(1, 6)]
    assert status["unchecked"] == {}
    assert history(workspace)["runs"][0]["hours_to_first_review"] is None

    forge.review(1, "COMMENT")
    workspace.write("prompts/triage/v1.txt", "Odd or even?\n")
    workspace.commit()
    workspace.cli("close-stale")
    (run,) = history(workspace)["runs"]
    assert (run["pull_request"], run["fate"]) == (1, "closed as stale")
    assert 0 <= run["hours_to_first_review"] < 0.1
    assert "Awaiting review\n  none" in workspace.cli("status").stdout


def test_time_to_first_review_and_a_closing_by_a_person(workspace, model, github):
    workspace.cli("run")
    workspace.cli("open-pr")
    github.age(1, days=3)
    github.review(1, "REQUEST_CHANGES")
    github.api("PATCH", "pulls/1", state="closed")
    said = workspace.cli("history").stdout
    assert "after 3.0 days (median)" in said
    assert "#1 closed by a person" in said


def test_what_is_out_of_reach_is_named_and_never_shown_as_empty(workspace, model):
    workspace.git("remote", "remove", "origin")
    workspace.cli("run")
    said = workspace.cli("status").stdout
    assert "proposed" in said
    assert "1 of 6 scorings used" in said
    assert "Not checked\n  pull requests: This repository has no `origin`." in said
    assert history(workspace)["totals"]["runs_of_unknown_cost"] == 0

    workspace.git("remote", "add", "origin", workspace.root / "missing.git")
    status = json.loads(workspace.cli("status", "--json").stdout)
    assert (status["candidates"], status["holdouts"]) == (None, [])
    assert set(status["unchecked"]) == {"pull requests", "the ledger"}
    assert "Could not fetch" in workspace.cli("history").stdout


def test_a_refused_runs_log_is_only_a_note(workspace, model, tmp_path):
    hook = tmp_path / "origin.git/hooks/update"
    hook.write_text('#!/bin/sh\ntest "$1" != refs/heads/promptsearch/runs\n')
    hook.chmod(0o755)
    assert "promptsearch/runs was not updated" in workspace.cli("run").stderr
    assert workspace.json("out/status.json")["state"] == "completed"
    assert "the cost of 1 run is unknown" in workspace.cli("history").stdout


def test_runs_that_finish_together_are_all_logged(workspace, model):
    workspace.cli("run", "--search-only")
    manifest, repo = Manifest.parse(workspace.read("out/manifest.json"), ""), Repo.containing(workspace.root)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: log_run(repo, manifest.model_copy(update={"run_id": name})), "abcd"))
    assert sorted(entry.run_id for entry in read_runs(repo)) == list("abcd")
