"""Markdown in which text from models and users stays text.

Such text only ever appears as code, where a forge renders no mention, link, image or HTML.
"""

import difflib
import textwrap
from collections.abc import Iterable, Mapping, Sequence

import regex

from promptsearch.terminal import shorten

BODY_LIMIT = 65_536
"""The most characters that GitHub takes in a pull request's body or a comment."""
DIFF_WIDTH = 100
"""A forge does not wrap code, and a prompt's paragraph is often one line: its end would be out of sight."""

_UNSEEN = regex.compile(r"[[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]--[\n\t]]+", regex.V1)
# Emoji and several scripts are spelled with these.
_JOINERS = ("\u200c", "\u200d", "\ufe0f", "\ufe0f\u200d")
# A squash merge copies the body into a commit message, where a code fence protects nothing.
_CLOSING_KEYWORD = regex.compile(
    r"\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=:?\s+(?:[\w./-]*[#!]\d|gh-\d|https?://))", regex.IGNORECASE
)


def visible(text: str) -> str:
    """Writes every character that would not show as its escape."""

    def spelled_out(found: regex.Match[str]) -> str:
        if found[0] in _JOINERS and not text[found.start() - 1 : found.start()].isascii():
            return found[0]
        return found[0].encode("unicode_escape").decode()

    return _UNSEEN.sub(spelled_out, text)


def code(text: str, limit: int = 200) -> str:
    """One line of inline code."""
    line = _defused(shorten(" ".join(visible(text).split()), limit))
    ticks = _ticks(line, 1)
    padding = " " if "`" in line or not line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def fenced(text: str, language: str = "text") -> str:
    """A code block that nothing in `text` can end."""
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{_defused(visible(text))}\n{ticks}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lays out a table whose cells are each one line of Markdown."""
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def paragraphs(*parts: str) -> str:
    """Joins the parts that are not empty."""
    return "\n\n".join(filter(None, parts))


def diffs(texts: Mapping[str, tuple[str, str]], room: int) -> str:
    """Shows each text's change from its `(before, after)`, in about `room` bytes. Several go under their names."""
    if len(texts) == 1:
        return diff(*next(iter(texts.values())), room)
    changed = {f"#### {code(name)}": pair for name, pair in texts.items() if pair[0] != pair[1]}
    same = ", ".join(code(name) for name, (before, after) in texts.items() if before == after)
    ending = f"Unchanged: {same}." if same else ""
    each = (room - len(paragraphs(*changed, ending).encode())) // max(1, len(changed)) - len("\n\n")
    return paragraphs(*(paragraphs(heading, diff(*pair, each)) for heading, pair in changed.items()), ending)


def diff(before: str, after: str, room: int) -> str:
    """Shows how two prompts differ, in at most `room` bytes. It says so when lines are left out."""
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    lines = []
    # The first three lines name the files and the first hunk.
    for line in list(difflib.unified_diff(old, new, lineterm=""))[3:]:
        pieces = textwrap.wrap(visible(line[1:]), DIFF_WIDTH, break_on_hyphens=False) or [""]
        lines += [line[0] + piece for piece in pieces]
    shown, text = len(lines), fenced("\n".join(lines), "diff")
    while shown and (size := len(text.encode())) > room:
        shown = max(0, min(shown - 1, shown * room // size))
        text = paragraphs(
            fenced("\n".join(lines[:shown]), "diff"),
            f"**{len(lines) - shown:,} more lines do not fit here.** Read them in the prompt's file.",
        )
    return text


def _cell(text: str) -> str:
    # Renderers disagree on a backslash before an escaped bar, so the two are kept apart.
    return text.replace("\\|", "\\ |").replace("|", "\\|")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in regex.findall("`+", text))])


def _defused(text: str) -> str:
    return _CLOSING_KEYWORD.sub(lambda found: f"{found[0][0]}\u2060{found[0][1:]}", text)
