import json

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from promptsearch.errors import InputError
from promptsearch.prompt.blocks import split_blocks
from promptsearch.prompt.message import ChatInput, Example, Message
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.template import ENGINES
from tests.support.texts import awkward

MESSAGES = [{"role": "system", "content": "Route it."}, {"role": "user", "content": "Q: {{input}}"}]
LISTS = [
    (".json", json.dumps(MESSAGES)),
    (".json", json.dumps(MESSAGES, indent="\t") + "\n"),
    (".yaml", json.dumps(MESSAGES, indent=2)),
    (
        ".yaml",
        '# é\n- role: system\n  content: |  # why\n    Route it.\n\n# ask\n- role: user\n  content: "Q: {{input}}"\n',
    ),
    (".yml", "  - content: Route it. # why\n    role: system\n  - {role: user, content: 'Q: {{input}}'}"),
]
TEXTS = awkward().map("a{}z".format)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        *LISTS,
        (".prompty", "system:\nRoute it.\n\nuser:\nQ: {{input}}\n"),
        (".txt", "Route it.\n\nQ: {{input}}\n"),
        (".txt", "Route it."),
    ],
)
@settings(max_examples=40)
@example(wording="a", examples=(Example("a\x85z", "a\x7fz"),))  # YAML holds these only as escapes
@example(wording="a", examples=(Example("a\x85z", "a\u2028z"),))
@given(wording=TEXTS, examples=st.lists(st.builds(Example, TEXTS, TEXTS), max_size=3).map(tuple))
def test_any_instructions_and_examples_come_back_as_they_went_in(suffix, text, wording, examples):
    baseline, case = Prompt(text, suffix), {"input": "x"}
    instructions = baseline.instructions.replace("Route it.", baseline.engine.escape(wording))
    revised = baseline.revise(instructions, examples)
    assert (revised.instructions, revised.examples) == (instructions, examples)
    assert revised.tags == baseline.tags
    rendered = "".join(message.content for message in revised.render(case))
    assert all(part in rendered for pair in examples for part in pair)
    assert revised.revise(baseline.instructions, ()).render(case) == baseline.render(case)


@pytest.mark.parametrize("syntax", ENGINES)
@given(text=awkward("${name}", "${'$'}", "$"))
def test_escaped_text_renders_as_itself(syntax, text):
    assume(syntax != "handlebars" or "\\{{" not in text)  # it has no way to write this, and says so
    engine = ENGINES[syntax]
    assert engine.render(engine.escape(text), {}) == text
    assert engine.unescape(engine.escape(text)) == text


@pytest.mark.parametrize(("suffix", "text"), LISTS)
def test_examples_are_chat_turns_and_comments_stay(suffix, text):
    revised = Prompt(text, suffix).revise("Sort it.", [Example("Q: late", "no")])
    assert [(role, content.strip()) for role, content in revised.render({"input": "hi"})] == [
        ("system", "Sort it."),
        ("user", "Q: late"),
        ("assistant", "no"),
        ("user", "Q: hi"),
    ]
    assert revised.text.count("#") == text.count("#")


def test_case_data_is_substituted_once_and_never_run():
    prompt = Prompt('Reply {"label": ""} to {{input}}\n')
    assert prompt.render({"input": "{# x {{name}}", "name": "no"}) == (
        Message("user", 'Reply {"label": ""} to {# x {{name}}\n'),
    )


def test_text_without_variables_is_the_system_message():
    assert Prompt("Be brief.").render({"input": "Hi"}) == (
        Message("system", "Be brief."),
        Message("user", "Hi"),
    )


@pytest.mark.parametrize(
    ("text", "syntax"),
    [
        ("{{ input.__class__.__mro__ }}", "jinja"),
        ("{{ input }} {{ 9 ** 9 ** 9 }}", "jinja"),
        ("{input.__class__}", "format"),
    ],
)
def test_templates_cannot_leave_the_sandbox(text, syntax):
    with pytest.raises(InputError):
        Prompt(text, syntax=syntax).render({"input": "x"})


def test_blocks_are_paragraphs_and_items_and_a_fence_is_one():
    text = "Intro\nmore\n\n- one\n- two\n\n```\na\n\n- b\n```\n\nEnd"
    assert split_blocks(text) == ["Intro\nmore", "- one", "- two", "```\na\n\n- b\n```", "End"]


@pytest.mark.parametrize(
    ("suffix", "text"), [(".txt", "Route it."), (".prompty", "system:\nRoute it.\n\nuser:\n{{input}}")]
)
def test_the_prompt_takes_the_place_of_a_logged_system_message(suffix, text):
    turns = [
        ("system", "Old rules."),
        ("user", "Hi"),
        ("assistant", "Yes?"),
        ("developer", "More."),
        ("user", "Late"),
    ]
    case = {"input": ChatInput({"role": role, "content": content} for role, content in turns)}
    prompt = Prompt(text, suffix)
    assert prompt.render(case) == (("system", "Route it."), turns[1], turns[2], turns[4])
    assert "Old rules." not in prompt.question(case)
    assert "Old rules." not in Prompt("Route this:\n{{input}}").render(case)[0].content


@pytest.mark.parametrize(
    ("suffix", "text"),
    [(".txt", "Route for {{customer}}."), (".prompty", "system:\nRoute for {{customer}}.")],
)
def test_an_input_that_the_template_does_not_show_is_the_user_turn(suffix, text):
    prompt, case = Prompt(text, suffix), {"customer": "Acme", "input": "Late"}
    assert prompt.render(case) == (("system", "Route for Acme."), ("user", "Late"))
    assert prompt.question(case) == "customer: Acme\ninput: Late"
    assert len(prompt.render(case | {"input": case["customer"]})) == 1
