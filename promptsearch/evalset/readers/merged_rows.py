"""Finds rows that two stray quotes have made one cell. Holdout rows would be shown as part of a seen case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.readers.table import Line

FEWEST_LINES, RARE = 3, 1 / 4
"""Without labels to go by, it takes so many lines, in a file where at most this part of the rows have several."""
MOST_PAIRS = 2
"""Two lines are enough in a file where at most so many rows have several, if each cell looks like its column."""


def refusing_merged_rows(
    lines: Iterator[Line], path: str, separator: str, *, is_padded: bool
) -> Iterator[Line]:
    """Passes the lines on, and then refuses one whose own lines are rows like the others."""
    rows, spanning = [], {}
    for line in lines:
        if len(line.cells) > 1:
            rows.append(line.cells[:])
        if "\n" in (text := separator.join(line.cells)):
            spanning[line.number] = text.replace(f"{separator} ", separator) if is_padded else text
        yield line
    if not (spanning and rows):
        return
    widths, labels = set(map(len, rows)), _labels(rows)
    if not labels and len(spanning) > max(1, RARE * len(rows)):
        return
    is_odd = not labels and len(spanning) <= MOST_PAIRS
    merged = []
    for number, text in spanning.items():
        own = [each.split(separator) for each in text.split("\n") if each]
        if _are_rows(own, widths, labels) or (is_odd and _are_two_rows(own, rows[1:], separator)):
            merged.append(number)
    # Where most cases have such lines, they are the form of the task, as examples before a question are.
    if 0 < 2 * len(merged) <= len(rows):
        first, last = merged[0], merged[0] + spanning[merged[0]].count("\n")
        raise InputError(
            f"{path}:{first}: a quote opens here and closes on line {last}, which makes one cell of several rows. "
            'Remove both, or put each of the two cells in quotes and write a quote inside as "". If it is meant '
            "as one cell, save the file as JSON Lines or .xlsx."
        )


def _labels(rows: Sequence[list[str]]) -> dict[int, set[str]]:
    """The values of each column in which they recur, by its position from the left and from the right."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    found = {}
    for at in range(width):
        cells = [row[at] for row in rows if at < len(row) and row[at]]
        if 2 * len(set(cells)) <= len(cells) and 2 * len(cells) > len(rows):
            found[at] = found[at - width] = set(cells)
    return found


def _are_rows(lines: Sequence[list[str]], widths: set[int], labels: Mapping[int, set[str]]) -> bool:
    if not labels:
        # In prose a comma is followed by a space, or ends the line.
        return len(lines) >= FEWEST_LINES and all(
            len(cells) in widths and all(cell[:1].strip() for cell in cells) for cells in lines
        )

    def is_labelled(cells: list[str]) -> bool:
        return len(cells) >= min(widths) and any(
            -len(cells) <= at < len(cells) and cells[at] in values for at, values in labels.items()
        )

    # The first may be wider: its quote is often there for a comma, and was never closed.
    alike = sum(len(cells) in widths and is_labelled(cells) for cells in lines)
    opens_as_row = is_labelled(lines[0]) or (len(lines[0]) in widths and alike >= FEWEST_LINES)
    return opens_as_row and 2 * alike >= len(lines) > 1


def _are_two_rows(lines: Sequence[list[str]], rows: Sequence[list[str]], separator: str) -> bool:
    """Whether the cells of two lines are like those of the other rows, none of which holds a bare separator."""
    others = [row for row in rows if len(row) == len(lines[0]) and "\n" not in "".join(row)] if lines else []
    if len(lines) != 2 or len(lines[0]) != len(lines[1]) or 2 * len(others) <= len(rows):
        return False
    bare = re.compile(rf"{re.escape(separator)}\S")
    has_thousands = re.search(r"\d,\d{3}\b", separator.join(lines[0]))
    if has_thousands or any(bare.search(cell) for row in others for cell in row):
        return False
    return all(
        _is_like(cell, [row[at] for row in others]) for cells in lines for at, cell in enumerate(cells)
    )


def _is_like(cell: str, column: Sequence[str]) -> bool:
    """Whether it has about the length of the column's cells, and starts and ends as one of them does."""

    def ends(text: str) -> list[str]:
        return [unicodedata.category(each) for each in text[:1] + text[-1:]]

    lengths = list(map(len, column))
    return min(lengths) <= 1.5 * len(cell) <= 2 * max(lengths) and ends(cell) in map(ends, column)
