"""No reply passes as another label, as an invalid call, or by the form of a conversation's last turn."""

import json

import pytest

from tests.support import parity
from tests.support.grading import grades, use_judge, use_outputs, verdict
from tests.support.servers import completion, model_config

REPLIES = [
    # the label, the reply, and its score
    ("valid", "Invalid.", 0),
    ("valid", "**Valid**, I think", 1),
    ("invalid", "invalid", 1),
    ("invalid", "valid or invalid", 0),
    ("spam", "Not spam", 0),
    ("not spam", "Not spam", 1),
    ("no", "Yes. Note the date.", 0),
    ("A", "Answer: B", 0),
    ("5", "15", 0),
    ("5", "$5.00", 1),
    ("refund", "Refunds need a valid receipt.", 1),
]


@pytest.mark.parametrize("is_own_check", [True, False])
def test_a_stated_label_is_not_found_inside_another(workspace, model, is_own_check):
    rows = [
        {"says": says, **({"checks": [f"icontains: {label}"]} if is_own_check else {"kind": label})}
        for label, says, _ in REPLIES * 2
    ]
    use_outputs(
        workspace, model, None if is_own_check else [{"type": "icontains", "value": "{{kind}}"}], rows
    )
    assert [score for score, _ in grades(workspace, len(rows))] == [score for *_, score in REPLIES * 2]


@pytest.mark.parametrize(
    ("each", "is_refused"),
    [
        ({"type": "python", "value": "checks.py:within"}, True),
        ({"type": "regex", "value": "{{expected}}"}, True),
        ({"type": "python", "value": "checks.py:equal"}, False),
    ],
)
def test_an_own_eval_must_tell_the_labels_apart(workspace, model, each, is_refused):
    code = "def {}(output, row):\n    return row['expected'] {} output\n".format
    workspace.write("checks.py", code("within", "in") + code("equal", "=="))
    workspace.write("draft.txt", parity.BETTER)
    workspace.write_cases(c | {"expected": c["expected"].replace("odd", "uneven")} for c in parity.cases())
    workspace.configure({"targets.triage.evals": [each]})
    workspace.commit()
    model.answer = lambda call: parity.answer(call).replace("odd", "uneven")
    said = workspace.cli("run", "--candidate", "draft.txt", code=2 * is_refused)
    if is_refused:
        assert 'passes the reply "uneven" where "even" is expected' in said.stderr and not model.calls
    else:
        assert "triage: proposed" in said.stdout


def use_orders(workspace, model, pairs):
    """Each pair has the expected arguments, and those that the model gives."""
    fields = {"count": {"type": "integer"}, "rush": {"type": "boolean"}, "items": {"type": "array"}}
    tool = {"name": "order", "parameters": {"type": "object", "properties": fields, "required": ["count"]}}
    workspace.write("tools.json", json.dumps([tool]))
    rows = [{"expected": {"name": "order", "arguments": wanted}, "says": given} for wanted, given in pairs]
    use_outputs(workspace, model, ["tool-call"], rows, {"targets.triage.tools": "tools.json"})
    arguments = model.answer

    def answer(call):
        body = completion(call, None, "tool_calls")
        function = {"name": "order", "arguments": json.dumps(arguments(call))}
        body["choices"][0]["message"]["tool_calls"] = [{"id": "c", "type": "function", "function": function}]
        return body

    model.answer = answer


def test_an_expected_argument_is_read_as_its_schemas_type(workspace, model):
    as_text = {"count": "3", "rush": "yes"}
    use_orders(workspace, model, [(as_text, {"count": 3, "rush": True}), (as_text, as_text)])
    assert [score == 1 for score, _ in grades(workspace, 2)] == [True, False]


@pytest.mark.parametrize(
    ("wanted", "fault"), [({"count": 1, "items": "a, b"}, "the type `array`"), ({"rush": True}, "no `count`")]
)
def test_an_expected_call_that_breaks_its_schema_is_refused(workspace, model, wanted, fault):
    use_orders(workspace, model, [(wanted, wanted)])
    said = workspace.cli("eval", code=2).output
    assert "cases.jsonl:1" in said and fault in said and not model.calls


def test_a_conversations_form_holds_for_every_reply_unless_the_eval_says_otherwise(workspace, model):
    def answer(call):
        is_first = len(call.messages) < 3
        if call.model == "user":
            return "A118"
        return "Which order?" if is_first else json.dumps({"about": call.messages[1]["content"]})

    model.answer = answer
    workspace.write("draft.txt", parity.BETTER)
    workspace.write_cases(
        {"opening": c["input"], "goal": "a refund", "split": c["split"]} for c in parity.cases()
    )
    target = {"targets.triage.conversation": {"turns": 2}, "targets.triage.evals": ["is-json"]}
    workspace.configure({"models.user": model_config(model, "user"), **target})
    workspace.commit()
    assert "`replies: last`" in workspace.cli("run", "--candidate", "draft.txt", code=2).stderr
    for replies, score in (("each", 0), ("last", 1)):
        workspace.configure({"targets.triage.evals": [{"type": "is-json", "replies": replies}]})
        assert json.loads(workspace.cli("eval", "--json", code=None).stdout)["results"][0]["score"] == score


@pytest.mark.parametrize(
    ("kind", "rubric", "code"),
    [
        ("llm-rubric", "Answer YES if the reply promises a refund, otherwise NO.", 2),
        ("llm-rubric", "Does the reply use jargon?", 2),
        ("not-llm-rubric", "Answer YES if the reply promises a refund, otherwise NO.", 0),
        ("llm-rubric", "Answer NO if the reply promises a refund, otherwise YES.", 0),
        ("llm-rubric", "Does the reply promise a refund? If so, score 0.", 0),
        ("llm-rubric", "Does the reply explain any jargon?", 0),
    ],
)
def test_a_rubric_may_not_reward_what_the_prompt_forbids(workspace, model, kind, rubric, code):
    workspace.write("prompts/triage/v1.txt", "Reply to the customer. Do not promise refunds. Avoid jargon.")
    use_outputs(workspace, model, [{"type": kind, "value": rubric}], [{"says": "Sorry."}])
    use_judge(workspace, model, lambda data, call: verdict(1))
    assert ("what the prompt forbids" in workspace.cli("eval", code=code).output) == bool(code)
