"""Always sending an optional argument that no case states is no gain."""

import json

import pytest

from tests.run.test_tools import reply
from tests.support import parity


@pytest.mark.parametrize(
    ("prompt", "said", "required", "stops"),
    [
        ("", "", [], True),
        ("Only set the priority if the user states one.", "", [], True),
        ("Always set priority to normal.", "", [], False),
        ("", " with normal speed", [], False),
        ("", "", ["priority"], False),
    ],
    ids=["unstated", "forbidden", "ordered", "stated", "required"],
)
def test_an_argument_that_the_logs_filled_in_stops_a_run(workspace, model, prompt, said, required, stops):
    fields = {"number": {"type": "string"}, "priority": {"type": "string"}}
    tool = {"name": "track", "parameters": {"type": "object", "properties": fields, "required": required}}
    workspace.write("tools.json", json.dumps([tool]))
    workspace.write("prompts/triage/v1.txt", f"Track the parcel. {prompt}")
    workspace.write_cases(
        case
        | {
            "input": case["input"] + said,
            "expected": {"name": "track", "arguments": {"number": case["id"][1:], "priority": "normal"}},
        }
        for case in parity.cases()
    )
    workspace.configure({"targets.triage.tools": "tools.json", "search.seeds": [7]})
    workspace.commit()

    def answer(call):
        if call.model == "proposer":
            return "```\nTrack the parcel.\n```"
        return reply({"name": "track", "arguments": {"number": call.messages[-1]["content"].split()[1]}})

    model.answer = answer
    result = workspace.cli("run", code=2 if stops else 0)
    assert ("optional `priority` has one value" in " ".join(result.output.split())) == stops
