"""A column of corrections beside the recognised answers is not ignored in silence."""

import io
import re

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table

from promptsearch.errors import InputError
from promptsearch.target_checks import check_target
from tests.evalset.test_meaning import APPLICATION, doubt
from tests.support import parity


def test_a_column_that_contradicts_the_labels_is_asked_about_before_any_call(workspace, model):
    workspace.write_cases(
        {"input": each["input"], "split": each["split"], "label": "odd", "Corrected Label": each["expected"]}
        for each in parity.cases()
    )
    workspace.commit()
    assert "`label` and `Corrected Label` give different answers" in workspace.cli("run", code=2).stderr
    assert not model.calls
    workspace.configure({"targets.triage.columns.expected": "Corrected Label"})
    workspace.cli("eval")


@pytest.mark.parametrize("cell", ["", "yes", "odd"])
def test_one_that_is_empty_or_a_tick_or_agrees_is_not(workspace, model, cell):
    workspace.write_cases(
        {"input": each["input"], "split": each["split"], "label": "odd", "verified_label": cell}
        for each in parity.cases()
    )
    workspace.cli("eval")


def rows_with(**columns):
    return [{"input": each["input"], "label": each["expected"], **columns} for each in parity.cases()]


@pytest.mark.parametrize("name", ["Label (after QA)", "final_reviewed_label", "override"])
def test_a_correction_is_known_by_other_names(load, name):
    with pytest.raises(InputError, match=re.escape(f"`label` and `{name}` give different")):
        check_target(load.target(rows_with(**{name: "odd"})))


def test_answers_that_are_marked_as_wrong_are_asked_about(load):
    with pytest.raises(InputError, match="`is_correct` marks 64 of the answers in `label` as wrong"):
        check_target(load.target(rows_with(is_correct=False)))


@pytest.mark.parametrize(
    "columns", [{"is_correct": True}, {"is_correct": False, "prediction": "odd"}, {"incorrect_answer": "odd"}]
)
def test_a_mark_of_something_else_is_not(load, columns):
    check_target(load.target(rows_with(**columns)))


def reviewed(column, right, wrong, *, chat=False):
    """Rows of which every fourth, from the third line, has the `wrong` cell."""
    for n, row in enumerate(rows_with()):
        if chat:
            turns = zip(("user", "assistant"), row.values(), strict=True)
            row = {"messages": [{"role": role, "content": text} for role, text in turns]}
        (row["messages"][-1] if column == "weight" else row)[column] = wrong if n % 4 == 2 else right
        yield row


@pytest.mark.parametrize(
    ("column", "right", "wrong", "chat"),
    [
        ("Correct?", "Yes", "No", False),
        ("is_wrong", "", "x", False),
        ("review_status", "approved", "rejected", False),
        ("label_check", "passed", "failed", False),
        ("label_feedback", "thumbs_up", "thumbs_down", False),
        ("Anna", "fine", "Incorrect", False),
        ("Should be", "", "odd", False),
        ("Anna", "", "odd", False),
        ("is_correct", True, False, True),
        ("feedback", "thumbs_up", "thumbs_down", True),
        ("metadata", {"rating": 1}, {"rating": -1}, True),
        ("correction", "", "odd", True),
        ("weight", 1, 0, True),
    ],
)
def test_a_verdict_or_a_correction_is_known_by_its_values(load, column, right, wrong, chat):
    with pytest.raises(InputError, match=r"^cases.jsonl:3: "):
        check_target(load.target(list(reviewed(column, right, wrong, chat=chat))))


@pytest.mark.parametrize(
    ("column", "right", "wrong"),
    [
        ("claim_status", "approved", "rejected"),
        ("verification_status", "verified", "failed"),
        ("credit_check", "passed", "failed"),
        ("loan_approval", "approved", "rejected"),
        ("user_feedback", "thumbs_up", "thumbs_down"),
        ("thumbs", "up", "down"),
        ("rating", "good", "bad"),
        ("is_vip", "yes", "no"),
        ("feedback", "positive", "negative"),
        ("previous_label", "", "odd"),
        ("note", "", "ask Anna"),
        ("__review", "approved", "rejected"),
    ],
)
def test_a_fact_about_the_case_is_no_verdict(load, column, right, wrong):
    check_target(load.target(list(reviewed(column, right, wrong))))


@pytest.mark.parametrize(("is_reply", "code"), [(False, 0), (True, 2)])
def test_a_thumb_rates_a_written_reply_and_no_label(workspace, model, is_reply, code):
    workspace.write_cases(
        {
            "input": each["input"],
            "split": each["split"],
            "answer": f"It is {each['expected']}, like {n}." if is_reply else each["expected"],
            "user_feedback": "thumbs_up" if n % 3 else "thumbs_down",
        }
        for n, each in enumerate(parity.cases())
    )
    workspace.commit()
    assert ("`user_feedback` marks 22" in workspace.cli("run", "--dry-run", code=code).stderr) == is_reply


def test_a_status_is_a_verdict_only_beside_an_approval(load):
    check_target(load.target(list(reviewed("Status", "closed", "rejected"))))
    rows = list(reviewed("Status", "approved", "rejected"))
    with pytest.raises(InputError, match=r"name `label` as `columns\.expected`"):
        check_target(load.target(rows))
    check_target(load.target(rows, columns={"expected": "label"}))


def retired(column, used, mark, *, by_old_rule=True):
    """Rows of which every fourth, from the third line, has the `mark`, and by the old rule one label."""
    for n, row in enumerate(parity.cases()):
        label = "odd" if by_old_rule and n % 4 == 2 else "even" if n % 3 else "odd"
        yield {"input": row["input"], "expected": label, column: mark if n % 4 == 2 else used}


@pytest.mark.parametrize(
    ("column", "used", "mark", "may_be_fact"),
    [
        ("is_deleted", "false", "true", False),
        ("deleted_at", None, "2026-03-01", False),
        ("Exclude from eval?", "", "x", False),
        ("include", True, False, False),
        ("metadata", {}, {"skip": True}, False),
        ("status", "approved", "deprecated", False),
        ("answer", "accept", "reject", False),
        ("status", "ACTIVE", "ARCHIVED", True),
        ("archived", 0, 1, True),
        ("is_active", "yes", "no", True),
    ],
)
def test_retired_rows_are_asked_about(load, column, used, mark, may_be_fact):
    with pytest.raises(InputError, match=r"^cases.jsonl:3: .* marks 16 rows as out of use"):
        check_target(load.target(list(retired(column, used, mark)), columns={"expected": "expected"}))
    assert (doubt(load, list(retired(column, used, mark, by_old_rule=False))) is None) == may_be_fact


@pytest.mark.parametrize(
    ("column", "used", "mark", "prompt"),
    [
        ("status", "open", "archived", "Route it."),
        ("status", "archived", "archived", "Route it."),
        ("account_status", "active", "deleted", "Route it."),
        ("account_deleted", False, True, "Route it."),
        ("exclude", "", "nuts", "Route it."),
        ("__exclude", "", "x", "Route it."),
        ("is_deleted", False, True, "Route it. Deleted: {{is_deleted}}"),
    ],
)
def test_a_state_of_the_case_retires_nothing(load, column, used, mark, prompt):
    assert doubt(load, list(retired(column, used, mark)), prompt=prompt) is None


def test_nor_does_a_column_that_the_application_reads(load):
    for read, stops in (("input", True), ("is_deleted", False)):
        load.write("app.py", f"def answer(prompt, case):\n    return case['{read}']\n")
        assert bool(doubt(load, list(retired("is_deleted", False, True)), **APPLICATION)) == stops


@pytest.mark.parametrize(
    ("how", "stops"),
    [
        ("hidden", True),
        ("hidden arrows", True),
        ("A3", True),
        ("B3", True),
        ("C3", False),
        ("hidden filter", False),
        ("hidden table", False),
        ("hidden outline", False),
    ],
)
def test_a_workbook_retires_a_row_by_hiding_or_striking_it(load, how, stops):
    book, data = openpyxl.Workbook(), io.BytesIO()
    sheet, cells = book.active, AutoFilter("A1:C65")
    for row in [("input", "expected", "note"), *(each.values() for each in retired("note", "a", "b"))]:
        sheet.append(list(row))
    sheet.row_dimensions[3].hidden = "hidden" in how
    sheet.row_dimensions[3].outlineLevel = int("outline" in how)
    if "arrows" not in how:
        cells.add_filter_column(2, ["a"])
    if how.endswith(("filter", "arrows")):
        sheet.auto_filter = cells
    elif "table" in how:
        sheet.add_table(Table(displayName="Cases", ref=cells.ref, autoFilter=cells))
    elif "hidden" not in how:
        sheet[how].font = Font(strike=True)
    book.save(data)
    assert ("c.xlsx[Sheet]:3: 1 rows are hidden" in (doubt(load, data.getvalue(), "c.xlsx") or "")) == stops


@pytest.mark.parametrize(
    ("answers", "other", "cells", "said"),
    [
        ("completion", "label", (True, False), "`label` marks 32 of the answers in `completion` as wrong"),
        ("label", "label_v2", ("odd", "odd"), "`label` and `label_v2` give different answers"),
        ("label", "label_v1", ("odd", "odd"), None),
        ("label", "agent_reply", None, None),
    ],
)
def test_only_a_verdict_or_a_later_version_beside_the_answers_stops_a_run(
    workspace, model, answers, other, cells, said
):
    workspace.write("prompts/triage/v1.txt", f"{parity.BASELINE}Your reply must be one word.")
    workspace.write_cases(
        {
            "input": each["input"],
            "split": each["split"],
            answers: each["expected"],
            other: cells[n % 2] if cells else f"We have looked into request {n} for you.",
        }
        for n, each in enumerate(parity.cases())
    )
    if answers == "completion":
        workspace.configure({"targets.triage.columns.expected": answers})
    workspace.commit()
    assert (said or "") in workspace.cli("run", "--dry-run", code=2 if said else 0).stderr


def beside(workspace, name, cell):
    """Commits cases with a further column, whose `cell` follows from the row's number and label."""
    workspace.write_cases(case | {name: cell(n, case["expected"])} for n, case in enumerate(parity.cases()))
    workspace.commit()


def mostly_the_label(n, label):
    return label if n % 8 else "odd"


@pytest.mark.parametrize(
    ("name", "cell", "code"),
    [
        ("resolved_queue", mostly_the_label, 2),
        ("household", mostly_the_label, 2),
        ("previousQueue", mostly_the_label, 0),
        ("llm_queue", mostly_the_label, 0),
        ("annotator_2", mostly_the_label, 0),
        ("house_number", lambda n, _: ("even", "odd")[n // 2 % 2], 0),
    ],
)
def test_a_second_column_of_answers_is_known_by_its_values(workspace, model, name, cell, code):
    beside(workspace, name, cell)
    said = workspace.cli("run", "--dry-run", code=code).stderr
    assert (f"`expected` and `{name}` give different answers" in said) == bool(code)


def test_init_does_not_choose_between_two_such_columns(workspace, model):
    beside(workspace, "resolved_queue", mostly_the_label)
    (workspace.root / "search.yaml").unlink()
    options = ["--prompt", "prompts/triage", "--evalset", "cases.jsonl", "--base-url", model.url]
    for _ in range(2):
        assert "give different answers" in workspace.cli("init", *options, "--model", "task", code=2).stderr


@pytest.mark.parametrize(
    ("name", "cell", "code"),
    [
        ("verified", lambda n, _: n % 4 != 2, 2),
        ("label_source", lambda n, _: "human" if n % 4 != 2 else "auto", 2),
        ("label_source", lambda n, _: "human" if n % 3 else "auto", 0),
        ("reviewed", lambda n, _: "yes" if n % 3 else "no", 0),
        ("email_verified", lambda n, _: n % 4 != 2, 0),
    ],
)
def test_unchecked_labels_stop_a_run_if_they_are_unlike_the_others(workspace, model, name, cell, code):
    beside(workspace, name, cell)
    said = workspace.cli("run", "--dry-run", code=code).stderr
    assert (f"`{name}` marks labels that no person has checked" in said) == bool(code)
