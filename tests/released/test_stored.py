"""Today's commands on what the first release stored. `make.py` tells how each target was left.

When one of these fails, a user's files would fail too: change the code, never `stored/`.
"""

import json
from datetime import UTC, datetime

import pytest
import time_machine

from tests.released import world
from tests.support.calls import failure

SAME_QUARTER = datetime(2026, 12, 31, 23, tzinfo=UTC)
YEARS_LATER = datetime(2031, 5, 5, tzinfo=UTC)
SCORINGS = [
    ("merged", "eval"),
    ("merged", "proposed"),
    ("judged", "proposed"),
    ("migration", "proposed"),
    ("saving", "proposed"),
    ("finished", "proposed"),
    ("proving", "unfinished"),
]


@pytest.fixture(autouse=True)
def clock():
    """The date is set, so that no result depends on the day of the test."""
    with time_machine.travel(YEARS_LATER) as traveller:
        yield traveller


def printed(workspace, *arguments):
    return json.loads(workspace.cli(*arguments, "--json").stdout)


def scorings(workspace):
    return [(each["target"], each["outcome"]) for each in printed(workspace, "ledger")["scorings"]]


def history(workspace, target):
    (found,) = printed(workspace, "history", "--target", target)["targets"]
    return found


def text_on(workspace, branch, path):
    workspace.git("fetch", "-q", "origin", branch)
    return workspace.git("show", f"FETCH_HEAD:{path}") + "\n"


def candidate(workspace, target):
    workspace.git("fetch", "-q", "origin")
    (branch,) = workspace.git("branch", "--remotes", "--list", f"origin/opt/*-{target}").split()
    return branch


def verify(workspace, target, code=0):
    return workspace.cli("verify", "--base", "main", "--head", candidate(workspace, target), code=code).stdout


def run(workspace, target):
    return workspace.cli("run", "--target", target, "--out", f"out/{target}")


def open_pr(workspace, target):
    workspace.cli("open-pr", "--manifest", f"out/{target}/manifest.json", "--branch-only")


def test_the_commits_keep_the_ids_that_the_release_recorded(released, stored):
    origin = released.git("remote", "get-url", "origin")
    assert released.git("-C", origin, "show-ref") + "\n" == (stored / "branches.txt").read_text()


def test_the_ledger_lists_every_scoring(released):
    assert scorings(released) == SCORINGS
    proposal = printed(released, "ledger", "--target", "merged")["scorings"][1]
    assert (proposal["cases"], proposal["scores"]["baseline"]) == (32, 0.5)
    assert proposal["scores"][proposal["chosen"]] == 1


def test_history_joins_the_runs_log_to_the_ledger(released, stored):
    runs = history(released, "finished")["runs"]
    assert [(each["verdict"], each["gain"]) for each in runs] == [("no_candidate", None), ("proposed", 0.5)]
    manifest = json.loads((stored / "out/finished/manifest.json").read_text())
    assert runs[1]["spend"]["calls"] == manifest["spend"]["calls"]


def test_status_shows_the_runs_and_this_quarters_scorings(released, clock):
    clock.move_to(SAME_QUARTER)
    status = printed(released, "status")
    states = {each["target"]: each["state"] for each in status["runs"]}
    assert states == {"finished": "completed", "searching": "failed", "proving": "failed"}
    used = {each["target"]: each["used"] for each in status["holdouts"]}
    assert (used["merged"], used["proving"], used["searching"]) == (2, 1, 0)


def test_reports_are_built_for_finished_earlier_and_killed_runs(released):
    (earlier,) = (released.root / "out/finished/_earlier").iterdir()
    for folder, verdict in [("out/finished", "proposed"), (earlier, "no_candidate")]:
        (found,) = printed(released, "report", folder)["runs"]
        assert found["manifest"]["verdict"] == verdict
    for target in ("finished", "proving"):
        released.cli("report", f"out/{target}")
        assert world.RULE in released.read(f"out/{target}/report.html")


@pytest.mark.parametrize("target", ["judged", "migration", "saving"])
def test_an_open_candidate_verifies_until_its_cases_change(released, target):
    assert "Verified" in verify(released, target)
    released.write_cases(released.json_lines(f"cases/{target}.jsonl")[1:], f"cases/{target}.jsonl")
    released.commit()
    verify(released, target, code=1)


def test_an_open_candidate_is_held_to_its_prompts_blanks_only_by_a_refresh(released, monkeypatch):
    # The stored prompts have no blank, and their digests are in the ledger.
    monkeypatch.setattr("promptsearch.constraints.changed_blanks", lambda *_, **__: ["drops {day}"])
    assert "Verified under the rules" in verify(released, "saving")
    run_id = candidate(released, "saving").removeprefix("origin/opt/")
    assert "`template_tags`" in released.cli("refresh", run_id, "--branch-only").output


def test_the_calibration_still_holds_for_its_judge(released, server):
    """A run names the resolution before its first call, which is refused here to end it early."""
    server.answer = lambda call: failure(401)
    done = released.cli("run", "--target", "judged", "--out", "out/judged", code=3)
    assert "resolution of 25 points" in done.stderr


def test_the_merged_candidate_is_promoted_and_rolled_back(released):
    done = released.cli("promote", "merged", "v2")
    assert "Promoted" in done.stdout and "no manifest" not in done.output
    assert released.read("prompts/merged/current") == "v2-optimised.txt\n"
    released.commit("Promote")
    assert history(released, "merged")["totals"]["live_gain"] == 0.5
    assert "Rolled back" in released.cli("promote", "merged", "v1").stdout


def test_the_finished_run_becomes_a_candidate_that_verifies(released):
    open_pr(released, "finished")
    assert "Verified" in verify(released, "finished")
    prompt = released.git("show", f"{candidate(released, 'finished')}:prompts/finished/v2-optimised.txt")
    assert prompt == world.BETTER.strip()


def test_the_finished_run_is_applied_and_promoted(released):
    released.cli("apply", "--manifest", "out/finished/manifest.json")
    assert released.read("prompts/finished/v2-optimised.txt") == world.BETTER
    released.commit()
    assert "Promoted" in released.cli("promote", "finished", "v2").stdout


@pytest.mark.parametrize("target", ["searching", "proving"])
def test_a_killed_run_continues_and_pays_for_no_answer_twice(released, server, stored, target):
    run_id = released.json(f"out/{target}/status.json")["run_id"]
    run(released, target)

    manifest = released.json(f"out/{target}/manifest.json")
    assert (manifest["run_id"], manifest["verdict"]) == (run_id, "proposed")
    asked = {world.question(call) for call in server.calls_to("task")}
    assert asked and asked.isdisjoint((stored / "answered.txt").read_text().splitlines())
    assert [outcome for name, outcome in scorings(released) if name == target] == ["proposed"]
    open_pr(released, target)
    assert "Verified" in verify(released, target)


@pytest.mark.parametrize(
    ("date", "used"), [(SAME_QUARTER, 3), (YEARS_LATER, 1)], ids=["same quarter", "later"]
)
def test_a_new_scoring_extends_the_chain_and_the_old_ones_still_count(released, server, clock, date, used):
    clock.move_to(date)
    files = {"promptsearch/ledger": "holdout.jsonl", "promptsearch/runs": "runs.jsonl"}
    before = {branch: text_on(released, branch, path) for branch, path in files.items()}
    server.answer = lambda call: world.answer(call).replace("Say", "Tell")
    run(released, "merged")

    for branch, path in files.items():
        after = text_on(released, branch, path)
        assert after.startswith(before[branch]) and after != before[branch]
    assert scorings(released) == [*SCORINGS, ("merged", "proposed")]
    (budget,) = printed(released, "ledger", "--target", "merged")["budgets"]
    assert (budget["used"], budget["lifetime"]) == (used, 3)
    assert released.json("out/merged/manifest.json")["holdout_scorings_used"] == used
    open_pr(released, "merged")
    for target in ("merged", "judged"):
        assert "Verified" in verify(released, target)


def test_a_prompt_that_the_release_proposed_is_graded_anew_once_and_for_free(released, clock):
    clock.move_to(SAME_QUARTER)
    run(released, "merged")
    manifest = released.json("out/merged/manifest.json")
    assert (manifest["verdict"], manifest["holdout_scorings_used"]) == ("proposed", 2)
    open_pr(released, "merged")
    assert "Verified: all" in verify(released, "merged")
    run(released, "merged")
    assert scorings(released) == [*SCORINGS, ("merged", "proposed")]


def test_a_candidate_of_the_release_says_so_and_a_refresh_grades_it_anew(released):
    said = verify(released, "saving")
    assert "Verified under the rules of promptsearch 0.1.0" in said and "Its evals graded" in said
    released.cli("refresh", candidate(released, "saving").removeprefix("origin/opt/"), "--branch-only")
    assert "Verified: all" in verify(released, "saving")


def test_todays_verdict_overrules_that_of_the_release(released, server):
    def answer(call):
        is_held_out = any(f"Parcel {n}" in call.text for n in range(532, 564))
        return "even" if is_held_out else world.answer(call)

    open_pr(released, "finished")
    server.answer = answer
    run(released, "finished")
    assert released.json("out/finished/manifest.json")["verdict"] == "tie"
    assert "under today's rules, and its verdict is `tie`" in verify(released, "finished", code=1)


def test_an_open_candidate_is_not_held_to_quotes_that_the_release_did_not_look_for(released, monkeypatch):
    # The stored prompts quote no case, and their digests are in the ledger.
    monkeypatch.setattr(
        "promptsearch.evalset.excerpts.Excerpts.found_in",
        lambda *_: {hash_ for entry in openings for hash_ in entry["cases"]["holdout"].split()},
    )
    openings = [entry for entry in released.ledger() if entry["kind"] == "open"]
    assert "Verified" in verify(released, "saving")
