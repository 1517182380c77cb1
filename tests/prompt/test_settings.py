"""What a prompt file states beside its messages is sent, and is an input of the measurement."""

import json

import pytest

from promptsearch.config.models import ModelConfig
from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.settings import with_file_settings
from promptsearch.target import load_target
from promptsearch.target_checks import check_target
from tests.support import newcomer, parity
from tests.support.servers import ScriptedModel

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
CLOSED = SCHEMA | {"additionalProperties": False}
TOOL = {"type": "function", "function": {"name": "find", "parameters": SCHEMA}}
MESSAGES = "messages:\n- role: user\n  content: '{{input}}'\n"


def settings_of(suffix, header, provider="openai", **stated):
    text = header + MESSAGES if suffix == ".yml" else f"---\n{header}---\n{{{{input}}}}"
    model = ModelConfig(provider=provider, model="m", **stated)
    found = with_file_settings(model, Prompt(text, suffix), "search.yaml").stated(
        without={"provider", "model"}
    )
    return found.pop("options", {}) | found


def schema_format(name, schema, **more):
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": name, "schema": schema, **more}}
    }


@pytest.mark.parametrize(
    ("suffix", "header", "sent"),
    [
        (
            ".yml",
            "modelParameters: {maxTokens: 9, temperature: 0, topP: 0.5}\nresponseFormat: json_object\n",
            {"max_tokens": 9, "temperature": 0, "top_p": 0.5, "response_format": {"type": "json_object"}},
        ),
        (
            ".yml",
            f"responseFormat: json_schema\njsonSchema: '{json.dumps({'name': 'n', 'schema': SCHEMA})}'\n",
            schema_format("n", SCHEMA),
        ),
        (".yml", f"name: x\ntools: {json.dumps([TOOL])}\nseed: 1\n", {"tools": [TOOL], "seed": 1}),
        (
            ".prompty",
            "model:\n  api: chat\n  parameters: {max_tokens: 9, stream: true, stop: [x]}\n"
            "outputs: {a: {type: string}}\n",
            {"max_tokens": 9, "stop": ["x"]},
        ),
        (
            ".prompty",
            "model:\n  options: {maxOutputTokens: 9}\noutputs: [{name: a, kind: string, required: true}]\n"
            "tools: [{name: find, kind: function, parameters: [{name: a, kind: string, required: true}]}]\n",
            {"max_tokens": 9, "tools": [TOOL], **schema_format("structured_output", CLOSED, strict=True)},
        ),
        (
            ".prompt",
            "config: {temperature: 0.4, stopSequences: [x]}\noutput:\n  schema:\n    a: string\n",
            {"temperature": 0.4, "stop": ["x"], **schema_format("output", CLOSED)},
        ),
        (".md", "title: x\ntemperature: 0.3\ntools: [Read]\n", {"temperature": 0.3}),
    ],
)
def test_settings_are_read_into_the_task_model(suffix, header, sent):
    assert settings_of(suffix, header) == sent


def test_settings_take_anthropics_form():
    header = f"stop: x\ntools: {json.dumps([TOOL])}\n"
    tools = [{"name": "find", "input_schema": SCHEMA}]
    assert settings_of(".yml", header, "anthropic") == {"stop_sequences": ["x"], "tools": tools}


def test_the_config_may_repeat_a_setting_and_give_what_only_code_defines():
    header, stated = (
        "config: {temperature: 1}\ntools: [find]\n",
        {"temperature": 1, "options": {"tools": [TOOL]}},
    )
    assert settings_of(".prompt", header, **stated) == {"temperature": 1, "tools": [TOOL]}


@pytest.mark.parametrize(
    ("suffix", "header", "stated", "cause"),
    [
        (
            ".yml",
            "modelParameters:\n  temperature: 1\n",
            {"temperature": 0},
            "prompt:2: .* is 1, but .* is 0",
        ),
        (".yml", "top_p: 1\n", {"options": {"top_p": 0.5}}, "`top_p` in search.yaml is 0.5"),
        (".yml", "temperature: warm\n", {}, "`temperature` cannot be sent"),
        (".yml", "responseFormat: json_schema\n", {}, "does not have the form"),
        (".yml", "responseFormat: json_object\n", {"provider": "anthropic"}, "has no such setting"),
        (".prompty", "model:\n  parameters:\n    seed: ${env:SEED}\n", {}, "prompt:4: .*Write the value"),
        (".prompty", "model:\n  api: embedding\n", {}, "`api: chat`"),
        (".prompt", "model: m\ntools: [find]\n", {}, "prompt:3: .*your code defines. Give `tools`"),
        (".prompt", "output:\n  schema: Recipe\n", {}, "`Recipe` is defined by your code"),
    ],
)
def test_a_setting_that_cannot_be_sent_is_refused(suffix, header, stated, cause):
    with pytest.raises(InputError, match=cause):
        settings_of(suffix, header, **stated)


def target_of(workspace, prompt, files):
    for path, text in files.items():
        workspace.write(path, text)
    workspace.configure({"targets.triage.prompt": prompt})
    return load_target(open_project(workspace.root / "search.yaml"), "triage")


def test_includes_and_setting_files_are_sent_and_measured(workspace, model):
    files = {
        "p/chat/a.prompty": "---\nmodel:\n  parameters:\n    tools: ${file:tools.json}\n---\n"
        'system:\n{% include "shared/rules.j2" %}!\nuser:\n{% for n in [1] %}{% include "ask.j2" %}{% endfor %}',
        "p/chat/tools.json": json.dumps([TOOL]),
        "p/chat/ask.j2": "{{n}}: {{input}}",
        "p/shared/rules.j2": "Be brief\n",
    }
    target = target_of(workspace, "p/chat/a.prompty", files)
    assert target.prompt.variables == {"input"}
    assert target.prompt.render({"input": "Hi"}) == (("system", "Be brief!"), ("user", "1: Hi"))
    assert target.models.task.options["tools"] == [TOOL]
    assert set(files) <= set(target.input_paths)
    measured = target.fingerprint()
    edited = target_of(workspace, "p/chat/a.prompty", {"p/shared/rules.j2": "Be long"})
    assert edited.moved_since(measured)
    with pytest.raises(InputError, match=r"a.j2:2: .*there is no `gone.j2`"):
        target_of(workspace, "a.j2", {"a.j2": 'Hi\n{% include "gone.j2" %}'})


@pytest.mark.parametrize(
    ("prompt", "text", "cause"),
    [
        ("a.txt", "Route\n${input}", r"a.txt:2: `\$\{input\}` names a column.*`template: dollar`"),
        ("a.txt", "Route {input}", "`template: format`"),
        ("a.txt", "Route $input", r"Write `\{\{input\}\}`"),
        ("a.txt", '<message role="user">{{input}}</message>', "would be sent as text"),
        ("tools.json:0.description", '[{"description": "Finds."}]', "describes a tool"),
    ],
)
def test_what_would_be_sent_as_something_else_is_refused(workspace, model, prompt, text, cause):
    with pytest.raises(InputError, match=cause):
        check_target(target_of(workspace, prompt, {prompt.partition(":")[0]: text}))


def test_a_string_of_the_config_is_no_prompt(workspace, model):
    workspace.configure({"models.task.options": {"user": parity.BASELINE}})
    workspace.configure({"targets.triage.prompt": "search.yaml:models.task.options.user"})
    workspace.commit()
    assert "would be sent as a system message" in workspace.cli("run", code=2).stderr
    assert model.calls == []


@pytest.mark.parametrize(
    ("file", "text", "sent", "temperature"),
    [
        ("prompt.txt", "Sort ${input}", "Sort Parcel 100 has arrived", 0),
        (
            "a.prompty",
            "---\nmodel:\n  parameters: {temperature: 1}\n---\nuser:\n{{input}}!",
            "Parcel 100 has arrived!",
            1,
        ),
    ],
)
def test_init_writes_a_config_that_sends_the_file_as_it_is_meant(
    workspace, serve, file, text, sent, temperature
):
    newcomer.write_files(workspace)
    workspace.write(file, text)
    newcomer.init(
        workspace, serve(ScriptedModel(parity.answer)), "--prompt", file, "--from-url", newcomer.FROM_URL
    )
    project = open_project(workspace.root / "search.yaml")
    target = load_target(project, *project.config.targets)
    assert target.prompt.render({"input": "Parcel 100 has arrived"}) == (("user", sent),)
    assert target.models.task.temperature == temperature
