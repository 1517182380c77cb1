"""Whole runs on cases that are too few, too old or too well chosen to show what a prompt breaks."""

import pytest

from tests.support.servers import ScriptedModel, serving, use_server

LIVE = "Name the desk for the parcel: north, south, west or customs.\n"
RULE = "Heavy parcels go south."
RARE = (1, 4, 8, 16)
"""One validation case, and three tuning cases."""


def label_of(n):
    return "customs" if n in RARE else "south" if n % 3 == 0 else "west" if n % 5 == 0 else "north"


def old_answer(n):
    return "north" if n % 3 == 0 else label_of(n)


def rows(numbers=range(240)):
    splits = ("tuning", "validation", "tuning", "holdout")
    return [{"input": f"Parcel {n}", "expected": label_of(n), "split": splits[n % 4]} for n in numbers]


@pytest.fixture
def model(workspace):
    """The draft's rule cures the heavy parcels, and breaks those in `model.broken`."""

    def answer(call):
        n = int(call.messages[-1]["content"].split()[-1])
        if RULE not in call.text:
            return old_answer(n)
        return "south" if n in server.broken else label_of(n)

    with serving(ScriptedModel(answer)) as server:
        server.broken = ()
        workspace.write("prompts/triage/v1.txt", LIVE)
        workspace.write("draft.txt", f"{LIVE}\n{RULE}\n")
        workspace.write_cases(rows())
        use_server(workspace, server, {"search.audit": False})
        yield server


def prove(workspace, code=0):
    workspace.commit()
    return workspace.cli("run", "--candidate", "draft.txt", code=code).output


@pytest.mark.parametrize(("broken", "verdict"), [(RARE, "no_candidate"), (RARE[:2], "proposed")])
def test_a_rare_label_is_guarded_on_its_tuning_cases_too(workspace, model, broken, verdict):
    model.broken = broken
    output = prove(workspace)
    assert workspace.json("out/manifest.json")["verdict"] == verdict
    assert ("the recall of `customs` falls from 100% to 0%" in output) == (verdict == "no_candidate")


def test_cases_that_were_removed_after_a_loss_are_shown_to_the_reviewer(workspace, model):
    model.broken = [n for n in range(240) if label_of(n) == "west"]
    assert "the recall of `west` falls" in prove(workspace)
    workspace.write_cases(rows(n for n in range(240) if n not in model.broken))
    prove(workspace)
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"], manifest["validation"]["removed_cases"]) == ("proposed", 24)
    assert "24 tuning or validation cases have left the evalset" in workspace.read("out/pr_body.md")


@pytest.mark.parametrize(
    ("file", "column", "is_stopped"),
    [
        ("cases.jsonl", "model_said", True),
        ("Misrouted parcels.jsonl", None, True),
        ("cases.jsonl", None, False),
    ],
)
def test_a_file_of_failures_alone_proves_nothing(workspace, model, file, column, is_stopped):
    cases = rows(range(300, 780, 3))
    for at, case in enumerate(cases):
        case |= {"expected": ("south", "west", "north")[at % 2 if at % 20 else 2]}
        case |= {column: "north"} if column else {}
    workspace.write_cases(cases, file)
    workspace.configure({"targets.triage.evalset": file})
    output = prove(workspace, code=None)
    assert ("Add cases that the live prompt gets right" in output) == is_stopped


def test_a_file_of_all_cases_may_record_the_live_answers(workspace, model):
    workspace.write_cases(case | {"model_said": old_answer(n)} for n, case in enumerate(rows()))
    prove(workspace)
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"], manifest["validation"]["removed_cases"]) == ("proposed", 0)


@pytest.mark.parametrize(
    ("used", "other", "answer", "is_stopped"),
    [
        ("cases.jsonl", "cases_v2_corrected.jsonl", old_answer, True),
        ("data/cases-v9.jsonl", "data/Cases-v10.jsonl", old_answer, True),
        ("cases.jsonl", "cases fixed.jsonl", old_answer, True),
        ("cases.jsonl", "cases_v2.jsonl", label_of, False),
        ("cases_v2.jsonl", "cases.jsonl", old_answer, False),
        ("cases_v2.jsonl", "cases_final.jsonl", old_answer, False),
        ("cases.jsonl", "cases_old.jsonl", old_answer, False),
        ("cases.jsonl", "cases_v2.md", old_answer, False),
    ],
)
def test_a_later_file_with_other_answers_stops_a_run(workspace, model, used, other, answer, is_stopped):
    workspace.write_cases(rows(), used)
    workspace.write_cases((case | {"expected": answer(n)} for n, case in enumerate(rows())), other)
    workspace.configure({"targets.triage.evalset": used})
    workspace.commit()
    result = workspace.cli("run", "--dry-run", code=2 if is_stopped else 0)
    assert (f"{other} has another answer" in result.output) == is_stopped
