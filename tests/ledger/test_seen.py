"""A case that was searched on or shown enters no later holdout, and an edit buys a pair no second try."""

import shutil

import pytest

from tests.support import parity
from tests.support.applications import calls, use_application, verify_candidate

MOVED = {100, 101, 116, 117}
"""Two tuning cases and two validation cases."""


@pytest.fixture(autouse=True)
def one_quick_seed(workspace, model):
    workspace.configure({"search.seeds": 7, "search.algorithm": "rewrite"})
    workspace.commit()


def left_out_once_moved(workspace, edit=lambda text: text):
    """Puts four seen cases into the holdout, proves the better prompt, and counts those that were left out."""
    cases = parity.cases()
    for number in MOVED:
        case = cases[number - 100]
        cases[number - 100] = {"input": edit(case["input"]), "expected": case["expected"], "split": "holdout"}
    workspace.write_cases(cases)
    workspace.write("mine.txt", parity.BETTER)
    workspace.configure({"targets.triage.min_cases": {"tuning": 5, "validation": 5}})
    workspace.commit()
    workspace.cli("run", "--candidate", "mine.txt")
    verify_candidate(workspace)
    return workspace.json("out/manifest.json")["scores"]["left_out"]


def forget_what_only_this_checkout_knows(workspace):
    shutil.rmtree(workspace.root / ".git/promptsearch")


@pytest.mark.parametrize("command", [["run", "--search-only"], ["matrix"], ["run"]], ids=" ".join)
def test_a_search_that_opens_no_holdout_tells_other_checkouts_what_it_saw(workspace, model, command):
    model.answer = lambda call: parity.answer(call) if call.model == "proposer" else "even"
    for _ in range(2):
        workspace.cli(*command)
    assert [entry["kind"] for entry in workspace.whole_ledger()] == ["seen"]
    assert "Parcel" not in str(workspace.whole_ledger())
    forget_what_only_this_checkout_knows(workspace)
    model.answer = parity.answer
    assert left_out_once_moved(workspace) == 4
    assert workspace.json("out/manifest.json")["holdout_scorings_used"] == 1


@pytest.mark.parametrize("lacks", ["access", "origin", "git"])
def test_what_a_search_could_not_log_is_logged_before_the_next_opening(workspace, lacks):
    origin = workspace.git("remote", "get-url", "origin")
    if lacks == "git":
        (workspace.root / ".git").rename(workspace.root.parent / "away")
    elif lacks == "origin":
        workspace.git("remote", "remove", "origin")
    else:
        workspace.git("remote", "set-url", "origin", workspace.root.parent / "nowhere")
    said = workspace.cli("run", "--search-only").stderr
    assert ("only this checkout knows" in said) == (lacks == "access")
    if lacks == "git":
        (workspace.root.parent / "away").rename(workspace.root / ".git")
    else:
        workspace.git("remote", "add" if lacks == "origin" else "set-url", "origin", origin)
    assert workspace.git("status", "--porcelain") == ""
    assert left_out_once_moved(workspace) == 4


@pytest.mark.parametrize("command", [["eval"], ["compare", "--prompt", "mine.txt"]], ids=lambda each: each[0])
def test_the_cases_that_a_person_was_shown_are_seen(workspace, command):
    workspace.write("mine.txt", parity.BETTER)
    workspace.cli(*command)
    assert workspace.whole_ledger() == []
    assert left_out_once_moved(workspace) == 2


def test_a_reworded_case_without_an_id_is_left_out_and_the_verifier_agrees(workspace):
    workspace.cli("run", "--search-only")
    assert left_out_once_moved(workspace, lambda text: text.replace("has", "has now")) == 4


@pytest.mark.parametrize("text", ["input", "ticket"])
def test_only_a_cell_that_an_application_names_is_scored_again(workspace, text):
    def holdout_calls(**cells):
        cases = [
            {text: case.pop("input"), "desk": "A", "qa": "no", "reviewer": "none", **case, **cells}
            for case in parity.cases()
        ]
        workspace.write_cases(cases)
        workspace.commit()
        before = len(calls(workspace))
        workspace.cli("run")
        return sum(call["case"]["id"] >= "p132" for call in calls(workspace)[before:])

    code = f"""
        def answer(prompt, case):
            log(prompt, case)
            return parity(prompt, dict(input=case[{text!r}])) if case["desk"] and case["id"] < "p132" else "even"
    """
    use_application(workspace, code)
    edits = [{}, {"qa": "yes", "reviewer": "the second pair of eyes on it"}, {"desk": "B"}]
    assert [holdout_calls(**cells) for cells in edits] == [64, 0, 64]
