"""Text from a model stays text, as judged by a CommonMark parser."""

import random

import pytest
from markdown_it import MarkdownIt

from promptsearch.review import markdown

PIECES = [
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "|",
    "\\",
    "<!--",
    "-->",
    "<b>",
    "# ",
    "> ",
]
PIECES += ["@owner", "![x](y)", "\u2028", "\x00", "\u202e", "word"]
PARSER = MarkdownIt("commonmark").enable("table")


def texts():
    chance = random.Random(1)
    return ["".join(chance.choices(PIECES, k=chance.randrange(12))) for _ in range(500)]


def test_nothing_ends_a_fence():
    for text in texts():
        tokens = PARSER.parse(f"{markdown.fenced(text)}\n\nafter")
        assert [token.type for token in tokens] == ["fence", "paragraph_open", "inline", "paragraph_close"]
        assert tokens[0].content == markdown.visible(text) + "\n"


def test_nothing_leaves_inline_code_or_its_cell():
    for text in texts():
        tokens = PARSER.parse(markdown.table(["a", "b"], [[markdown.code(text), "last"]]))
        _, _, cell, last = (token for token in tokens if token.type == "inline")
        assert [child.type for child in cell.children] == ["code_inline"], repr(text)
        assert last.content == "last"


@pytest.mark.parametrize("hidden", ["\u200b", "\u202e", "\U000e0041", "\u200d", "\x1b", "\ufe01", "\u3164"])
def test_characters_that_would_not_show_are_spelled_out(hidden):
    assert markdown.visible(f"a{hidden}b") == f"a{hidden.encode('unicode_escape').decode()}b"


@pytest.mark.parametrize("text", ["می\u200cخواهم", "👩\u200d💻", "❤\ufe0f", "日本語\tcafé\n"])
def test_other_scripts_and_emoji_are_left_alone(text):
    assert markdown.visible(text) == text


@pytest.mark.parametrize("text", ["Fixes #1", "closes: owner/repo#2", "RESOLVED GH-3", "fix\n#4"])
def test_a_closing_keyword_is_broken_even_for_a_squash_commit(text):
    for rendered in (markdown.fenced(text), markdown.code(text)):
        assert text.split()[0] not in rendered
        assert text.split()[0] in rendered.replace("\u2060", "")


def test_the_same_words_are_left_alone_in_a_sentence():
    assert markdown.code("Fix typos and close with thanks.") == "`Fix typos and close with thanks.`"
