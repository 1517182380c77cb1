import json

import pytest

from tests.support import parity, pipeline
from tests.support.applications import use_application
from tests.support.calls import failure
from tests.support.grading import evaluated
from tests.support.servers import ScriptedModel

LIVE = "prompts/triage/v1.txt"


@pytest.fixture
def good(workspace, model):
    """On main the prompt gets every case right, and no threshold is set."""
    workspace.write(LIVE, parity.BETTER)
    workspace.commit(push=False)
    return model


def gated(workspace, code=0):
    (result,) = evaluated(workspace, "--base", "main", code=code)
    return result


def scores(result):
    return [row["score"] for row in result["comparison"]["rows"]]


def test_a_worse_edit_fails_and_a_small_loss_says_what_the_cases_can_see(workspace, good):
    workspace.write(LIVE, parity.BASELINE)
    said = workspace.cli("eval", "--base", "main", code=1).stdout
    assert "it is worse than `main`" in said and "-50.0 pts" in said and "broken: cases.jsonl" in said

    good.answer = lambda call: "no" if "Be brief" in call.text and "117" in call.text else parity.answer(call)
    workspace.write(LIVE, parity.BETTER + "Be brief.\n")
    said = workspace.cli("eval", "--base", "main").stdout
    assert "triage: passed" in said and "16 cases can see a difference of about" in said
    assert not workspace.ledger()


@pytest.mark.parametrize(("key", "value"), [("model", "weak"), ("max_tokens", 8)])
def test_the_base_runs_on_its_own_model_and_settings(workspace, good, key, value):
    good.answer = lambda call: "even" if call.body[key] == value else parity.answer(call)
    workspace.configure({f"models.task.{key}": value})
    result = gated(workspace, code=1)
    assert (result["changed"], scores(result)) == ([key], [1, 0.5])


def test_both_sides_get_todays_cases_each_as_its_prompt_reads_them(workspace, good):
    workspace.write_cases([case | {"carrier": "post"} for case in parity.cases(validation=20)])
    workspace.write(LIVE, parity.BETTER + "{{carrier}}: {{input}}\n")
    result = gated(workspace)
    assert (result["cases"], scores(result)) == (20, [1, 1])
    assert sum("post" in call.text for call in good.calls) == 20


def test_a_base_whose_cases_cannot_be_read_is_still_compared(workspace, good):
    workspace.write("cases.jsonl", "{torn")
    workspace.commit(push=False)
    workspace.write_cases(parity.cases())
    workspace.write(LIVE, parity.BASELINE)
    assert scores(gated(workspace, code=1)) == [1, 0.5]


def test_one_guarded_case_fails_it_in_either_seen_split(workspace, good):
    workspace.write_cases([case | {"must_not_regress": case["id"] == "p101"} for case in parity.cases()])
    good.answer = lambda call: "no" if "Be brief" in call.text and "101" in call.text else parity.answer(call)
    workspace.write(LIVE, parity.BETTER + "Be brief.\n")
    result = gated(workspace, code=1)
    assert (result["reason"], scores(result)) == ("it breaks 1 guarded case", [1, 1])


def test_a_change_cannot_grant_itself_a_tolerance(workspace, good):
    workspace.configure({"targets.triage.objective": "cost", "targets.triage.tolerance": 0.3})
    # Both labels share this loss. No tolerance lets one be given up.
    good.answer = lambda call: (
        "no" if "Be brief" in call.text and int(call.text.split()[-3]) % 4 < 2 else parity.answer(call)
    )
    workspace.write(LIVE, parity.BETTER + "Be brief.\n")
    result = gated(workspace, code=1)
    assert (result["reason"], scores(result)) == ("it is worse than `main`", [1, 0.5])
    workspace.git("commit", "-qm", "Accept a loss", "search.yaml")
    gated(workspace)
    workspace.write(LIVE, parity.BASELINE)
    assert gated(workspace, code=1)["reason"] == "it loses recall on 1 label"


def test_a_retired_model_can_be_replaced_but_an_outage_passes_nothing(workspace, good):
    gone = (404, {"error": {"message": "no such model"}}, {})
    good.answer = lambda call: gone if call.model == "task" else parity.answer(call)
    workspace.configure({"models.task.model": "newer"})
    assert "main could not be run" in gated(workspace)["not_compared"]

    workspace.git("checkout", "search.yaml")
    workspace.write(LIVE, parity.BASELINE)
    good.answer = lambda call: gone if parity.RULE in call.text else "even"
    assert workspace.cli("eval", "--base", "main", code=None).code > 1


@pytest.mark.parametrize(
    "fault", [failure(503), failure(429), failure(429, code="insufficient_quota"), failure(401)]
)
def test_a_worse_model_does_not_pass_while_the_bases_is_out_of_reach(workspace, good, fault):
    workspace.configure({"models.task.retry_minutes": 0})
    workspace.commit(push=False)
    workspace.configure({"models.task.model": "weak"})
    good.answer = lambda call: fault if call.model == "task" else "even"
    result = gated(workspace, code=3)
    assert result["status"] == "error" and "not checked, because main could not be scored" in result["reason"]


@pytest.mark.parametrize("name", ["task", "weak"])
def test_a_worse_change_does_not_pass_by_dropping_the_bases_key(workspace, good, name):
    workspace.configure({"models.task.api_key_env": "OLD_KEY"})
    workspace.commit(push=False)
    workspace.configure({"models.task.api_key_env": "NEW_KEY", "models.task.model": name})
    workspace.write(LIVE, parity.BASELINE)
    assert gated(workspace)["status"] == "not run", "a fork has neither key"
    workspace.env["NEW_KEY"] = "a-key-for-loopback"
    assert "OLD_KEY is not set" in gated(workspace, code=2)["reason"]


def test_an_eval_that_fails_on_the_bases_reply_does_not_excuse_the_comparison(workspace, good):
    workspace.write("check.py", "def check(output, row):\n    return {'poor': 0}.get(output, object())\n")
    evals = [{"type": "python", "value": "file://check.py:check"}]
    workspace.configure({"models.task.model": "weak", "targets.triage.evals": evals})
    good.answer = lambda call: "fine" if call.model == "task" else "poor"
    assert "main could not be scored" in gated(workspace, code=2)["reason"]


@pytest.mark.parametrize(("raised", "code"), [("KeyError", 0), ("ConnectionError", 3)])
def test_a_broken_application_can_be_mended_but_one_that_is_down_passes_nothing(
    workspace, model, raised, code
):
    patience = {"retry_minutes": 0} if code else {}
    use_application(workspace, f"def answer(prompt, case): raise {raised}", patience)
    workspace.write("app.py", "def answer(prompt, case): return 'even'\n")
    assert ("crashed on every call" in gated(workspace, code)["not_compared"]) == (code == 0)


APP = """\
import pathlib
from shop.rules import parity

def answer(prompt, case):
    assert pathlib.Path("built/index").read_text() == "ready"
    return parity(int(case["input"].split()[1]))
"""


def test_the_base_runs_its_own_application(workspace, model, monkeypatch):
    """Its package is installed from the checkout, and it reads a file that git ignores."""
    workspace.write("app.py", APP)
    workspace.write(".gitignore", "built/\n")
    workspace.write("built/index", "ready")
    workspace.write("src/shop/rules.py", "def parity(n): return ('even', 'odd')[n % 2]\n")
    application = {"function": "app.py:answer", "max_usd_per_call": 0}
    workspace.configure(
        {"targets.triage.application": application, "search.repeats": 1, "search.concurrency": 1}
    )
    workspace.commit(push=False)
    monkeypatch.syspath_prepend(workspace.root / "src")
    monkeypatch.setenv("PYTHONPATH", str(workspace.root / "src"))
    assert gated(workspace)["status"] == "skipped"

    workspace.write("src/shop/rules.py", "def parity(n): return 'even'\n")
    result = gated(workspace, code=1)
    assert (result["changed"], scores(result)) == (["application"], [1, 0.5])
    assert workspace.git("status", "--porcelain") == "M src/shop/rules.py"
    assert workspace.read("built/index") == "ready"


def test_new_revisions_of_several_texts_are_scored_together(workspace, serve):
    pipeline.use_pipeline(workspace, serve(ScriptedModel(pipeline.proposer)), pipeline.IN_FOLDERS)
    for name in ("router", "writer"):
        workspace.write(f"prompts/{name}/v2.txt", pipeline.EDITS[name])
    result = gated(workspace)
    assert (result["changed"], scores(result)) == (["router", "writer"], [0.5, 1])


def test_the_base_gets_its_own_tools_and_todays_python_eval(workspace, model):
    tool = {"name": "sort", "description": parity.RULE, "input_schema": {"type": "object", "properties": {}}}
    workspace.write("tools.json", json.dumps([tool]))
    workspace.configure({"targets.triage.tools": "tools.json"})
    workspace.commit(push=False)
    workspace.write("tools.json", json.dumps([tool | {"description": "Sorts."}]))
    workspace.write("check.py", "def check(output, row):\n    return output == 'fine'\n")
    workspace.configure({"targets.triage.evals": [{"type": "python", "value": "file://check.py:check"}]})
    model.answer = lambda call: "fine" if parity.RULE in str(call.body["tools"]) else "poor"
    result = gated(workspace, code=1)
    assert (result["changed"], scores(result)) == (["tools"], [1, 0])


def test_one_comment_follows_the_pull_request(workspace, good, github, tmp_path):
    number = github.add_pull("reword", workspace.git("rev-parse", "origin/main"))
    workspace.env |= {"GITHUB_STEP_SUMMARY": str(tmp_path / "steps.md"), "MODEL_KEY": "a-secret-key"}

    def comments(code):
        workspace.cli("eval", "--base", "main", "--summary", "../eval.md", code=code)
        workspace.cli("comment", "--pr", number, "--commit", "ab12" * 10, "../eval.md")
        return github.comments(number)

    assert comments(0) == []
    good.answer = lambda call: parity.answer(call) if parity.RULE in call.text else "@all | a-secret-key"
    workspace.write(LIVE, parity.BASELINE)
    (comment,) = comments(1)
    assert "`triage`: failed" in comment and "| -100.0 pts |" in comment and "ab12ab12ab12" in comment
    assert "| `@all \\| [MODEL_KEY]` |" in comment
    assert (tmp_path / "steps.md").read_text().strip() in comment

    workspace.configure({"pull_request.show_cases": False})
    assert "Parcel" in comment and "Parcel" not in comments(1)[0]
    workspace.write("search.yaml", "targets: [")
    assert "could not run" in comments(2)[0]
    workspace.git("checkout", ".")
    (comment,) = comments(0)
    assert "no longer changes" in comment


def test_a_better_mean_does_not_hide_a_label_that_is_no_longer_found(workspace, model):
    labels = ("north", "south", "east", "west")
    workspace.write_cases(
        case | {"expected": labels[n % 4]} for n, case in enumerate(parity.cases(validation=52), 100)
    )
    workspace.commit(push=False)

    def answer(call):
        right = labels[int(call.text.split()[-3]) % 4]
        return (
            "north"
            if right == "west" and parity.RULE in call.text
            else right
            if parity.RULE in call.text
            else "west"
        )

    model.answer = answer
    workspace.write(LIVE, parity.BETTER)
    workspace.configure({"targets.triage.margin": 0.5})
    result = gated(workspace, code=1)
    assert (result["reason"], scores(result)) == ("it loses recall on 1 label", [0.25, 0.75])
    for command, code in (("eval", 1), ("compare", 0)):
        said = workspace.cli(command, "--base", "main", code=code).stdout
        assert "the recall of `west` falls from 100% to 0%" in said


def test_a_trait_that_falls_fails_and_is_not_called_a_label(workspace, model):
    def answer(call):
        n = int(call.text.split()[-3])
        is_fragile = n % 4 == 0
        return f"p{n}" if is_fragile != (parity.RULE in call.text) else "unknown"

    model.answer = answer
    workspace.write_cases(
        case | {"expected": f"p{n}", "fragile": n % 4 == 0}
        for n, case in enumerate(parity.cases(validation=52), 100)
    )
    workspace.commit(push=False)
    workspace.write(LIVE, parity.BETTER)
    result = gated(workspace, code=1)
    assert (result["reason"], scores(result)) == ("it loses on cases that share a trait", [0.25, 0.75])
    said = workspace.cli("eval", "--base", "main", code=1).stdout
    assert "the score of the cases with `fragile = true` falls from 100% to 0%" in " ".join(said.split())
