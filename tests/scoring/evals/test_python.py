import asyncio

import pytest

from promptsearch.config.project import open_project
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.python import PythonEval
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.task import Output
from promptsearch.target import load_target
from tests.support.grading import grades, use_outputs


def use_function(
    workspace, model, source, rows=({"says": "x"}, {"split": "tuning"}), value="checks.py:check"
):
    workspace.write("checks.py", source)
    use_outputs(workspace, model, [{"type": "python", "value": value}], rows)


@pytest.mark.parametrize("define", ["def", "async def"])
def test_it_gets_the_whole_row_and_gives_a_reason(workspace, model, define):
    source = f"""
{define} check(output, row):
    if not row["answerable"]:
        return output == "unknown", "it should have declined"
    return output == row["expected"]
"""
    rows = [
        {"answerable": False, "says": "unknown"},
        {"answerable": False, "says": "Paris"},
        {"answerable": True, "expected": "Rome", "says": "Rome"},
    ]
    use_function(workspace, model, source, rows)
    assert grades(workspace, 3) == [(1, ""), (0, "it should have declined"), (1, "")]


def test_each_form_of_result_is_read(workspace, model):
    forms = {
        "0.25": (0.25, "scored 0.25"),
        "numpy.float32(0.5)": (0.5, "scored 0.5"),
        "numpy.bool_(True)": (1, ""),
        "{'pass': False, 'reason': 'rude'}": (0, "rude"),
        "{'pass': True, 'score': 0.75, 'reason': 'fair'}": (0.75, "fair"),
        "{'pass': False, 'score': 1}": (0, "scored 0"),
    }
    source = f"import numpy\ndef get_assert(output, context):\n    return [{', '.join(forms)}][context['vars']['n']]"
    use_function(workspace, model, source, [{"n": n, "says": "x"} for n in range(6)], "file://checks.py")
    assert grades(workspace, 6) == list(forms.values())


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("return row['absent']", "cases.jsonl:1: the eval checks.py:check crashed"),
        ("raise SystemExit(0)", "crashed"),
        ("raise TimeoutError", "crashed"),
        *((f"return {each}", "must return a number") for each in ("None", "7", "'1'", "float('nan')", "{}")),
    ],
)
def test_a_crash_or_a_bad_result_is_an_error_and_never_a_score(workspace, model, body, problem):
    use_function(workspace, model, f"def check(output, row):\n    {body}\n")
    done = workspace.cli("eval", code=2)
    assert problem in done.stderr and "%" not in done.stdout


def test_a_function_with_other_arguments_is_refused_before_any_call(workspace, model):
    use_function(workspace, model, "def check(output):\n    return 1\n")
    assert "(output, row)" in workspace.cli("eval", code=2).stderr
    assert not model.calls


def test_a_crash_on_the_holdout_quotes_no_case(workspace, model):
    workspace.write("checks.py", "def check(output, row):\n    raise ValueError(row['input'])\n")
    workspace.configure({"targets.triage.evals": [{"type": "python", "value": "checks.py:check"}]})
    workspace.commit()
    assert "Parcel" in workspace.cli("eval", code=2).stderr
    said = workspace.cli("eval", "--split", "holdout", code=2).output
    assert "crashed" in said and "Parcel" not in said


def test_an_extra_eval_replaces_the_one_of_its_label_or_is_added(workspace, model):
    use_outputs(workspace, model, [{"type": "equals", "name": "metric", "weight": 3}], [{}])
    target = load_target(open_project(workspace.root / "search.yaml"), "triage")
    extra = {"metric": PythonEval(lambda *_: 1, "metric"), "more": PythonEval(lambda *_: 0, "more")}
    score, by_label, _ = asyncio.run(
        Grader(target, extra).grade(Output("x"), target.evalset.validation[0], Tab(None, "draw"))
    )
    assert (score, list(by_label)) == (0.75, ["metric", "more"])
