import json

import pytest

from promptsearch.errors import InputError
from promptsearch.prompt.message import Example
from promptsearch.prompt.prompt import Prompt

FRONT_MATTER = "---\n# owner: support\ntitle: '{{draft}}'\nsample:\n  user:\n---\n\n"
MESSAGES = [{"role": "system", "content": "Route it."}, {"role": "user", "content": "{{input}}"}]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".md", FRONT_MATTER + "Route it."),
        (".prompty", FRONT_MATTER + "system:\nRoute it.\n\n# User:\n{{input}}\n"),
        (".prompty", FRONT_MATTER + "Route it.\n\nuser:\n{{input}}"),
        (".json", json.dumps({"tools": [{"messages": []}], "messages": MESSAGES, "n": 1}, indent=2)),
        (
            ".yml",
            "model: m\nmessages:\n- role: system\n  content: Route it. # why\n"
            "- role: user\n  content: '{{input}}'\nn: 1\n",
        ),
    ],
)
def test_settings_around_a_prompt_are_kept_and_not_sent(suffix, text):
    prompt = Prompt(text, suffix)
    assert prompt.render({"input": "Hi"}) == (("system", "Route it."), ("user", "Hi"))
    assert prompt.revise("Trie-le, 分类.").text == text.replace("Route it.", "Trie-le, 分类.")
    examples = (Example("{# x {{name}}", "no"), Example("b", "007"))
    shown = prompt.revise(examples=examples)
    assert shown.examples == examples
    assert "{# x {{name}}" in "".join(content for _, content in shown.render({"input": "Hi"}))
    assert shown.revise(examples=()).text == text


def test_a_horizontal_rule_is_not_front_matter():
    text = "---\nBe brief.\n---\nRoute it."
    assert Prompt(text, ".md").content == text


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".md", FRONT_MATTER + "Hi\n{{ oops", "prompt:9: not a valid jinja template"),
        (
            ".prompty",
            "system:\nHi\n{% for m in chat %}\n{{m.role}}:\n{% endfor %}",
            "prompt:4: a role cannot",
        ),
        (".yaml", "triage: Route it.", "write `FILE:KEY`"),
    ],
)
def test_faults_name_their_line(suffix, text, cause):
    with pytest.raises(InputError, match=cause):
        Prompt(text, suffix)


@pytest.mark.parametrize(
    ("draft", "sent"),
    [
        ('Reply {"label": ""}.', 'Reply {"label": ""}.'),
        ('Reply {"a": {"b": {}}}.', 'Reply {"a": {"b": {}}}.'),
        ('Reply {{"a": {{"b": 1}}}} or {"c": {"d": 2}}', 'Reply {"a": {"b": 1}} or {"c": {"d": 2}}'),
        ("Reply {label: string}, {0}, {a.b} or } {", "Reply {label: string}, {0}, {a.b} or } {"),
    ],
)
def test_bare_braces_are_escaped_for_str_format(draft, sent):
    revised = Prompt("{question}", syntax="format").revise(f"{{question}} {draft}")
    assert revised.tags == ["{question}"]
    assert revised.text.format(question="Q") == revised.render({"question": "Q"})[0].content == f"Q {sent}"
    assert revised.revise(revised.instructions) == revised


def test_a_new_variable_is_not_hidden_by_escaping():
    revised = Prompt("{question}", syntax="format").revise('{"q": {question}, "a": {expected}}')
    assert revised.tags == ["{expected}", "{question}"]
