"""Cuts instructions into blocks: paragraphs and list items. A fenced passage stays whole."""

import re
from collections.abc import Collection

_ITEM = re.compile(r"\s*([-*+•]|\d+[.)])\s")
_FENCE = re.compile(r"\s*(```|~~~)")


def fold(text: str) -> str:
    """Text without its differences of white space."""
    return " ".join(text.split())


def split_blocks(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans(text)]


def without_blocks(text: str, unwanted: Collection[str]) -> str:
    """`text` less those blocks, with the others spaced as they were."""
    kept, gap, previous_end = "", "", 0
    for start, end in _spans(text):
        # Of the gaps around a removed block the widest stays, so that paragraphs do not run together.
        gap = max(gap, text[previous_end:start], key=len)
        if text[start:end] not in unwanted:
            kept, gap = kept + (gap if kept else "") + text[start:end], ""
        previous_end = end
    return kept


def _spans(text: str) -> list[tuple[int, int]]:
    """Where each block starts and ends."""
    spans: list[tuple[int, int]] = []
    in_block = in_fence = False
    for line in re.finditer(r"^.*$", text, re.MULTILINE):
        if not line[0].strip():
            in_block = in_fence
            continue
        if in_fence or (in_block and not _ITEM.match(line[0])):
            spans[-1] = (spans[-1][0], line.end())
        else:
            spans.append(line.span())
        in_block = True
        in_fence ^= bool(_FENCE.match(line[0])) and line[0].count("```") < 2
    return spans
