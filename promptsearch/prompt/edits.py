"""The difference between two sets of instructions, as edits that can each be made or left out."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass

from promptsearch.prompt.structure import Piece, joined, pieces


@dataclass(eq=False)
class Edit:
    """Text that goes, and text that comes. Either may be empty."""

    old: str = ""
    new: str = ""


class Difference:
    """Any choice of its edits leaves the text in order, and its tags, sections, lists and tables whole.

    That holds because all that touches the frame, and every move, is one edit: half of it would be a broken text.
    """

    def __init__(self, before: str, after: str) -> None:
        old, new = pieces(before), pieces(after)
        matcher = difflib.SequenceMatcher(
            None, [each.text for each in old], [each.text for each in new], autojunk=False
        )
        spans = [(kind, old[a:b], new[c:d]) for kind, a, b, c, d in matcher.get_opcodes()]
        changed = [(went, came) for kind, went, came in spans if kind != "equal"]
        moved = {each.text for went, _ in changed for each in went} & {
            each.text for _, came in changed for each in came
        }

        self._stretches: list[tuple[Edit | None, list[Piece], list[Piece]]] = []
        """The text from start to end. Each stretch has its edit, and its pieces without and with it."""
        of_layout = Edit()
        for kind, went, came in spans:
            if kind == "equal":
                self._stretches.append((None, came, came))
            elif any(each.is_frame or each.text in moved for each in (*went, *came)):
                self._add(of_layout, went, came)
            elif kind == "replace":  # apart, the old and the new text could contradict each other
                self._add(Edit(), went, came)
            else:
                for each in went:
                    self._add(Edit(), [each], [])
                for each in came:
                    self._add(Edit(), [], [each])
        self.edits = list(dict.fromkeys(edit for edit, _, _ in self._stretches if edit))

    def with_only(self, edits: Collection[Edit]) -> str:
        """Returns the instructions with these edits made, and no others."""
        return joined(
            piece for edit, went, came in self._stretches for piece in (came if edit in edits else went)
        )

    def without(self, edit: Edit) -> str:
        return self.with_only([other for other in self.edits if other is not edit])

    def _add(self, edit: Edit, went: list[Piece], came: list[Piece]) -> None:
        edit.old = f"{edit.old}\n\n{joined(went)}".strip()
        edit.new = f"{edit.new}\n\n{joined(came)}".strip()
        self._stretches.append((edit, went, came))
