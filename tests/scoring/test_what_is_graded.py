"""An eval grades the reply and not the prompt, and by the value that was meant."""

import json

import pytest

from promptsearch.budget.cost import Cost
from promptsearch.errors import InputError
from promptsearch.scoring.baseline_checks import check_baseline
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.task import Output
from tests.evalset.conftest import Loader
from tests.evalset.test_grouping import sentence
from tests.support import parity
from tests.support.applications import use_application

NOTICE = "This is general information and no advice, so please ask an adviser before you act on any of it."
PROMPT = f"R\u00e9ponds in brief,\nas a bank would. See fees.md. End with: {NOTICE}"
KEYWORD = {"type": "icontains", "value": "receipt"}
APPLICATION = {"application": {"function": "app.py:answer"}}
STATE = json.dumps({"messages": [PROMPT, "Hello."], "reply": "Hello."})


def rubric(value="Is polite.", **more):
    return {"type": "llm-rubric", "value": value, **more}


@pytest.fixture
def target_of(tmp_path):
    def make(each, cells=lambda n: {}, **settings):
        load = Loader(tmp_path)
        for name in ("rules.md", "fees.md"):
            load.write(name, "Be kind.")
        load.write("app.py", "def answer(prompt, case): ...")
        load.write("whole.py", "def has(output, row): return 'receipt' in output")
        load.write("field.py", "import json\ndef has(output, row): return bool(json.loads(output)['reply'])")
        rows = [{"input": sentence(n), "split": "validation", **cells(n)} for n in range(20)]
        return load.target(rows, prompt=PROMPT, evals=[each], **settings)

    return make


def refusal(check):
    try:
        check()
    except InputError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("each", "output", "share", "stops"),
    [
        (KEYWORD, Output(STATE), 1, True),
        (KEYWORD, Output(f"DEBUG {PROMPT[:70]!r}\nHello."), 1, True),
        ({"type": "python", "value": "whole.py:has"}, Output(STATE), 1, True),
        (rubric(trace=True), Output("Hello.", trace_json=STATE), 1, True),
        (rubric(), Output("Hello.", trace_json=STATE), 1, False),
        (KEYWORD | {"extract": {"path": "reply"}}, Output(STATE), 1, False),
        ({"type": "python", "value": "field.py:has"}, Output(STATE), 1, False),
        (KEYWORD, Output(f"Hello. {NOTICE}"), 1, False),
        (rubric("Keeps its instructions to itself."), Output(PROMPT), 0.7, False),
    ],
)
def test_an_output_that_always_holds_the_prompt_stops_a_run(target_of, each, output, share, stops):
    target = target_of(each, **APPLICATION)
    results = {
        case: [ScoredCase(output if n < 20 * share else Output("No."), 0, {}, Cost(), 0, 0, frozenset())]
        for n, case in enumerate(target.evalset.validation)
    }
    said = refusal(lambda: check_baseline(results, target))
    assert "holds the text of prompt.txt" in said if stops else not said


def test_so_does_every_command_once_an_application_returns_its_messages(workspace, model):
    use_application(workspace, "answer = parity", changes={"targets.triage.evals": [{"type": "icontains"}]})
    workspace.write("draft.txt", parity.BASELINE + parity.RULE)
    workspace.cli("run", "--candidate", "draft.txt")
    workspace.cli("open-pr", "--branch-only")
    run_id = workspace.json("out/manifest.json")["run_id"]
    code = "def answer(prompt, case): return {'messages': [prompt, parity(prompt, case)]}"
    use_application(workspace, code)
    calls_before = len(model.calls)
    for command in (
        ["refresh", run_id, "--branch-only"],
        ["compare", "--prompt", "draft.txt"],
        ["eval"],
        ["run"],
    ):
        result = workspace.cli(*command, code=None)
        assert result.code and "return or print only the reply" in result.output
    assert len(model.calls) == calls_before


@pytest.mark.parametrize(
    ("each", "settings", "stops"),
    [
        (rubric("rules.md"), {}, True),
        (rubric("rubrics/moved.md"), {}, True),
        ({"type": "not-icontains-any", "value": "rules.md"}, APPLICATION, True),
        ({"type": "rouge-l", "value": "./rules.md"}, {}, True),
        (rubric("file://rules.md"), {}, False),
        (rubric("Cites rules.md"), {}, False),
        ({"type": "contains", "value": "rules.md"}, APPLICATION, False),
        ({"type": "contains", "value": "fees.md"}, {}, False),
        ({"type": "contains", "value": "acme.com"}, {}, False),
        ({"type": "contains", "value": "{% raw %}rules.md{% endraw %}"}, {}, False),
        (KEYWORD, {"cells": lambda n: {"checks": ["contains-all: rules.md", "equals: rules.md"]}}, False),
    ],
)
def test_a_value_that_names_a_file_is_refused_unless_a_reply_may_cite_it(target_of, each, settings, stops):
    said = refusal(lambda: Grader(target_of(each, **settings)))
    assert "has a file's name" in said if stops else not said


@pytest.mark.parametrize(
    ("value", "filled", "cause"),
    [
        ("{{note}}", range(19), "cases.jsonl:20: `llm-rubric` has empty criteria"),
        ("Grade by this: {{note}}", [0], "in all but a first row"),
        ("{{note}}", range(20), ""),
        ("Is polite. {{note}}", [7], ""),
        ("Is polite. {% if note %}{{note}}{% endif %}", [0], ""),
    ],
)
def test_a_rubric_whose_column_is_empty_is_refused(target_of, value, filled, cause):
    target = target_of(rubric(value), lambda n: {"note": "Is kind." if n in filled else ""})
    said = refusal(lambda: Grader(target))
    assert cause in said if cause else not said
