"""`init` in a repository that has a promptfoo config."""

import json

import pytest
import yaml

from promptsearch.errors import InputError
from promptsearch.init.answers import Answers
from promptsearch.init.promptfoo import from_promptfoo
from tests.support import newcomer
from tests.support.servers import ScriptedModel

CONFIG = {"prompts": ["Say {{q}}"], "providers": ["openai:chat:small"], "tests": "file://tests.csv"}


@pytest.fixture
def imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.txt").write_text("Say {{q}}")
    (tmp_path / "two.txt").write_text("Say {{q}}\n---\nShout {{q}}")
    (tmp_path / "format.json").write_text(json.dumps({"type": "json_object"}))

    def read(changes, **options):
        (tmp_path / "promptfooconfig.yaml").write_text(yaml.safe_dump(CONFIG | changes))
        return from_promptfoo(Answers(**options), tmp_path)

    return read


@pytest.mark.parametrize(
    ("prompts", "path"),
    [
        (["Say {{q}}"], "promptfooconfig.yaml:prompts.0"),
        ([{"label": "a", "raw": "Say {{q}}"}], "promptfooconfig.yaml:prompts.0.raw"),
        ([{"id": "file://one.txt"}], "one.txt"),
        ("one.txt", "one.txt"),
    ],
)
def test_the_prompt_is_found_in_each_form(imported, prompts, path):
    assert imported({"prompts": prompts}).answers.prompt == path


def test_a_providers_settings_are_taken_and_its_key_is_not(imported):
    config = {"temperature": 0.3, "seed": 1, "response_format": "file://format.json", "apiKey": "secret"}
    providers = ["anthropic:messages:other", {"id": "openai:small", "config": config}]
    defaults = {"options": {"provider": "ollama:chat:big:70b"}}
    found = imported({"providers": providers, "defaultTest": defaults}, model="small")
    options = {"response_format": {"type": "json_object"}, "seed": 1}
    assert found.task == {"provider": "openai", "model": "small", "temperature": 0.3, "options": options}
    assert found.judge == {"provider": "openai", "model": "big:70b", "base_url": "http://localhost:11434/v1"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"prompts": ["file://two.txt"]}, "reads a `---` line as the start of another prompt"),
        ({"prompts": ["file://one.txt", "Hi {{q}}"]}, "compares one.txt, promptfooconfig.yaml:prompts.1"),
        ({"prompts": ["file://make.py:prompt"]}, "is code"),
        ({"prompts": ['[{"role": "user", "content": "{{q}}"}]']}, "is a list of messages"),
        ({"providers": ["openai:a", "openai:b"]}, "compares openai:a, openai:b"),
        ({"providers": ["https://secret@example.com"]}, "the provider `https://...` is not one that is read"),
        ({"providers": [{"id": "openai:a", "transform": "output.trim()"}]}, "not read: transform"),
    ],
)
def test_what_is_open_or_cannot_be_taken_is_named(imported, changes, cause):
    with pytest.raises(InputError) as raised:
        imported(changes)
    assert cause in str(raised.value)


def test_another_evalset_leaves_the_config_unread(imported):
    assert imported({"providers": ["echo"]}, evalset="cases.csv").answers == Answers(evalset="cases.csv")


def test_init_sets_up_a_target_that_sends_and_grades_as_promptfoo_does(workspace, serve):
    server = serve(ScriptedModel(lambda call: "Sorry, 7"))
    provider = {"id": "openai:chat:task", "config": {"apiBaseUrl": server.url, "temperature": 0.3, "seed": 1}}
    defaults = {"assert": [{"type": "not-icontains", "value": "sorry"}]}
    config = CONFIG | {"providers": [provider], "defaultTest": defaults}
    workspace.write("evals/promptfooconfig.yaml", yaml.safe_dump(config))
    rows = (f"{n},contains:7,{'validation' if n < 20 else 'tuning'}\n" for n in range(22))
    workspace.write("evals/tests.csv", "q,__expected,split\n" + "".join(rows))

    said = workspace.cli("init", "--from-url", newcomer.FROM_URL).stdout
    assert "`q` fills the variable q" in said
    assert "evals/tests.csv" in said.partition("git add")[2]

    assert "50" in workspace.cli("eval").stdout
    bodies = [call.body for call in server.calls]
    assert {(body["model"], body["temperature"], body["seed"]) for body in bodies} == {("task", 0.3, 1)}
    assert [{"role": "user", "content": "Say 3"}] in [body["messages"] for body in bodies]
