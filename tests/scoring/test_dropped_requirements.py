"""No prompt wins by dropping what the author asked for. One that cures a disobedient baseline does win."""

import json
import re

import pytest

from tests.scoring.test_empty_gains import set_up
from tests.support.servers import completion


def tags(*names):
    return lambda n: json.dumps({"n": n, "tags": [f"{name}{n}" for name in names]})


# A prompt that the baseline obeys, one that it does not, its reply, the answer, the eval and the error.
FORMS = {
    "a number before its explanation": (
        "Give the fee first, then one sentence of explanation.",
        "Explain, and end with the fee.",
        lambda n: f"{n}7. That covers 3 transfers." if n % 3 else f"{n}7. That is the standard fee.",
        "{}7".format,
        "numeric",
        "words after the number",
    ),
    "a sentence around a span": (
        "Answer the customer in one complete, friendly sentence.",
        "Answer with the desk that is named in the sentence.",
        "Happy to help, you should contact desk {}7 about this.".format,
        "desk {}7".format,
        "token-f1",
        "words beside the answer",
    ),
    "a list in any order": (
        "Reply in JSON with n and tags, in any order.",
        "Reply in JSON with n and tags, the most important first.",
        tags("a", "b", "c"),
        tags("b", "c", "a"),
        "json-match",
        "in another order",
    ),
    "tokenised answers": (
        "Write to the customer, with proper capitalisation and punctuation.",
        "Write in lower case, with a space before punctuation.",
        "Hi, Jo, Al, Ed, {}7.".format,
        "hi , jo , al , ed , {}7 .".format,
        "levenshtein",
        "in another spelling",
    ),
    "answers in lower case": (
        "Write to the customer, with correct capitalisation.",
        "Write to the customer in lower case.",
        "Call Desk {}7".format,
        "call desk {}7".format,
        "equals",
        "in another spelling",
    ),
    "a key that is always wanted": (
        "Reply in JSON. Always include a priority level.",
        "Reply in JSON. Speed is our priority today.",
        lambda n: json.dumps({"n": n, "priority": "low"}),
        lambda n: json.dumps({"n": n}),
        "json-match",
        "the key `priority`",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_baseline_that_obeys_stops_the_run(workspace, model, form):
    prompt, _, reply, answer, kind, error = FORMS[form]
    set_up(workspace, model, prompt, reply, answer, answer, kind)
    assert error in workspace.cli("run", "--candidate", "draft.txt", code=2).stderr


@pytest.mark.parametrize("form", FORMS)
def test_curing_one_that_does_not_is_proposed(workspace, model, form):
    _, prompt, reply, answer, kind, _ = FORMS[form]
    set_up(workspace, model, prompt, reply, answer, answer, kind)
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout


def test_chatter_beside_a_sentence_may_be_cured(workspace, model):
    answer = "Call desk {}7.".format
    chatty = lambda n: f"Sure, I am very glad to help with that! {answer(n)}"  # noqa: E731
    set_up(workspace, model, "Answer in one sentence.", chatty, answer, answer, "token-f1")
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout


@pytest.mark.parametrize(
    ("prompt", "stops"),
    [
        ("Route it. Always set priority.", True),
        ("Route it, as its priority demands.", False),
        ("Route it. Never set priority.", False),
        ("Route it. Set priority only if the customer states one.", False),
    ],
)
def test_an_argument_that_no_expected_call_has(workspace, model, prompt, stops):
    def answer(call):
        arguments = {"n": int(re.findall(r"Parcel (\d+)", call.text)[-1])}
        arguments |= {} if "Draft" in call.text else {"priority": "normal"}
        body, function = completion(call, None), {"name": "route", "arguments": json.dumps(arguments)}
        body["choices"][0]["message"]["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
        return body

    schema = {"type": "object", "properties": {"n": {}, "priority": {}}}
    workspace.write(
        "tools.json", json.dumps([{"name": "route", "description": "Go.", "input_schema": schema}])
    )
    workspace.configure({"targets.triage.tools": "tools.json"})
    set_up(workspace, model, prompt, None, None, lambda n: {"name": "route", "arguments": {"n": n}})
    model.answer = answer
    said = workspace.cli("run", "--candidate", "prompt=draft.txt", code=2 * stops).output
    assert ("the argument `priority`" if stops else "triage: proposed") in said
