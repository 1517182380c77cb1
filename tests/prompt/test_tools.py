import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from promptsearch.errors import InputError
from promptsearch.prompt.message import Example, as_dict
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.tools_file import ToolsFile

SCHEMA = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "description": "Where, as {{city}}."},
        "description": {"enum": ["short", "long): x"]},
        "days": {"type": "array", "items": {"type": "object", "properties": {"at": {}}}},
    },
    "required": ["city"],
}
NAMED = {"name": "weather", "description": "Looks up.\n\n- Not history."}
FORMS = [
    [{"type": "function", "function": {**NAMED, "parameters": SCHEMA}}],
    [{"type": "function", **NAMED, "parameters": SCHEMA}],
    {"tools": [{**NAMED, "input_schema": SCHEMA}]},
    {"id": 1, "result": {"tools": [{**NAMED, "title": "Weather", "inputSchema": SCHEMA}]}},
]
LISTING = """\
- weather: Looks up.

  - Not history.
- weather.city (string, required): Where, as {{city}}.
- weather.description ("short" | "long): x"):
- weather.days (array of object):
- weather.days[].at (any):"""


def tools_file(document=FORMS[0], indent=2):
    return ToolsFile(json.dumps(document, indent=indent), ".json", path="tools.json")


@pytest.mark.parametrize("document", FORMS)
def test_every_form_gives_the_same_tools_and_listing(document):
    file = tools_file(document)
    assert [tool.for_openai() for tool in file.tools] == FORMS[0]
    assert [tool.for_anthropic() for tool in file.tools] == FORMS[2]["tools"]
    assert file.instructions == LISTING
    assert file.revise(LISTING).text == file.text
    assert file.revise("- weather.city: A town.").text == file.text.replace("Where, as {{city}}.", "A town.")


@given(st.text(st.characters(codec="utf-8"), min_size=1), st.sampled_from([None, 2, "\t"]), st.integers(0, 2))
def test_any_description_can_be_added_and_taken_back(text, indent, which):
    file = tools_file(indent=indent)
    name = ("description", "days", "days[].at")[which]
    edited = file.revise(f"- weather.{name}: x" + "\n  ".join(text.splitlines()))
    assert edited.text != file.text
    assert edited.schema == file.schema
    assert edited.revise(edited.instructions) == edited
    assert edited.revise(LISTING) == file


def test_only_descriptions_can_change():
    file = tools_file()
    assert file.revise(LISTING.replace("string, required", "integer")) == file
    assert "A town" in file.revise(json.dumps(FORMS[0]).replace("Where", "A town")).text
    for draft in (LISTING.replace(".city", ".town"), file.text.replace('"string"', '"number"'), "Be good."):
        with pytest.raises(InputError):
            file.revise(draft)


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ([], "there are no tools"),
        ({"name": "a"}, "expected a list"),
        (["a"], "tool 1 is not a function with a `name`"),
        ([{"name": "a"}, {"name": "a"}], "tool 2 has the name of an earlier one"),
        ([{"type": "web_search_20250305", "name": "web_search"}], "tool 1 is not a function"),
        ([{"name": "a", "schema": SCHEMA}], "would not be sent"),
        ([{"name": "a", "parameters": ["city"]}], "a JSON Schema"),
    ],
)
def test_a_file_that_is_no_list_of_tools_is_refused(document, said):
    with pytest.raises(InputError, match=f"tools.json:1: .*{said}"):
        tools_file(document)


@pytest.mark.parametrize(("suffix", "dump"), [(".json", json.dumps), (".yaml", yaml.safe_dump)])
def test_an_example_that_calls_tools_is_committed_as_the_turns_that_are_sent(suffix, dump):
    turns = [{"role": "system", "content": "Help."}, {"role": "user", "content": "{{input}}"}]
    prompt = Prompt(dump(turns), suffix, calls_tools=True)
    call = {"arguments": {"city": "{{Å}}"}, "name": "weather"}
    examples = [
        Example("Both?", json.dumps([call, call])),
        Example("Hi", "Hello"),
        Example("?", json.dumps(call)),
    ]
    revised = prompt.revise(examples=examples)
    assert revised.examples == tuple(map(prompt.as_written, examples))
    sent = list(map(as_dict, revised.render({"input": "{{input}}"})))
    assert sent == yaml.safe_load(revised.text)
    assert (
        " ".join(each["role"] for each in sent[1:-1])
        == "user assistant tool tool user assistant user assistant tool"
    )
    assert [each["id"] for each in sent[2]["tool_calls"]] == [each["tool_call_id"] for each in sent[3:5]]
    assert revised.revise(examples=[]) == prompt
    assert "tool_calls" not in Prompt(dump(turns), suffix).revise(examples=examples).text
    for unable, output in ((prompt, "[]"), (Prompt("Help.", calls_tools=True), json.dumps(call))):
        with pytest.raises(InputError):
            unable.revise(examples=[Example("?", output)])
