"""The difference between two sets of instructions, as edits to blocks that can be applied one by one."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from promptsearch.matching import words
from promptsearch.prompt.blocks import fold, split_blocks

REWORDED = 0.4
"""The likeness above which a new block is taken for a rewording of one that went."""


class Edit(NamedTuple):
    old: str | None
    """None for an insertion."""
    new: str | None
    """None for a removal."""
    after: tuple[str, ...] = ()
    """The blocks that precede it, the nearest first. An insertion follows the first one that is there."""
    gap: str = "\n\n"
    passage: int | None = None
    """Shared by the edits that together replace one passage. Apart, the old and the new text could clash."""

    def undone(self) -> Edit:
        return self._replace(old=self.new, new=self.old)


def edits_between(before: str, after: str) -> list[Edit]:
    old, new = _spaced(before), _spaced(after)
    old_blocks, new_blocks = ([block for _, block in side] for side in (old, new))
    old_folded, new_folded = set(map(fold, old_blocks)), set(map(fold, new_blocks))
    gone = [block for block in old_blocks if fold(block) not in new_folded]
    rarity = Counter(
        word for block in dict.fromkeys([*old_blocks, *new_blocks]) for word in set(words(block))
    )
    edits = []
    for index, (gap, block) in enumerate(new):
        if fold(block) not in old_folded:
            likeness, source = max(((_likeness(block, each, rarity), each) for each in gone), default=(0, ""))
            if likeness >= REWORDED:
                gone.remove(source)
            edits.append(
                Edit(source if likeness >= REWORDED else None, block, tuple(new_blocks[:index][::-1]), gap)
            )
    removals = [
        Edit(b, None, tuple(old_blocks[:i][::-1]), gap) for i, (gap, b) in enumerate(old) if b in gone
    ]

    def passage(edit: Edit) -> int:
        """Where it stands, by the nearest block before it that did not change."""
        kept = (block for block in map(fold, edit.after) if block in old_folded and block in new_folded)
        return [*map(fold, old_blocks), None].index(next(kept, None))

    replaced = set(map(passage, removals))
    return [
        each._replace(passage=at) if (at := passage(each)) in replaced else each for each in edits + removals
    ]


def apply(text: str, edits: Iterable[Edit]) -> str:
    """An edit to a block that is no longer there, or that adds one already there, is passed over."""
    spaced = _spaced(text)
    for edit in edits:
        places = {fold(block): index for index, (_, block) in enumerate(spaced)}
        new = [] if edit.new is None or fold(edit.new) in places else [edit.new]
        if edit.old is None:
            at = next((places[fold(block)] + 1 for block in edit.after if fold(block) in places), 0)
            spaced[at:at] = [(edit.gap, block) for block in new]
        elif (found := places.get(fold(edit.old))) is not None:
            gap = spaced[found][0]
            spaced[found : found + 1] = [(gap, block) for block in new]
            if not new and found < len(spaced):  # the wider gap stays, so that paragraphs do not run together
                spaced[found] = (max(gap, spaced[found][0], key=len), spaced[found][1])
    return "".join(gap + block for gap, block in spaced).strip()


def in_groups(edits: Sequence[Edit], most: int) -> list[Sequence[Edit]]:
    """What is tested as one: each edit or replaced passage, with its neighbours when there are too many."""
    units: dict[object, list[Edit]] = {}
    for edit in edits:
        units.setdefault(edit if edit.passage is None else edit.passage, []).append(edit)
    listed = list(units.values())
    size = math.ceil(len(listed) / most) or 1
    return [[edit for unit in listed[at : at + size] for edit in unit] for at in range(0, len(listed), size)]


def _spaced(text: str) -> list[tuple[str, str]]:
    """Each block with the white space before it."""
    spaced, end = [], 0
    for block in split_blocks(text):
        start = text.index(block, end)
        spaced.append((text[end:start] or "\n\n", block))
        end = start + len(block)
    return spaced


def _likeness(one: str, other: str, rarity: Counter[str]) -> float:
    """Dice's coefficient. Words that further blocks have too count less: rules often share a pattern."""
    first, second = set(words(one)), set(words(other))
    weight = {
        word: 1 / (1 + rarity[word] - (word in first) - (word in second)) ** 2 for word in first | second
    }
    shared = math.fsum(weight[word] for word in first & second)
    return 2 * shared / ((math.fsum(weight.values()) + shared) or 1)
