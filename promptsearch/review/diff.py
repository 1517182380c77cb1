"""The difference between two prompts, laid out for reading."""

from __future__ import annotations

import difflib
import textwrap

from promptsearch.review import markdown

# A forge does not wrap code, and a prompt's paragraph is often one line: its end would be out of sight.
WIDTH = 100


def diff(before: str, after: str, room: int) -> str:
    """Markdown of at most `room` bytes. It says so when lines are left out."""
    lines = [piece for line in _unified(before, after) for piece in _wrapped(line)]
    shown, text = len(lines), markdown.fenced("\n".join(lines), "diff")
    while shown and (size := len(text.encode())) > room:
        shown = max(0, min(shown - 1, shown * room // size))
        text = markdown.paragraphs(
            markdown.fenced("\n".join(lines[:shown]), "diff"),
            f"**{len(lines) - shown:,} more lines do not fit here.** Read them in the prompt's file.",
        )
    return text


def _unified(before: str, after: str) -> list[str]:
    old, new = (text.removesuffix("\n").split("\n") for text in (before, after))
    # The first three lines name the files and the first hunk.
    return list(difflib.unified_diff(old, new, lineterm=""))[3:]


def _wrapped(line: str) -> list[str]:
    sign, text = line[0], markdown.visible(line[1:])
    return [sign + piece for piece in textwrap.wrap(text, WIDTH, break_on_hyphens=False) or [""]]
