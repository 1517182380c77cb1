"""Finds rows that two stray quotes have made one cell. Holdout rows would be shown as part of a seen case."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.readers.table import Line

FEWEST_LINES, RARE = 3, 1 / 4
"""Without labels to go by, it takes so many lines, in a file where at most this part of the rows have several."""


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
    merged = [
        number
        for number, text in spanning.items()
        if _are_rows([each.split(separator) for each in text.split("\n") if each], widths, labels)
    ]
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
