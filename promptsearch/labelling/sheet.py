"""`labels.csv`: the inputs to label, written for a spreadsheet and read back as a spreadsheet saves them."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.names import plain
from promptsearch.evalset.readers.delimited import read_delimited
from promptsearch.evalset.readers.interface import FileRow, ReadOptions
from promptsearch.evalset.readers.workbook import read_workbook
from promptsearch.files import Folder, read_bytes, write_text
from promptsearch.prompt.prompt import as_text

# A spreadsheet that expects another separator also starts a cell inside our quotes.
_FORMULA = re.compile(r"^(?=\s*[=+@-])|(?<=[;\t])(?=[ \"]*[=+@-])|(?<=[\r\n])(?==)")


class Filled(NamedTuple):
    """One row's `expected` cell."""

    label: str
    """Empty for a row that has none."""
    place: str


def shown(case: Case) -> str:
    """The input as a person reads it. Several columns each get their name."""
    if case.images:
        return f"{case.input}\n(see {case.place} for the image)"
    if len(case.passages) < 2:
        return case.input
    named = {
        text: name for name, value in case.variables.items() if (text := as_text(value)) in case.passages
    }
    return "\n".join(f"{named[text]}: {text}" if text in named else text for text in case.passages)


def write_sheet(file: Path, cases: Mapping[int, Case], labels: Mapping[int, str]) -> None:
    text = io.StringIO()
    rows = ((_id_of(case), shown(case), labels.get(position, "")) for position, case in cases.items())
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("id", "input", "expected"))
    writer.writerows(map(_as_text, row) for row in rows)
    write_text(file, "\ufeff" + text.getvalue())  # Without the mark, Excel does not read UTF-8.


def read_sheet(file: Path, cases: Mapping[int, Case]) -> dict[int, Filled]:
    """Finds each case's row, by its id or else by its input. Refuses a sheet with other rows, or without some."""
    by_id = {_id_of(case): position for position, case in cases.items()}
    by_input = {_bare(shown(case)): position for position, case in cases.items()}
    found: dict[int, Filled] = {}
    for row in _rows(file):
        cells = {plain(name): as_text(cell).strip() for name, cell in row.cells.items() if cell is not None}
        if "expected" not in cells:
            raise InputError(
                f"{row.place}: there is no column `expected`. Put the labels in one of that name."
            )
        same_input = by_input.get(_bare(cells.get("input", "")))
        position = by_id.get(cells.get("id", "").casefold(), same_input)
        if position is None:
            raise InputError(
                f"{row.place}: this row was not asked for. Remove it, or name the run that it is from."
            )
        if same_input not in (None, position):
            raise InputError(
                f"{row.place}: the id is another row's, as when one column is sorted alone. Undo that."
            )
        label = re.sub(r"^'(?=[=+@-])", "", cells["expected"])
        if "\N{REPLACEMENT CHARACTER}" in label:
            raise InputError(f'{row.place}: the label is not UTF-8 text. In Excel, save as "CSV UTF-8".')
        if found.setdefault(position, Filled(label, row.place)).label != label:
            raise InputError(f"{row.place}: {found[position].place} labels this input differently. Keep one.")
    if missing := [_id_of(case) for position, case in cases.items() if position not in found]:
        raise InputError(
            f"{file}: {len(missing)} of the {len(cases)} rows are missing, such as {missing[0]}. Put them back. "
            "To skip a row, leave its `expected` empty."
        )
    return found


def _rows(file: Path) -> Iterator[FileRow]:
    data = read_bytes(Folder(Path()), str(file), limits.EVALSET_BYTES)
    if file.suffix.lower() == ".xlsx":
        return read_workbook(data, str(file), ReadOptions())
    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # Excel's plain CSV garbles the inputs, which does no harm: rows are known by their ids.
        data = data.decode(errors="replace").encode()
    return read_delimited(data, str(file), ReadOptions())


def _id_of(case: Case) -> str:
    """Starts with a word, so that no spreadsheet takes it for a number."""
    return f"row-{short_hash(case.input)}"


def _as_text(cell: str) -> str:
    return _FORMULA.sub("'", cell)


def _bare(text: str) -> str:
    return normalise(text.replace("'", ""))
