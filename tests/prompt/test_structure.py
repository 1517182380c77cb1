import itertools
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptsearch.prompt.edits import Difference
from promptsearch.prompt.message import Example
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.structure import broken_tag, joined, pieces, without

KINDS = ("paragraph", "bullets", "steps", "table", "fence")


def part(kind, name):
    return {
        "paragraph": f"Text {name}\ngoes on {name}.",
        "bullets": f"- one {name}\n  - nested {name}\n- two {name}",
        "steps": f"1. first {name}\n2. second {name}\n3. third {name}",
        "table": f"| head {name} |\n|---|\n| row {name} |",
        "fence": f"```\n# code {name}\n\n- more {name}\n```",
    }[kind]


def written(sections, style):
    """Each section is its name, and its parts as (kind, version)."""
    texts = []
    for name, parts in sections:
        body = "\n\n".join(part(kind, f"{name}{kind}{version}") for kind, version in parts)
        texts.append(f"## {name}\n\n{body}" if style == "markdown" else f"<{name}>\n{body}\n</{name}>")
    return ("\n" if style == "tight xml" else "\n\n").join(texts)


parts = st.lists(
    st.tuples(st.sampled_from(KINDS), st.integers(0, 1)), min_size=1, max_size=3, unique_by=lambda p: p[0]
)
documents = st.lists(
    st.tuples(st.sampled_from("abcd"), parts), min_size=1, max_size=4, unique_by=lambda s: s[0]
)
styles = st.sampled_from(["markdown", "xml", "tight xml"])


def assert_whole(text, style):
    if style != "markdown":
        names = [section.tag for section in ElementTree.fromstring(f"<all>{text}</all>")]
    else:
        names = re.findall(r"^## (\w)$", text, re.MULTILINE)
    assert len(names) == len(set(names))
    section = None
    for line in text.split("\n"):
        if opening := re.fullmatch(r"## (\w)|<(\w)>", line):
            section = opening[1] or opening[2]
        elif found := re.search(rf" (\w)({'|'.join(KINDS)})\d", line):
            assert found[1] == section
            if found[2] != "bullets":
                assert part(found[2], found[0].strip()) in text
            elif "nested" in line:
                assert f"- one{found[0]}\n{line}" in text


@given(documents, styles)
def test_pieces_join_to_the_same_text(document, style):
    assert joined(pieces(text := written(document, style))) == text


@given(documents, documents, styles, st.data())
def test_any_choice_of_edits_leaves_the_structure_whole(old, new, style, data):
    before, after = written(old, style), written(new, style)
    difference = Difference(before, after)
    assert difference.with_only(difference.edits) == after
    assert difference.with_only([]).split() == before.split()
    assert_whole(difference.with_only([edit for edit in difference.edits if data.draw(st.booleans())]), style)


@given(documents, styles, st.data())
def test_removing_pieces_leaves_the_rest_whole_and_in_order(document, style, data):
    text = written(document, style)
    left = without(text, {piece.text for piece in pieces(text) if data.draw(st.booleans())})
    assert_whole(left, style)
    lines = iter(text.split("\n"))
    assert all(line in lines for line in left.split("\n") if line)
    assert not re.search(r"<(\w)>\s*</\1>|## \w\s*(##|\Z)", left)


def test_bullets_added_before_a_closing_tag_are_edits_of_their_own():
    def rules(*bullets):
        return "\n".join(
            ["<role>You sort.</role>", "<rules>", *(f"- {each}" for each in bullets), "</rules>"]
        )

    difference = Difference(rules("a", "b"), rules("a", "b", "c", "d"))
    assert [difference.with_only([edit]) for edit in difference.edits] == [
        rules("a", "b", "c"),
        rules("a", "b", "d"),
    ]


def test_a_move_is_one_edit():
    for order in list(itertools.permutations(["One.", "Two.", "Three."]))[1:]:
        assert len(Difference("One.\n\nTwo.\n\nThree.", "\n\n".join(order)).edits) == 1


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("<rules>\n- a\n</rules>\n- b\n</rules>", "rules"),
        ("<rules>\n- a", "rules"),
        ("<rules>\n<role>\n</rules>\n</role>", "role"),
        ("<rules>Follow\nthese.</rules>\nThe <rules> above hold. Answer <label>", None),
        ("No tags.", None),
    ],
)
def test_only_the_authors_pairs_of_tags_must_be_whole(text, tag):
    assert broken_tag(text, "<role>x</role>\n<rules>\n- a\n</rules>") == tag


SHOWN = "<examples>\nuser\nin\nassistant\nout\n</examples>"


@pytest.mark.parametrize(
    "case", ["<ticket>\n\n{{input}}\n\n</ticket>", "## Ticket\n\n{{input}}", "Ticket:\n\n{{input}}"]
)
def test_examples_do_not_come_between_a_case_and_its_frame(case):
    prompt = Prompt(f"Sort it.\n\n{case}\n").revise(examples=[Example("in", "out")])
    assert prompt.text == f"Sort it.\n\n{SHOWN}\n\n{case}\n"
    assert prompt.examples == (Example("in", "out"),)


@pytest.mark.parametrize(
    ("before", "instructions", "after"),
    [
        ("Sort it.", "Sort it.\n\nOne word.", f"Sort it.\n\n{SHOWN}\n\nOne word."),
        ("Sort it.\n\nOne word.", "Rank it.\n\nOne word.", f"Rank it.\n\nOne word.\n\n{SHOWN}"),
        (f"Sort it.\n\n{SHOWN}\n\nOne word.", "Rank it.\n\nOne word.", f"Rank it.\n\n{SHOWN}\n\nOne word."),
        ("Sort it.", "Sort it.\n\n## Format\n\nOne word.", f"Sort it.\n\n{SHOWN}\n\n## Format\n\nOne word."),
        ("Sort it.", "1. Read.\n\n2. Sort.", f"1. Read.\n\n2. Sort.\n\n{SHOWN}"),
        ("Sort it.", "Like:\n```\na\n\nb\n```", f"Like:\n```\na\n\nb\n```\n\n{SHOWN}"),
        ("Sort it.", "<a>\nRead.\n\nSort.\n</a>", f"<a>\nRead.\n\nSort.\n</a>\n\n{SHOWN}"),
    ],
)
def test_only_a_closing_paragraph_that_the_author_did_not_put_before_them_follows_the_examples(
    before, instructions, after
):
    prompt = Prompt(before + "\n").revise(instructions, [Example("in", "out")])
    assert prompt.text == after + "\n"
    assert (prompt.instructions, prompt.examples) == (instructions, (Example("in", "out"),))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (SHOWN, "<examples>\nuser\nin\nassistant\nout\n\nuser\ntwo\n\nlines\nassistant\nmore\n</examples>"),
        (
            "<example>\nInput: in\nOutput: out\n</example>",
            "<example>\nInput: in\nOutput: out\n</example>\n\n<example>\nInput: two\n\nlines\nOutput: more\n</example>",
        ),
    ],
)
def test_further_examples_take_the_form_that_the_text_has(before, after):
    prompt = Prompt(f"Sort it.\n\n{before}\n")
    examples = (*prompt.examples, Example("two\n\nlines", "more"))
    longer = prompt.revise(examples=examples)
    assert longer.text == f"Sort it.\n\n{after}\n"
    assert (longer.instructions, longer.examples) == ("Sort it.", examples)
