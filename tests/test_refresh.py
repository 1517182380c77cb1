"""A stale candidate is rechecked, and neither its scoring nor its annotation is lost."""

import json

import pytest

from tests.support import candidates, parity
from tests.support.applications import use_application
from tests.support.servers import completion

ANNOTATION = "prompts/triage/v2-annotation.md"


def add_cases(workspace, count=10, split="holdout", **fields):
    cases = workspace.json_lines("cases.jsonl")
    numbers = range(100 + len(cases), 100 + len(cases) + count)
    new = [
        {
            "id": f"p{n}",
            "input": f"Parcel {n} has arrived",
            "expected": ("even", "odd")[n % 2],
            "split": split,
        }
        for n in numbers
    ]
    workspace.write_cases([*cases, *(case | fields for case in new)])
    workspace.commit("Add cases")


def verify(workspace, branch):
    workspace.git("fetch", "-q", "origin")
    found = json.loads(
        workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}", "--json").stdout
    )
    return found["unexplained"]


def scorings_spent(workspace):
    return sum(entry["kind"] == "open" and not entry["rechecks"] for entry in workspace.ledger())


def opened(workspace, *options):
    workspace.cli("run", *options)
    workspace.cli("open-pr")
    run_id = workspace.json("out/manifest.json")["run_id"]
    return run_id, f"opt/{run_id}"


def test_ten_new_cases_cost_ten_cases_and_no_scoring(workspace, model, gitea):
    workspace.configure({"holdout.scorings_per_quarter": 1})
    workspace.commit()
    run_id, branch = opened(workspace, "--seeds", "7,13")
    candidates.annotate(workspace, branch)
    annotated = workspace.git("rev-parse", branch)
    add_cases(workspace)
    assert f"stale: the evalset changed. To recheck it, run `promptsearch refresh {run_id}`" in (
        workspace.cli("status").stdout
    )

    model.calls.clear()
    workspace.cli("refresh", run_id)

    assert len(model.calls) == 1 + 2 * 10
    assert scorings_spent(workspace) == 1
    assert verify(workspace, branch) == []
    assert workspace.git("rev-parse", f"origin/{branch}~") == annotated
    [pull] = gitea.pulls()
    assert "on 42 holdout cases" in pull["body"] and run_id in pull["title"]
    assert "stale" not in workspace.cli("status").stdout

    workspace.cli("refresh", run_id)
    assert len(model.calls) == 21 and len(gitea.comments(pull["number"])) == 1
    [run] = json.loads(workspace.cli("history", "--json").stdout)["targets"][0]["runs"]
    assert (run["run_id"], run["fate"]) == (run_id, "open")


def test_one_closed_as_stale_returns_in_a_new_pull_request(workspace, model, forge):
    run_id, branch = opened(workspace, "--seeds", "7")
    workspace.configure({"models.task.max_tokens": 77})
    workspace.commit()
    workspace.cli("close-stale")
    assert f"`promptsearch refresh {run_id}`" in forge.comments(1)[-1]
    assert candidates.branches(workspace) == []

    workspace.cli("refresh", run_id)

    assert forge.pull(2)["state"] == "open"
    assert verify(workspace, branch) == ["1. Added"]
    assert scorings_spent(workspace) == 1


def test_one_that_no_longer_wins_is_closed_for_good(workspace, model, github):
    run_id, _ = opened(workspace, "--seeds", "7")
    add_cases(workspace, 40, expected="even")

    assert "no longer wins" in workspace.cli("refresh", run_id).stdout

    assert github.pull(1)["state"] == "closed" and github.comments(1)[-1].startswith("Closed as withdrawn.")
    assert "closed as withdrawn" in workspace.cli("refresh", run_id, code=2).stderr


@pytest.mark.parametrize("has_changed", [True, False])
def test_one_whose_application_answers_otherwise_today_is_withdrawn(workspace, model, github, has_changed):
    code = """
        def answer(prompt, case):
            return truth(case) if os.environ.get("NEW_MODEL") else parity(prompt, case)
    """
    use_application(workspace, code)
    run_id, _ = opened(workspace)
    add_cases(workspace, 2)
    workspace.env["NEW_MODEL"] = "1" * has_changed

    assert ("model may have changed" in workspace.cli("refresh", run_id).stdout) == has_changed
    assert github.pull(1)["state"] == ("closed" if has_changed else "open")


@pytest.mark.parametrize("has_changed", [True, False])
def test_so_is_one_whose_model_has_changed_under_its_name(workspace, model, github, has_changed):
    run_id, _ = opened(workspace, "--seeds", "7")
    add_cases(workspace, 10, **({} if has_changed else {"expected": "neither"}))
    if has_changed:
        model.answer = lambda call: "even"

    assert ("model may have changed" in workspace.cli("refresh", run_id).stdout) == has_changed
    assert github.pull(1)["state"] == ("closed" if has_changed else "open")


def test_a_latency_cap_that_was_set_since_is_measured(workspace, model):
    workspace.cli("run", "--seeds", "7")
    branch = workspace.cli("open-pr", "--branch-only").stdout.split()[-1]
    workspace.configure({"targets.triage.constraints.max_added_p95_ms": 60_000})
    add_cases(workspace, 1)
    model.calls.clear()

    workspace.cli("refresh", branch, "--branch-only")

    assert len(model.calls) == 1 + 2 * 60 + 2
    assert verify(workspace, branch) == ["1. Added"]


def test_what_a_refresh_will_not_do(workspace, model, github):
    run_id, branch = opened(workspace, "--seeds", "7")
    assert "Check the run's id" in workspace.cli("refresh", "opt-typo", code=2).stderr

    workspace.git("switch", "-q", "-c", "behind")
    workspace.git("switch", "-q", "main")
    add_cases(workspace, 2, "tuning", expected="even", must_not_regress=True)
    workspace.git("switch", "-q", "behind")
    assert "differs from the base branch" in workspace.cli("refresh", run_id, code=2).stderr
    workspace.git("switch", "-q", "main")
    assert "worse on 1 of the cases" in workspace.cli("refresh", run_id, "--branch-only").stdout

    workspace.write("prompts/triage/v1.txt", "Odd or even?\n")
    workspace.commit()
    model.calls.clear()
    assert "the live prompt has changed" in workspace.cli("refresh", branch).stdout
    assert github.pull(1)["state"] == "closed" and not model.calls


def test_a_quarter_merges_its_changes_on_at_most_four_scorings(workspace, model, github):
    """Three monthly searches, new cases every week, and two edits by hand. Each rule fixes a third of the odd."""
    rules = {1: "Ones are odd.", 3: "Threes are odd.", 5: "Fives are odd."}
    knows = []

    def answer(call):
        live = workspace.read("prompt.txt")
        if call.model == "proposer":
            return f"```\n{live}\n{' '.join(knows)}\n```"
        number = int(call.text.rpartition("Parcel ")[2].split()[0])
        return "odd" if rules.get(number % 6, "never") in call.text else "even"

    def weeks(count):
        for _ in range(count):
            add_cases(workspace, 6)

    def merge(branch):
        assert verify(workspace, branch) == []
        candidates.merge(workspace, branch)

    model.answer = answer
    workspace.write("prompt.txt", parity.BASELINE)
    workspace.write_cases(parity.cases(24, 24, 60))
    workspace.configure({"targets.triage.prompt": "prompt.txt", "search.seeds": [7]})
    workspace.commit()

    knows[:] = [rules[1]]
    run_id, branch = opened(workspace)
    candidates.annotate(workspace, branch)
    for _ in range(2):
        weeks(1)
        workspace.cli("refresh", run_id)
    merge(branch)

    workspace.write("prompt.txt", workspace.read("prompt.txt").replace("Say", "Tell"))
    workspace.cli("eval", "--base", "main")
    workspace.commit("Reword by hand")
    weeks(2)

    # The second month's candidate is annotated, and then forgotten.
    knows[:] = [rules[3]]
    _, forgotten = opened(workspace)
    candidates.annotate(workspace, forgotten)
    weeks(4)
    workspace.cli("close-stale")

    # The third month's proposer finds nothing, so its search takes that candidate up, with its reason.
    knows[:] = ["Think."]
    _, branch = opened(workspace)
    assert branch != forgotten
    merge(branch)
    weeks(2)

    workspace.write("draft.txt", f"{workspace.read('prompt.txt')}\n{rules[5]}\n")
    run_id, branch = opened(workspace, "--candidate", "draft.txt")
    candidates.annotate(workspace, branch)
    weeks(2)
    workspace.cli("refresh", run_id)
    merge(branch)

    assert all(text in workspace.read("prompt.txt") for text in ("Tell", *rules.values()))
    assert scorings_spent(workspace) == 3


@pytest.mark.parametrize("still_gains", [True, False])
def test_a_candidate_is_stale_once_the_ledger_knows_a_newer_model(workspace, model, gitea, still_gains):
    def answer_as(version, answer):
        model.answer = lambda call: completion(call, answer(call)) | {"model": version}

    answer_as("may", parity.answer)
    run_id, branch = opened(workspace)
    workspace.cli("eval", "--split", "holdout")
    verify(workspace, branch)

    answer_as("june", parity.answer if still_gains else lambda call: "even")
    workspace.cli("eval", "--split", "holdout")
    said = workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}", code=1).output
    assert "measured on `may`" in said and "answered as `june`" in said and f"refresh {run_id}" in said

    said = workspace.cli("refresh", run_id, code=None).output
    assert ("no longer wins" in said) != still_gains
    if still_gains:
        verify(workspace, branch)
