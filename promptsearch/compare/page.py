"""`compare.html`: the table, how each rival's texts differ, and every case that changed."""

from collections.abc import Sequence
from pathlib import Path

from promptsearch.compare import wording
from promptsearch.compare.result import Comparison
from promptsearch.compare.sides import Side
from promptsearch.files import write_text
from promptsearch.report.page import fill
from promptsearch.report.page.word_diff import DiffRow, side_by_side
from promptsearch.review.markdown import visible
from promptsearch.runs.folder import COMPARISON, keep_out_of_git


def write_page(out: Path, comparison: Comparison, sides: Sequence[Side]) -> Path:
    diffs = [_diffs(sides[0], side) for side in sides[1:]]
    rivals = [(*pair, each) for pair, each in zip(comparison.differences, diffs, strict=True)]
    write_text(
        out / COMPARISON, fill("comparison.html", comparison=comparison, rivals=rivals, wording=wording)
    )
    keep_out_of_git(out)
    return out / COMPARISON


def _diffs(first: Side, rival: Side) -> dict[str, list[DiffRow]]:
    old, new = ({name: visible(each.text) for name, each in side.variant.texts} for side in (first, rival))
    changed = (name for name in old | new if old.get(name) != new.get(name))
    return {name: side_by_side(old.get(name, ""), new.get(name, "")) for name in changed}
