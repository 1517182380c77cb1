"""A judge passes the warm beginning of a reply that no user would get whole."""

import pytest

from tests.run.test_cheaper import propose
from tests.support import parity
from tests.support.grading import use_judge, verdict
from tests.support.servers import completion


def run(workspace, model, is_cut_off):
    def answer(call):
        number = int(call.text.split()[-3])
        if parity.RULE not in call.text:
            return f"See Help, {number}."
        return completion(call, f"Dear customer {number}", "length" if is_cut_off(number) else "stop")

    model.answer = answer
    use_judge(workspace, model, lambda data, call: verdict(1 if "Dear" in data["output"] else 0.5))
    evals = [{"type": "llm-rubric", "value": "Has a warm tone"}]
    workspace.configure({"targets.triage.evals": evals, "search.repeats": 1})
    workspace.write("draft.txt", parity.BETTER)
    workspace.commit()
    return workspace.cli("run", "--candidate", "draft.txt"), workspace.json("out/manifest.json")


def test_a_prompt_whose_replies_are_cut_off_is_rejected(workspace, model):
    done, manifest = run(workspace, model, lambda number: True)
    assert "100% of its replies are cut off" in done.stderr
    assert (manifest["verdict"], workspace.ledger()) == ("no_candidate", [])


@pytest.fixture
def sometimes(workspace, model):
    return lambda: run(workspace, model, lambda number: number % 8 == 0)[1]


def test_a_cut_off_reply_earns_no_gain_and_is_flagged(workspace, sometimes):
    assert sometimes()["scores"]["gain"] == 0.5 * 7 / 8
    assert "Users would get them unfinished" in workspace.read("out/pr_body.md")
    propose(workspace)


def test_a_run_that_counted_such_a_gain_does_not_verify(workspace, sometimes, monkeypatch):
    monkeypatch.setattr("promptsearch.proof.holdout.more_cut_off", lambda *_: [])
    assert sometimes()["scores"]["gain"] == 0.5
    branch = workspace.cli("open-pr", "--branch-only").stdout.split()[-1]
    workspace.git("fetch", "-q")
    done = workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}", code=1)
    assert "a reply that was cut off" in done.stdout
