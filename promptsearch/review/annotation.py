"""The annotation: a person's reason for each changed block. The job writes only the questions."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from promptsearch.prompt.blocks import fold
from promptsearch.prompt.prompt import Prompt, example_block
from promptsearch.review import markdown
from promptsearch.variant import Variant

REWORDING_SIMILARITY = 0.6
"""Two blocks this alike are one block reworded. It is the ratio that difflib calls a close match."""
MOST_CHANGES = 8
"""A text with more changed blocks was rewritten. Asked about each of dozens, a person would only paste answers."""

_INTRODUCTION = """\
# Annotation

After each **Why:**, say in your own words why the change is right, then commit this file to the
candidate's branch. Keep the numbered headings. If you cannot explain a change, do not merge it."""
_QUESTION = "**Why:**"
_HEADING = re.compile(r"#+\s*(\d{1,6})\.")
_FENCE = re.compile(r"\s*(`{3,})[^`]*$")
_CARRIED_OVER = "<!-- This reason was written for an earlier candidate. -->"
_EXAMPLES, _REWRITTEN = "Examples", "Rewritten"
_NOT_A_REASON = re.compile(r"<!--.*?(?:-->|\Z)|^\W{0,4}why\W{0,4}:(?:\*\*)?", re.I | re.M | re.S)
_NOT_AN_ANSWER = re.compile(rf"{_NOT_A_REASON.pattern}|\b(?:todo|tbd|fixme|xxx|n/a)\b", re.I | re.M | re.S)


@dataclass(frozen=True)
class BlockChange:
    kind: str
    before: str = ""
    after: str = ""


@dataclass
class _Entry:
    """One numbered entry of a written annotation."""

    question: list[str] = field(default_factory=list)
    """The kind of change, and the quoted lines."""
    lines: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return fold(" ".join(self.question))

    @property
    def answer(self) -> str:
        return _NOT_AN_ANSWER.sub("", "\n".join(self.lines))


def skeleton(baseline: Variant, proposed: Variant, earlier: Sequence[str] = ()) -> str:
    """Writes the questions. One that an `earlier` annotation answered, word for word, keeps that reason."""
    known = {
        entry.key: _NOT_A_REASON.sub("", "\n".join(entry.lines)).strip()
        for text in earlier
        for entry in _entries(text).values()
        if _words(entry.answer)
    }
    entries = []
    for number, change in enumerate(changes(baseline, proposed), 1):
        question = markdown.paragraphs(f"## {number}. {change.kind}", _quotation(change))
        reason = known.get(_entries(question)[number].key)
        answer = f"{_QUESTION} {reason}\n\n{_CARRIED_OVER}" if reason else _QUESTION
        entries.append(markdown.paragraphs(question, answer))
    return markdown.paragraphs(_INTRODUCTION, *entries) + "\n"


def unexplained(text: str, baseline: Variant, proposed: Variant) -> list[str]:
    """The headings, such as "2. Added", of the changes that `text` gives no reason for."""
    entries, due = _entries(text), changes(baseline, proposed)
    # The first release asked about each block. Its files have more entries, and are held to those.
    headings = "".join(heading for entry in entries.values() for heading in entry.question[:1])
    if len(entries) > len(due) and _EXAMPLES not in headings and _REWRITTEN not in headings:
        due = changes(baseline, proposed, groups=False)
    return [
        f"{number}. {change.kind}"
        for number, change in enumerate(due, 1)
        if _words(entries.get(number, _Entry()).answer) in ([], _words(change.before), _words(change.after))
    ]


def changes(baseline: Variant, proposed: Variant, *, groups: bool = True) -> list[BlockChange]:
    """Lists the changes of every text. Where there are several, a change's kind names its text."""
    found = []
    for name, text in proposed.texts:
        own = _text_changes(baseline.text(name), text)
        for change in _grouped(own, baseline.text(name), text) if groups else own:
            found.append(
                replace(change, kind=f"{change.kind} in `{name}`") if len(proposed.texts) > 1 else change
            )
    return found


def _grouped(found: list[BlockChange], baseline: Prompt, proposed: Prompt) -> list[BlockChange]:
    """Makes one change of a rewrite, and one of the examples. Each was judged whole, and is explained whole."""
    examples = {"", *map(example_block, (*baseline.examples, *proposed.examples))}
    of_examples = [each for each in found if {each.before, each.after} <= examples]
    others = [each for each in found if each not in of_examples]
    if len(of_examples) < 2 and len(others) <= MOST_CHANGES:
        return found
    if len(others) > MOST_CHANGES:
        others = [BlockChange(_REWRITTEN, *_sides(others))]
    if len(of_examples) > 1:
        before, after = _sides(of_examples)
        kind = f"{_EXAMPLES} {'changed' if after else 'removed'}" if before else f"{_EXAMPLES} added"
        of_examples = [BlockChange(kind, before, after)]
    return [*others, *of_examples]


def _sides(found: Sequence[BlockChange]) -> tuple[str, str]:
    """All that the changes remove, and all that they add."""
    before = "\n".join(each.before for each in found if each.before)
    return before, "\n".join(each.after for each in found if each.after)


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


def _entries(text: str) -> dict[int, _Entry]:
    """Reads the entries by number. Quotations are kept apart, so a model cannot answer for a person."""
    entries: dict[int, _Entry] = {}
    entry, fence = _Entry(), ""
    for line in text.split("\n"):
        if fence and line.strip().startswith(fence):
            fence = ""
        elif fence:
            # Code that a person quotes in the answer is no part of the question.
            entry.question += [] if "".join(entry.lines).strip() else [line]
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _HEADING.match(line):
            entry = entries.setdefault(int(heading[1]), _Entry([line[heading.end() :]]))
        elif line.strip() != "became":
            entry.lines.append(line)
    return entries


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())
