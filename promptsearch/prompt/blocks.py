"""Cuts instructions into blocks: paragraphs and list items. A fenced passage stays whole."""

import re

_ITEM = re.compile(r"\s*([-*+•]|\d+[.)])\s")
_FENCE = re.compile(r"\s*(```|~~~)")


def fold(text: str) -> str:
    """Text without its differences of white space."""
    return " ".join(text.split())


def split_blocks(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans(text)]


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
