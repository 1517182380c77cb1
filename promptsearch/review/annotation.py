"""The annotation: a person's reason for each changed block. The job writes only the questions."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from promptsearch.prompt.blocks import fold
from promptsearch.prompt.prompt import Prompt
from promptsearch.review import markdown
from promptsearch.variant import Variant

REWORDING_SIMILARITY = 0.6
"""Two blocks this alike are one block reworded. It is the ratio that difflib calls a close match."""

_INTRODUCTION = """\
# Annotation

After each **Why:**, say in your own words why the change is right, then commit this file to the
candidate's branch. Keep the numbered headings. If you cannot explain a change, do not merge it."""
_QUESTION = "**Why:**"
_HEADING = re.compile(r"#+\s*(\d{1,6})\.")
_FENCE = re.compile(r"\s*(`{3,})[^`]*$")
_NOT_AN_ANSWER = re.compile(
    r"<!--.*?(?:-->|\Z)|^\W{0,4}why\W{0,4}:|\b(?:todo|tbd|fixme|xxx|n/a)\b", re.I | re.M | re.S
)


@dataclass(frozen=True)
class BlockChange:
    kind: str
    before: str = ""
    after: str = ""


def skeleton(baseline: Variant, proposed: Variant) -> str:
    entries = [
        markdown.paragraphs(f"## {number}. {change.kind}", _quotation(change), _QUESTION)
        for number, change in enumerate(changes(baseline, proposed), 1)
    ]
    return markdown.paragraphs(_INTRODUCTION, *entries) + "\n"


def unexplained(text: str, baseline: Variant, proposed: Variant) -> list[str]:
    """The headings, such as "2. Added", of the changes that `text` gives no reason for."""
    answers = _answers(text)
    return [
        f"{number}. {change.kind}"
        for number, change in enumerate(changes(baseline, proposed), 1)
        if _words(answers.get(number, "")) in ([], _words(change.before), _words(change.after))
    ]


def changes(baseline: Variant, proposed: Variant) -> list[BlockChange]:
    """Lists the changes of every text. Where there are several, a change's kind names its text."""
    return [
        replace(change, kind=f"{change.kind} in `{name}`") if len(proposed.texts) > 1 else change
        for name, text in proposed.texts
        for change in _text_changes(baseline.text(name), text)
    ]


def _text_changes(baseline: Prompt, proposed: Prompt) -> list[BlockChange]:
    old, new = baseline.blocks, proposed.blocks
    matcher = difflib.SequenceMatcher(None, list(map(fold, old)), list(map(fold, new)), autojunk=False)
    removed: list[str] = []
    added: list[str] = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            removed += old[old_start:old_end]
            added += new[new_start:new_end]
    found = list(_pair_rewordings(removed, added))
    return found if found or baseline.text == proposed.text else [BlockChange("Layout changed")]


def _pair_rewordings(removed: list[str], added: list[str]) -> Iterator[BlockChange]:
    """Yields the changes. An added block that is much like a removed one is one change, not two."""
    for block in added:
        source = max(removed, key=lambda other: _similarity(other, block), default="")
        if _similarity(source, block) < REWORDING_SIMILARITY:
            yield BlockChange("Added", after=block)
            continue
        removed.remove(source)
        if fold(source) == fold(block):
            yield BlockChange("Moved", after=block)
        else:
            yield BlockChange("Reworded", source, block)
    yield from (BlockChange("Removed", before=block) for block in removed)


def _similarity(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one.split(), other.split()).ratio()


def _quotation(change: BlockChange) -> str:
    before, after = (markdown.fenced(text) if text else "" for text in (change.before, change.after))
    return markdown.paragraphs(before, "became" if before and after else "", after)


def _answers(text: str) -> dict[int, str]:
    """Reads each entry's answer. Quotations are skipped, so a model cannot answer for a person."""
    answers: dict[int, list[str]] = {}
    number, fence = 0, ""
    for line in text.split("\n"):
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _HEADING.match(line):
            number = int(heading[1])
        elif line.strip() != "became":
            answers.setdefault(number, []).append(line)
    return {number: _NOT_AN_ANSWER.sub("", "\n".join(lines)) for number, lines in answers.items()}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())
