"""A target with tools, from its files to a verified candidate."""

import json
import re

import pytest

from promptsearch.config.project import open_project
from promptsearch.ledger.measured import measured_hashes
from promptsearch.target import load_target
from tests.support import parity
from tests.support.grading import evaluated
from tests.support.proposed import Proposed
from tests.support.servers import ScriptedModel, model_config, use_server

SCHEMA = {"type": "object", "properties": {"parcel": {"type": "integer"}}, "required": ["parcel"]}
TOOLS = [{"name": name, "description": f"Bin {name}.", "inputSchema": SCHEMA} for name in ("left", "right")]
PROMPT = [{"role": "system", "content": "Sort the parcel."}, {"role": "user", "content": "{{input}}"}]
BETTER = "Takes the odd numbers."


def bin_of(number):
    return {"name": ("left", "right")[number % 2], "arguments": {"parcel": number}}


def reply(*calls, text=None):
    made = [{"function": {**call, "arguments": json.dumps(call["arguments"])}} for call in calls]
    return {"choices": [{"finish_reason": "stop", "message": {"content": text, "tool_calls": made}}]}


def number_in(text):
    return int(re.search(r"Parcel (\d+)", text)[1])


def use_tools(workspace, server, changes=None):
    workspace.write("tools.json", json.dumps({"tools": TOOLS}, indent=2) + "\n")
    workspace.write("prompt.json", json.dumps(PROMPT, indent=2))
    workspace.write_cases({**case, "expected": bin_of(number_in(case["input"]))} for case in parity.cases())
    settings = {"targets.triage.prompt": "prompt.json", "targets.triage.tools": "tools.json"}
    use_server(workspace, server, settings | (changes or {}))


def propose(workspace):
    workspace.cli("run", "--seeds", "7")
    workspace.cli("open-pr", "--branch-only")
    branch = f"opt/{workspace.json('out/manifest.json')['run_id']}"
    workspace.git("fetch", "-q", "origin", f"{branch}:{branch}")
    return Proposed(workspace, branch)


def edited_text(call):
    return re.search(r"<instructions>\n(.*?)\n</instructions>", call.text, re.DOTALL)[1]


def test_a_better_description_is_verified_and_a_changed_schema_is_not(workspace, serve):
    def answer(call):
        if call.model == "proposer":
            return f"```\n{edited_text(call).replace('Bin right.', BETTER)}\n```"
        wanted = bin_of(number_in(call.messages[-1]["content"]))
        is_told = call.body["tools"][1]["function"]["description"] == BETTER
        return reply(wanted if is_told else {**wanted, "name": "left"})

    server = serve(ScriptedModel(answer))
    workspace.write("prompts/triage/v1.txt", "Sort the parcel.")
    use_tools(workspace, server, {"targets.triage.prompt": "prompts/triage"})
    proposed = propose(workspace)
    proposed.verify(code=0)
    before = workspace.read("tools.json")
    assert (
        workspace.git("show", f"{proposed.branch}:tools.json") == before.replace("Bin right.", BETTER).strip()
    )
    assert "v2-optimised" not in workspace.git("diff", "--name-only", "main", proposed.branch)
    for call in server.edit_requests:
        assert "left.parcel (integer, required)" in call.text
        assert "called left instead of right" in call.text

    proposed.edit("tools.json", lambda text: text.replace("integer", "string", 1))
    assert "more of the tools than their descriptions" in json.dumps(proposed.verify(code=1))


def test_written_examples_are_sent_and_committed_as_tool_calls(workspace, serve):
    def answer(call):
        if call.model == "proposer":
            example = json.dumps({"input": "Box 7, please", "output": dict(reversed(bin_of(7).items()))})
            return f"```\n{edited_text(call)}\n```\n<written_examples>\n{example}\n</written_examples>"
        wanted = bin_of(number_in(call.messages[-1]["content"]))
        is_shown = any("tool_calls" in message for message in call.messages)
        return reply(wanted) if is_shown else reply(text=json.dumps(wanted))

    server = serve(ScriptedModel(answer))
    use_tools(workspace, server)
    proposed = propose(workspace)
    proposed.verify(code=0)
    committed = json.loads(workspace.git("show", f"{proposed.branch}:prompt.json"))
    assert [each["role"] for each in committed] == ["system", "user", "assistant", "tool", "user"]
    sent = [call.messages[:-1] for call in server.calls_to("task")]
    assert [*committed[:2], {**committed[2], "content": None}, committed[3]] in sent


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


WITH_DEFAULTS = {
    "properties": {
        "parcel": {},
        "a": {},
        "limit": {"default": 1},
        "box": {"anyOf": [{"$ref": "#/$defs/Box"}, {"type": "null"}], "default": None},
        "boxes": {"items": {"$ref": "#/$defs/Box"}},
        "tags": {"properties": {"to": {}}, "additionalProperties": True},
        "free": {"type": "object"},
    },
    "$defs": {"Box": {"properties": {"size": {"default": "S"}}}},
}
GRADES = [
    (call("left", limit=1), [call("left")], 1, ""),
    (call("left"), [call("left", limit=1, box={"size": "S"})], 1, ""),
    (call("left", boxes=[{"size": "S"}]), [call("left", boxes=[{}])], 1, ""),
    (call("left", limit=2), [call("left")], 0.5, "left: missing limit (expected 2)"),
    (call("left"), [call("left", limit=True)], 0.5, "left: extra limit"),
    (
        call("left", tags={"x": 1}, free={"y": 1}, old=None),
        [call("left", tags={"x": 1}, free={"y": 1})],
        1,
        "",
    ),
    (call("left", parcel=1), [call("left", parcel=1)], 1, ""),
    (call("left", parcel=1), [call("right", parcel=1)], 0, "called right instead of left"),
    (call("left", parcel=1), [call("left", parcel=2)], 0.5, "left: wrong parcel (expected 1)"),
    (call("left"), [call("left", parcel=2)], 0.5, "left: extra parcel"),
    ({"name": "left"}, [call("left", parcel=2)], 1, ""),
    ([call("left", a=1), call("left", a=2)], [call("left", a=2), call("left", a=1)], 1, ""),
    ([{"name": "left"}, call("left", a=1)], [call("left", a=1), call("left", a=2)], 1, ""),
    ([call("left"), call("right")], [call("right")], 0.5, "did not call left"),
    (call("left"), [call("left"), call("left")], 0.5, "called left too"),
    (call("left"), [{"name": "left", "arguments": "{oops"}], 0, "left: its arguments are not a JSON object"),
    (call("left"), json.dumps(call("left")), 0, "did not call left"),
    ([], "Hello.", 1, ""),
    ([], [call("left")], 0, "called left, and no call was expected"),
]


@pytest.mark.parametrize("arguments", [{"secret": 1}, {"boxes": [{"secret": 1}]}])
def test_an_expected_argument_that_the_schema_lacks_is_refused(workspace, model, arguments):
    use_tools(workspace, model)
    workspace.write("tools.json", json.dumps([tool | {"inputSchema": WITH_DEFAULTS} for tool in TOOLS]))
    cases = [{**case, "expected": bin_of(number_in(case["input"]))} for case in parity.cases()]
    workspace.write_cases([*cases[:-1], cases[-1] | {"expected": call("left", **arguments)}])
    said = workspace.cli("run", "--dry-run", code=2).stderr
    assert "cases.jsonl:64: `tool-call` expects a call that breaks" in said and "not among" in said
    assert "secret" not in said and "left" not in said


def test_tool_call_grades_names_and_arguments(workspace, serve):
    def answer(request):
        made = GRADES[number_in(request.text)][1]
        return made if isinstance(made, str) else reply(*made)

    use_tools(workspace, serve(ScriptedModel(answer)), {"targets.triage.min_cases.validation": 1})
    workspace.write("tools.json", json.dumps([tool | {"inputSchema": WITH_DEFAULTS} for tool in TOOLS]))
    workspace.write_cases(
        {"input": f"Parcel {n}", "expected": row[0], "split": "validation"} for n, row in enumerate(GRADES)
    )
    (result,) = evaluated(workspace)
    failures = {number_in(each["input"]): (each["score"], each["reason"]) for each in result["failures"]}
    assert result["cases"] == len(GRADES)
    assert failures == {n: row[2:] for n, row in enumerate(GRADES) if row[2] < 1}


OWN_TOOLS = [{"type": "function", "function": {"name": name}} for name in ("left", "scan")]
OPENAI_STEPS = [
    {
        "role": "assistant",
        "tool_calls": [{"id": "a.1", "function": {"name": "scan", "arguments": '{"n": 1}'}}],
    },
    {"role": "tool", "tool_call_id": "a.1", "content": "4"},
    {"role": "assistant", "tool_calls": [{"function": {"name": "left", "arguments": '{"parcel": 4}'}}]},
]
ANTHROPIC_STEPS = [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "scan", "input": {"n": 1}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "4"}]},
    {"role": "assistant", "content": [{"type": "tool_use", "name": "left", "input": {"parcel": 4}}]},
]


@pytest.mark.parametrize(("provider", "steps"), [("anthropic", OPENAI_STEPS), ("openai", ANTHROPIC_STEPS)])
def test_a_logged_chat_is_sent_with_its_calls_and_its_own_tools(workspace, serve, provider, steps):
    content = ANTHROPIC_STEPS[-1]["content"]
    server = serve(ScriptedModel(lambda _: {"content": content, **reply(bin_of(4))}))
    task = model_config(server, "task", provider=provider, temperature=0)
    use_tools(workspace, server, {"models.task": task, "targets.triage.min_cases.validation": 1})
    messages = [{"role": "user", "content": "Sort it"}, *steps]
    workspace.write_cases([{"messages": messages, "tools": OWN_TOOLS, "split": "validation"}])
    (result,) = evaluated(workspace)
    assert (result["cases"], result["failures"]) == (1, [])

    (sent,) = server.calls
    if provider == "anthropic":
        assert sent.messages[1:] == json.loads(json.dumps(ANTHROPIC_STEPS[:2]).replace('"t"', '"call00000"'))
        assert sent.body["tools"][0] == {"name": "left", "description": "Bin left.", "input_schema": SCHEMA}
        assert [tool["name"] for tool in sent.body["tools"]] == ["left", "scan"]
    else:
        made = {
            "id": "call00000",
            "type": "function",
            "function": OPENAI_STEPS[0]["tool_calls"][0]["function"],
        }
        assert sent.messages[2:] == [
            {"role": "assistant", "content": None, "tool_calls": [made]},
            {"role": "tool", "tool_call_id": "call00000", "content": "4"},
        ]


def test_a_recorded_score_is_not_reused_for_a_case_with_other_tools(workspace, serve):
    use_tools(workspace, serve(ScriptedModel(None)))
    hashes = set()
    for tools in (None, OWN_TOOLS, OWN_TOOLS[:1]):
        workspace.write_cases([{"input": "Sort it", "expected": [], "tools": tools, "split": "holdout"}])
        target = load_target(open_project(workspace.root / "search.yaml"), "triage")
        hashes.add(measured_hashes(target, target.evalset.holdout, ()))
    assert len(hashes) == 3


def test_an_application_gets_the_tools_with_the_prompt(workspace, serve):
    application = {"function": "app.py:sort", "max_usd_per_call": 0}
    use_tools(
        workspace,
        serve(ScriptedModel(None)),
        {"targets.triage.application": application, "targets.triage.evals": "tool-call", "search.repeats": 1},
    )
    workspace.write(
        "app.py",
        "import json\n\ndef sort(texts, case):\n    number = int(case['input'].split()[1])\n"
        "    tool = json.loads(texts['tools'])['tools'][number % 2]\n"
        "    return {'name': tool['name'], 'arguments': {'parcel': number}}\n",
    )
    assert evaluated(workspace)[0]["failures"] == []


def test_what_would_be_measured_wrongly_is_refused(workspace, serve):
    server = serve(ScriptedModel(None))
    use_tools(workspace, server)
    config = workspace.read("search.yaml")
    for changes, said in (
        ({"models.task.options": {"tools": []}}, "Remove them there"),
        ({"models.task": {"provider": "local", "model": "none"}}, "takes no tools"),
        ({"targets.triage.conversation": {"turns": 2}}, "the `application` that runs them"),
        ({"targets.triage.prompt": "p.txt", "targets.triage.max_examples": 2}, "a list of messages"),
    ):
        workspace.write("search.yaml", config)
        workspace.write("p.txt", "Sort it.")
        workspace.configure(changes)
        assert said in workspace.cli("eval", code=2).stderr
    assert not server.calls
