import base64
import io
import json
import re
import shutil
import sys

import pytest

from promptsearch.config.evals import EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.labelling import asking
from promptsearch.labelling.sheet import _as_text
from promptsearch.proof.pool.outputs import disagree
from promptsearch.scoring.task import Output
from tests.support import parity, pool
from tests.support.pool import SHEET, filled, label, rows_of
from tests.support.servers import ScriptedModel, completion, model_config
from tests.support.workspace import Workspace

POOL_INPUT = re.compile(r"Parcel 1\d\d\d")


def manifest(workspace):
    return workspace.json("out/manifest.json")


def kinds(workspace):
    return [entry["kind"] for entry in workspace.ledger()]


def typed(workspace, monkeypatch, keys, *options):
    monkeypatch.setattr(
        asking, "sys", type("Terminal", (), {"stdin": io.StringIO(keys), "platform": sys.platform})
    )
    try:
        return workspace.cli("label", *options)
    finally:
        monkeypatch.setattr(asking, "sys", sys)


def test_a_run_stops_at_the_set_disagreements_and_keeps_the_pool_to_the_sheet(first_run):
    workspace, done, calls = first_run
    assert "awaiting_labels" in done.stdout
    assert "needs 12 labels" in done.stdout
    assert (manifest(workspace)["verdict"], manifest(workspace)["scores"]) == ("awaiting_labels", None)
    assert kinds(workspace) == ["open", "outputs"]
    reached = manifest(workspace)["labelling"]["inputs"]
    asked = [call for call in calls if POOL_INPUT.search(call.text)]
    assert {call.model for call in asked} == {"task"}
    assert 2 * reached <= len(asked) < 2 * (reached + 8)

    rows = rows_of(workspace)
    assert [(list(row), row["expected"]) for row in rows] == [(["id", "input", "expected"], "")] * 12
    assert all(row["input"].startswith("'=") and pool.truth(row["input"]) == "odd" for row in rows)
    others = [file.read_text() for file in workspace.root.glob("out/*") if file.name != "labels.csv"]
    assert not POOL_INPUT.search("".join([*others, done.output, json.dumps(workspace.ledger())]))
    assert not re.search(
        rb"even|text", b"".join(map(base64.b64decode, workspace.ledger()[1]["differing"].values()))
    )
    assert "nothing to propose" in workspace.cli("open-pr", "--branch-only").stdout
    assert "awaiting_labels" in workspace.cli("ledger").stdout
    assert "awaiting_labels" in workspace.cli("history").stdout
    assert "no score is known" in workspace.cli("eval", "--split", "holdout", code=2).output


@pytest.mark.parametrize("variable", [{"CI": "true"}, {"TF_BUILD": "True"}], ids=["GitLab", "Azure"])
def test_a_search_on_another_ci_service_leaves_no_input_to_upload(workspace, pool_server, variable):
    pool.use_pool(workspace, pool_server)
    logged = Workspace(workspace.root, workspace.env | variable).cli("run").output
    assert manifest(workspace)["verdict"] == "awaiting_labels"
    assert not POOL_INPUT.search(logged + "".join(file.read_text() for file in workspace.root.glob("out/*")))


def test_a_search_on_actions_is_labelled_in_excel_on_a_laptop_and_verifies(
    workspace, gitea, pool_server, tmp_path
):
    pool.use_pool(workspace, pool_server)
    runner = Workspace(workspace.root, workspace.env | {"GITHUB_ACTIONS": "true"})
    logged = runner.cli("run").output + runner.cli("label", code=2).output
    artifact = "".join(file.read_text() for file in workspace.root.glob("out/*"))
    assert not POOL_INPUT.search(logged + artifact)

    workspace.git("clone", "-q", workspace.git("remote", "get-url", "origin"), tmp_path / "laptop")
    laptop, calls = Workspace(tmp_path / "laptop", workspace.env), len(pool_server.calls)
    laptop.cli("label", "--sheet")
    # Sorted, with a capital from autocorrect, and saved as plain CSV by a German Excel.
    rows = [row | {"expected": row["expected"].title() + " "} for row in reversed(filled(laptop))]
    shutil.rmtree(laptop.root / "out")  # The sheet comes back by mail, to a clone that never had the run.
    pool.save(laptop, [*rows, dict.fromkeys(rows[0], "")], encoding="windows-1252", delimiter=";")
    assert "triage: proposed" in laptop.cli("label", "--from", SHEET).stdout
    assert len(pool_server.calls) == calls
    assert not laptop.git("ls-remote", "origin", "promptsearch/awaiting/*")

    scores, counts = manifest(laptop)["scores"], manifest(laptop)["labelling"]
    assert (scores["baseline"], scores["winners"], counts["won"]) == (None, {}, 12)
    assert scores["gain"] == round(12 / counts["inputs"], 6)
    assert scores["paired_ci_vs_baseline"][0] < 0.2 < scores["paired_ci_vs_baseline"][1]
    number = laptop.cli("open-pr").stdout.split()[-1].rpartition("/")[2]
    assert "Verified" in laptop.cli("verify", "--pr", number).stdout
    body = laptop.read("out/pr_body.md")
    assert "The gain is known and the absolute score is not" in body
    assert "labels are self-reported" in body
    assert not POOL_INPUT.search(body + laptop.read("out/report.html"))


def test_the_terminal_is_blind_and_can_be_left_and_resumed(awaiting, monkeypatch):
    first = typed(awaiting, monkeypatch, "21u22q")
    assert "[1] even   [2] odd" in first.stdout
    assert not re.search("baseline|candidate|seed", first.output)
    assert [row["expected"] for row in rows_of(awaiting)] == ["odd"] * 3 + [""] * 9
    awaiting.cli("run")
    assert "[4/12]" in typed(awaiting, monkeypatch, "2" * 9 + "n").stdout
    assert kinds(awaiting) == ["open", "outputs"]
    assert "triage: proposed" in typed(awaiting, monkeypatch, "y").stdout


def test_a_skipped_row_is_a_loss_and_labels_are_final(awaiting):
    rows = filled(awaiting)
    skipped = [row | {"expected": ""} for row in rows[:4]] + rows[4:]
    assert "within_noise" in label(awaiting, skipped).stdout
    counts = manifest(awaiting)["labelling"]
    assert (counts["won"], counts["lost"], counts["skipped"]) == (8, 0, 4)
    assert manifest(awaiting)["scores"]["gain"] == round(4 / counts["inputs"], 6)
    logged = awaiting.ledger()
    assert "labels are final" in label(awaiting, rows, code=2).output
    label(awaiting, skipped)
    assert "within_noise" in awaiting.cli("run").stdout
    assert awaiting.ledger() == logged


def test_a_label_that_only_loses_is_flagged(awaiting):
    rows = filled(awaiting)
    label(awaiting, [row | {"expected": "even"} for row in rows[:2]] + rows[2:])
    assert manifest(awaiting)["labelling"]["only_lost"] == {"even": 2}
    assert "labelled `even` it loses 2 disagreements and wins none" in awaiting.read("out/pr_body.md")


def test_an_input_on_which_the_baseline_is_blocked_earns_no_gain(workspace, serve):
    def answer(call):
        is_blocked = call.model == "task" and parity.RULE not in call.text and POOL_INPUT.search(call.text)
        return completion(call, "", "content_filter") if is_blocked else parity.answer(call)

    pool.use_pool(workspace, serve(ScriptedModel(answer)), {"search.seeds": [7]})
    workspace.cli("run")
    label(workspace, filled(workspace))
    scores = manifest(workspace)["scores"]
    assert (scores["gain"], scores["blocked"]) == (0, [12, 0])


def test_a_faulty_sheet_is_refused_and_nothing_is_logged(awaiting):
    rows = filled(awaiting)
    swapped = [rows[0] | {"id": rows[1]["id"]}, rows[1] | {"id": rows[0]["id"]}, *rows[2:]]
    for sheet, message in (
        (rows[1:], "1 of the 12 rows are missing"),
        (
            [*rows, {"id": "", "input": "Parcel 2", "expected": "even"}],
            "labels.csv:14: this row was not asked",
        ),
        ([*rows, rows[0] | {"expected": "even"}], "labels this input differently"),
        (
            [rows[0] | {"expected": "odds"}, *rows[1:]],
            'labels.csv:2: no case has the label "odds". Did you mean "odd"',
        ),
        ([row | {"expected": ""} for row in rows], "no row has a label"),
        ([{"input": row["input"], "answer": "odd"} for row in rows], "no column `expected`"),
        (swapped, "one column is sorted alone"),
    ):
        assert message in label(awaiting, sheet, code=2).output
    assert kinds(awaiting) == ["open", "outputs"]
    by_input = [{"Input": row["input"].lstrip("'"), "Expected": row["expected"]} for row in rows]
    label(awaiting, [by_input[0] | {"Expected": "neither"}, *by_input[1:]], "--new-labels")
    assert manifest(awaiting)["labelling"]["won"] == 11


def test_a_later_stop_keeps_outputs_and_labels_and_an_earlier_one_is_no_new_roll(awaiting, pool_server):
    rows = filled(awaiting)
    label(awaiting, [rows[0] | {"expected": ""}, *rows[1:]])
    awaiting.configure({"targets.triage.unlabelled.disagreements": 20})
    awaiting.commit()
    calls = len(pool_server.calls)
    assert "needs 8 labels" in awaiting.cli("run").stdout
    sent = "".join(call.text for call in pool_server.calls[calls:])
    assert not [row for row in rows if row["input"][1:13] in sent]
    label(awaiting, filled(awaiting))
    result = manifest(awaiting)
    assert (result["labelling"]["won"], result["labelling"]["skipped"], result["holdout_scorings_used"]) == (
        19,
        1,
        2,
    )
    awaiting.cli("open-pr", "--branch-only")
    awaiting.git("fetch", "-q")
    awaiting.cli("verify", "--base", "main", "--head", f"origin/opt/{result['run_id']}")

    awaiting.configure({"targets.triage.unlabelled.disagreements": 10})
    awaiting.commit()
    awaiting.cli("run")
    assert kinds(awaiting).count("open") == 2


def test_added_labels_are_tuning_cases_and_their_stretch_of_the_pool_is_used_up(awaiting):
    label(awaiting, filled(awaiting))
    assert "Added 12 tuning cases" in awaiting.cli("label", "--add").stdout
    assert "no labels" in awaiting.cli("label", "--add").stdout
    awaiting.commit()
    assert "28 tuning" in awaiting.cli("run").stderr
    (first, outputs), second = awaiting.ledger()[:2], awaiting.ledger()[-2]
    reached = first["cases"]["holdout"].split()[: outputs["reached"]]
    assert set(second["cases"]["holdout"].split()) == set(first["cases"]["holdout"].split()) - set(reached)


def test_a_changed_pool_is_labelled_at_the_runs_commit(awaiting):
    commit = awaiting.git("rev-parse", "HEAD")[:12]
    awaiting.write_cases(pool.logs(range(2000, 2100)), "logs.jsonl")
    awaiting.commit()
    assert f"git switch --detach {commit}" in label(awaiting, filled(awaiting), code=2).output
    awaiting.git("switch", "-q", "--detach", commit)
    assert "proposed" in label(awaiting, filled(awaiting)).stdout


@pytest.mark.parametrize(
    ("changes", "numbers", "verdict", "stopped_by"),
    [
        ({}, range(1000, 1080, 2), "tie", "end"),
        (
            {"search.budget": {"calls": 330}},
            [*range(1000, 1800, 2), *range(1001, 1040, 2)],
            "awaiting_labels",
            "budget",
        ),
    ],
)
def test_the_pools_end_and_the_budget_stop_it_too(
    workspace, pool_server, changes, numbers, verdict, stopped_by
):
    pool.use_pool(workspace, pool_server, {"search.seeds": [7]} | changes)
    workspace.write_cases(pool.logs(numbers), "logs.jsonl")
    workspace.commit()
    workspace.cli("run")
    result = manifest(workspace)
    assert (result["verdict"], result["labelling"]["stopped_by"]) == (verdict, stopped_by)
    assert result["spend"]["calls"] <= 330


def test_labelled_holdout_cases_come_first_and_are_not_asked_about(workspace, pool_server):
    pool.use_pool(workspace, pool_server, {"search.seeds": [7]})
    workspace.write_cases(case | {"input": f'={case["input"]}; "Łódź"'} for case in parity.cases(holdout=10))
    workspace.commit()
    workspace.cli("run")
    assert all(POOL_INPUT.search(row["input"]) for row in rows_of(workspace))
    label(workspace, filled(workspace))
    assert manifest(workspace)["labelling"]["won"] == 12 + 5


def test_a_judge_grades_the_pool_and_no_label_is_needed(workspace, serve):
    def answer(call):
        if call.model != "judge":
            return parity.answer(call)
        graded = json.loads(call.messages[-1]["content"])
        return json.dumps({"reason": "", "score": int(graded["output"] == pool.truth(call.text))})

    server = serve(ScriptedModel(answer))
    changes = {
        "targets.triage.evals": {"type": "llm-rubric", "value": "Right."},
        "targets.triage.unlabelled.max_inputs": 40,
        "models.judge": model_config(server, "judge"),
        "search": {"seeds": [7], "repeats": 1, "budget": {"usd": 2}},
    }
    pool.use_pool(workspace, server, changes)
    assert "graded like any holdout case" in workspace.cli("run").stderr
    result = manifest(workspace)
    assert (result["verdict"], result["scores"]["cases"], result["labelling"]) == ("proposed", 40, None)
    assert result["scores"]["winners"] == {"seed7": 1}


def test_a_move_to_another_model_is_proved_on_a_pool(workspace, serve):
    def answer(call):
        # The old model must beat a constant answer. It is right on the labelled cases, and not on the pool.
        is_right = call.model == "new" or (call.model == "task" and re.search(r"Parcel \d{3} ", call.text))
        return pool.truth(call.text) if is_right else parity.answer(call)

    server = serve(ScriptedModel(answer))
    new = model_config(server, "new", temperature=0, max_tokens=16)
    changes = {"targets.triage.models.migrate_to": new, "targets.triage.tolerance": 0.05, "search.seeds": [7]}
    pool.use_pool(workspace, server, changes)
    workspace.cli("run")
    label(workspace, filled(workspace))
    result = manifest(workspace)
    assert (result["verdict"], result["migration"]["unchanged"]["score"]) == ("proposed", None)
    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q")
    workspace.cli("verify", "--base", "main", "--head", f"origin/opt/{result['run_id']}")


@pytest.mark.parametrize(
    ("config", "one", "other", "differ"),
    [
        ({"type": "equals"}, Output("odd"), Output(" odd\n"), False),
        ({"type": "equals"}, Output("odd"), Output("Odd"), True),
        ({"type": "equals"}, Output("odd"), Output("odd", finish="refusal"), True),
        ({"type": "equals", "extract": {"tag": "a"}}, Output("So <a>odd</a>"), Output("<a>odd</a>!"), False),
        ({"type": "equals", "extract": {"tag": "a"}}, Output("<a>odd</a>"), Output("odd"), True),
        ({"type": "python", "value": "a.py:f"}, Output("odd"), Output("odd", trace_json="[1]"), True),
    ],
)
def test_outputs_agree_only_if_no_label_could_tell_them_apart(config, one, other, differ):
    case = Case("", "", "", {}, (), {}, "")
    assert disagree({"baseline": one, "seed7": other}, case, [EvalConfig(**config)]) is differ


def test_free_text_and_terms_that_a_pool_cannot_hold_are_named_before_any_call(workspace, pool_server):
    pool.use_pool(workspace, pool_server)
    essay = "This parcel has a number that we looked at with great care"
    workspace.write_cases(case | {"expected": f"{essay} {case['id']}"} for case in parity.cases(holdout=0))
    assert "no saving" in workspace.cli("run", "--dry-run").stderr
    workspace.configure({"targets.triage.evals": [{"type": "equals", "floor": 0.5}]})
    assert "`floor` cannot be held" in workspace.cli("run", "--dry-run", code=2).output


@pytest.mark.parametrize(
    ("column", "mark", "every", "held_out"),
    [
        ("environment", "load-test", 2, 75),
        ("Is Synthetic", True, 2, 75),
        ("__environment", "loadtest", 2, 150),
        ("source", "synthetic", 1, 150),
    ],
)
def test_made_up_rows_leave_the_pool(workspace, pool_server, column, mark, every, held_out):
    pool.use_pool(workspace, pool_server)
    rows = [row | {column: "" if at % every else mark} for at, row in enumerate(pool.logs())]
    workspace.write_cases(rows, "logs.jsonl")
    workspace.commit()
    assert f"{held_out} inputs are held out" in workspace.cli("run", "--dry-run").output


def test_near_duplicates_of_seen_cases_leave_the_pool(workspace, pool_server):
    pool.use_pool(workspace, pool_server)
    seen = "My card was charged twice for the same order at the shop on Monday"
    workspace.write_cases(
        [*workspace.json_lines("cases.jsonl"), {"input": seen, "expected": "odd", "split": "tuning"}]
    )
    twins = [{"text": seen.upper()}, {"text": f"{seen} again"}]
    workspace.write_cases([*pool.logs(), *pool.logs(), *twins], "logs.jsonl")
    assert f"{len(pool.NUMBERS)} holdout" in workspace.cli("run", "--dry-run").stdout


@pytest.mark.parametrize("text", ["=1+1", " +1", "-1", "@SUM(A1)", "\t=1", "a;=1+1", 'a;"=1', "a\n=1"])
def test_no_cell_is_a_formula_with_any_separator(text):
    cells = re.split(r"[;\t\n]", _as_text(text))
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))]
    assert _as_text(text).replace("'", "") == text


def test_a_refresh_asks_only_about_new_disagreements(awaiting):
    label(awaiting, filled(awaiting))
    run_id = manifest(awaiting)["run_id"]
    awaiting.cli("open-pr", "--branch-only")
    awaiting.write_cases(pool.logs([*pool.NUMBERS, *range(1301, 1340, 2)]), "logs.jsonl")
    awaiting.commit()
    needed = re.search(
        r"(\d+) new disagreement", awaiting.cli("refresh", run_id, "--branch-only", code=2).output
    )
    sheet = re.search(r"out/labels-\w+\.csv", awaiting.cli("label", "--sheet").stdout)[0]
    assert 0 < len(rows_of(awaiting, sheet)) == int(needed[1]) < 12
    pool.save(awaiting, filled(awaiting, sheet), sheet)
    awaiting.cli("label", "--from", sheet)
    assert "no scoring spent" in awaiting.cli("refresh", run_id, "--branch-only").stderr
    awaiting.git("fetch", "-q")
    awaiting.cli("verify", "--base", "main", "--head", f"origin/opt/{run_id}")
