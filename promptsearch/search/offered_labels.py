"""Keeps a label that the live prompt offers and no case expects, such as `escalate`: no score would show its loss."""

import re
from collections.abc import Collection, Iterator

from promptsearch.constraints import Rejection
from promptsearch.evalset.case import label_key
from promptsearch.evalset.named_labels import names_label
from promptsearch.target import Target
from promptsearch.variant import Variant

FEWEST_KNOWN = 2
"""A list offers labels if it has so many of the cases', and those are most of it."""

_ITEM = r"""["'`*]{0,2}\w[\w-]*["'`*]{0,2}"""
_NEXT = rf"(?:(?:, | \| ){_ITEM})"
_IN_A_ROW = re.compile(rf"(?<![\w-]){_ITEM}(?:{_NEXT}*,? or {_ITEM}|{_NEXT}+)(?![\w-]| [^\W\d])")
"""Such as `north, south or west`. A word that goes on, as in `west, if in doubt`, is no item."""
_DICTATED = re.compile(
    r"""(?i)\b(?:reply|answer|respond|say|output|return)(?: only| just| exactly| with)*:? """
    r"""(?:(["'`])([^"'`\n]{2,60})\1|(\w{3,})(?=[.;]|$| instead))""",
    re.MULTILINE,
)
_BETWEEN = re.compile(r",? or |, | \| ")
_END_OF_A_LIST = re.compile(r"\n(?![ \t]*(?:[-*]|\d+[.)]) |[ \t]+\S)")
"""A line that is no bullet, and does not go on with one."""
_BULLET = re.compile(rf"(?m)^[ \t]*(?:[-*]|\d+[.)]) +({_ITEM})(?=[ \t]*(?:$|:|\(| [-\u2013\u2014] ))")


def objection_to_lost_label(variant: Variant, target: Target) -> Rejection | None:
    """Rejects a variant that no longer names such a label."""
    live = target.live.content
    for label in (*_untested_labels(live, target.evalset.labels), *_untested_signals(live, target)):
        if not names_label(variant.content, label):
            return Rejection(
                "lost_label", f"it no longer offers `{label}`, which no case would miss; keep that label"
            )
    return None


def _untested_labels(prompt: str, known: Collection[str]) -> Iterator[str]:
    lists = [_BETWEEN.split(found) for found in _IN_A_ROW.findall(prompt)] if known else []
    lists += [_BULLET.findall(lines) for lines in _END_OF_A_LIST.split(prompt)]
    for listed in lists:
        items = [each.strip("\"'`*") for each in listed]
        labels = [each for each in items if label_key(each) in known]
        if len(labels) >= FEWEST_KNOWN and 2 * len(labels) > len(items):
            # A rule such as `- Output: one word` is not written as the labels above it are.
            styles = {each.istitle() for each in labels}
            yield from (each for each in items if each not in labels and each.istitle() in styles)


def _untested_signals(prompt: str, target: Target) -> Iterator[str]:
    """The replies that the prompt dictates and the code looks for, as after `if reply == "ESCALATE"`."""
    dictated = (found[2] or found[3] for found in _DICTATED.finditer(prompt))
    for text in dictated:
        if target.uses and target.uses.written_out.has_literal(text):
            answers = (
                answer for case in target.evalset.seen for answer in (*case.expected, case.answer or "")
            )
            if not any(text.casefold() in answer.casefold() for answer in answers):
                yield text
