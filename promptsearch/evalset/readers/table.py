"""Rows from a grid of cells, as a spreadsheet or a delimited file gives it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from promptsearch.errors import InputError
from promptsearch.evalset.names import listed, plain
from promptsearch.evalset.readers.interface import FileRow

TOP_LINES = 30
"""How far down a header is looked for: past any title, and few enough to try each separator on."""


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


def top_of(lines: Iterable[Line]) -> list[Line]:
    """The first lines that are not empty."""
    return list(islice((line for line in lines if line.filled), TOP_LINES))


def find_header(top: Sequence[Line], known: Collection[str]) -> tuple[int, int]:
    """The header's position below any title lines, and how many of its names are known."""
    counts = [len({plain(cell) for cell in line.cells if plain(cell) in known}) for line in top]
    best = counts.index(max(counts))
    # One known word may be a case's label, such as `question`: then only narrower lines count as titles.
    is_below_titles = all(line.filled < max(2, top[best].filled) for line in top[:best])
    if counts[best] > 1 or (counts[best] == 1 and is_below_titles):
        return best, counts[best]
    return next((at for at, line in enumerate(top) if line.filled > 1), 0), 0


def table_rows(lines: Iterator[Line], path: str, known: Collection[str]) -> Iterator[FileRow]:
    """The rows below the header, less empty ones and repeats of the header."""
    if not (top := top_of(lines)):
        return
    at = find_header(top, known)[0]
    header = [name.strip() for name in top[at].cells]
    named = [(position, name) for position, name in enumerate(header) if name]
    if twins := [name for _, name in named if header.count(name) > 1]:
        raise InputError(f"{path}:{top[at].number}: {listed(twins[:1])} is in the header twice. Rename one.")
    # Unnamed columns on the left hold row numbers, as pandas and R write them.
    unnamed = [position for position in range(named[0][0], len(header)) if not header[position]]
    for number, cells in chain(top[at + 1 :], lines):
        if not any(map(str.strip, cells)) or cells == top[at].cells:
            continue
        place, lone = f"{path}:{number}", len(cells) == 1 < len(named)
        cells += [""] * (len(header) - len(cells))
        if lone or "".join([*cells[len(header) :], *(cells[position] for position in unnamed)]).strip():
            raise InputError(
                f"{place}: the row's cells do not match the {len(named)} columns named on line {top[at].number}. "
                "Name every column, remove notes, and quote a cell that holds a separator or a line break."
            )
        yield FileRow(place, {name: cells[position] for position, name in named})
