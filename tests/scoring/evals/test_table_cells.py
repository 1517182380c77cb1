"""A Python eval scores a spreadsheet as it scores the same cases in JSONL, and one that expects text still gets it."""

import csv
import io
import json

import openpyxl
import pytest

from tests.support.grading import evaluated, use_outputs

ROWS = [
    {
        "answerable": True,
        "keywords": ["cards", "app"],
        "most": 10,
        "facts": {"n": 1},
        "zip": "007",
        "note": "No",
    },
    {"answerable": False, "keywords": [], "most": 0, "facts": {"n": 2}, "zip": "120", "note": "Late"},
]
HELPERS = """import json

def share(output, wanted):
    return sum(each in output for each in wanted)

def other_eval(output, row):
    return json.loads(row["keywords"]) and row["answerable"] == "TRUE"
"""


def spelt(cell):
    return (
        str(cell).upper() if isinstance(cell, bool) else cell if isinstance(cell, str) else json.dumps(cell)
    )


def use_evals(workspace, model, expressions, file):
    """One eval, whose reason lists what each expression gives. `kept` is the column `keywords`."""
    workspace.write("helpers.py", HELPERS)
    workspace.write(
        "checks.py",
        "import json, statistics\nfrom helpers import share\n\ndef check(output, row):\n"
        f"    kept = row.get('keywords') or []\n    return 0, repr([{', '.join(expressions)}])\n",
    )
    evals = [{"type": "python", "value": "checks.py:check"}]
    use_outputs(
        workspace,
        model,
        evals,
        [row | {"says": "my cards"} for row in ROWS],
        {"targets.triage.evalset": file},
    )
    cases = workspace.json_lines("cases.jsonl")
    lines = [list(cases[0]), *([*map(spelt, case.values())] for case in cases)]
    csv.writer(text := io.StringIO()).writerows(lines)
    workspace.write("cases.csv", text.getvalue())
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save(workspace.root / "cases.xlsx")


def reasons(workspace):
    (result,) = evaluated(workspace)
    return [each["reason"] for each in sorted(result["failures"], key=lambda each: each["input"])]


@pytest.mark.parametrize("file", ["cases.csv", "cases.xlsx"])
@pytest.mark.parametrize(
    "expressions",
    [
        ["not row['answerable']", "not row['most']", "not kept", "not row['note']", "len(row['zip'])"],
        [
            "sum(each in output for each in row['keywords'])",
            "row['facts']['n']",
            "len(output) <= row['most']",
        ],
        ["row['answerable'] is False", "share(output, kept)", "row['most'] / 2", "'n' in row['facts']"],
        [
            "json.loads('false') == row['answerable']",
            "row['most'] != 10",
            "row['facts'] == {'n': 1}",
            "kept == []",
        ],
        ["isinstance(kept, list)", "[len(row[name]) for name in ('facts',)]", "kept"],
        ["float(json.loads('{\"most\": 10}')['most']) == row['most']"],
    ],
    ids=["tested", "opened", "passed on", "compared", "by type and by name", "beside a reply's key"],
)
def test_a_table_gives_the_result_of_jsonl(workspace, model, file, expressions):
    use_evals(workspace, model, expressions, "cases.jsonl")
    clean = reasons(workspace)
    workspace.configure({"targets.triage.evalset": file})
    assert reasons(workspace) == clean and len(set(clean)) == 2


def test_an_eval_that_expects_text_gets_text(workspace, model):
    expressions = [
        "bool(row['answerable']) and row['answerable'] == 'FALSE'",
        "[each for each in json.loads(kept)]",
        "int(row['most']) if row['most'] else None",
        "f\"{row['facts']}\"",
    ]
    use_evals(workspace, model, expressions, "cases.csv")
    assert reasons(workspace) == [
        repr([False, ["cards", "app"], 10, '{"n": 1}']),
        repr([True, [], 0, '{"n": 2}']),
    ]


def test_a_list_that_only_a_library_opens_is_a_message_and_no_score(workspace, model):
    use_evals(workspace, model, ["statistics.multimode(kept)"], "cases.csv")
    said = workspace.cli("eval", code=2).output
    assert "A table's cell is text" in said and "json.loads" in said


def test_a_label_and_a_number_that_is_joined_to_text_stay_text(workspace, model):
    use_evals(workspace, model, ["bool(row['expected'])", "json.__name__ + row['id']"], "cases.csv")
    workspace.write("cases.csv", "id,input,expected,split\n7,case 0,no,validation\n8,case 1,yes,validation\n")
    assert reasons(workspace) == [repr([True, "json7"]), repr([True, "json8"])]
