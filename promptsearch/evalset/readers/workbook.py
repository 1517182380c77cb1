"""An Excel workbook. Cells are read as they are shown, and formulas are not run."""

import datetime
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.names import SPLIT_NAMES, plain
from promptsearch.evalset.readers.interface import FileRow, ReadOptions, Withdrawn
from promptsearch.evalset.readers.table import Line, find_header, table_rows, top_of

_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")
_HIDDEN_ROW = re.compile(
    rb"""<(?:\w+:)?row(?=[^>]*\shidden=["'][1t])(?![^>]*outlineLevel=["'][1-9])[^>]*\sr=["'](\d+)"""
)
"""A row of a folded outline is only out of the way."""
_FILTER = re.compile(rb"""<(?:\w+:)?filterColumn[^>]*[^/]>|filterMode=["'][1t]""")


def read_workbook(data: bytes, path: str, options: ReadOptions) -> Iterator[FileRow]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            sheets = _sheets(data, path)
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever the zip and XML parsers raise
        raise InputError(
            f"{path}: not a readable workbook. Save it again as .xlsx, with no password."
        ) from None
    for title, split in _chosen(sheets, path, options).items():
        for row in table_rows(iter(sheets[title]), f"{path}[{title}]", options.known_names):
            if any(isinstance(cell, _FormulaError) for cell in row.cells.values()):
                raise InputError(
                    f"{row.place}: a formula has failed, as with #N/A. Fix it, or type the value."
                )
            yield FileRow(row.place, {"split": split} | row.cells) if split else row


class _FormulaError(str):
    """A cell that shows a formula's error."""


def _sheets(data: bytes, path: str) -> dict[str, list[Line]]:
    """The filled lines of each visible sheet, by its title."""
    import openpyxl  # slow to load, and few evalsets need it

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.EVALSET_BYTES:
            raise InputError(
                f"{path}: the workbook unzips to over {limits.EVALSET_BYTES // limits.MEGABYTE} MB. "
                "Save the sheet with the cases as CSV."
            )
        tables = b"".join(archive.read(name) for name in archive.namelist() if name.startswith("xl/tables/"))
    book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
        # The empty last cell tells a row that ends early from a line that has no separator.
        lines = (Line(n, [*map(_cell, cells), ""]) for n, cells in enumerate(sheet.iter_rows(), 1))
        if sheet.sheet_state == "visible" and (filled := [line for line in lines if line.filled]):
            with sheet._get_source() as source:  # a sheet that is only read does not list its merged cells
                xml = source.read()
            _fill_merged(filled, xml)
            # Rows that a filter hides are still data.
            if not (_FILTER.search(xml) or (b"tablePart" in xml and _FILTER.search(tables))):
                _mark_hidden(filled, xml)
            sheets[sheet.title] = filled
    return sheets


def _fill_merged(lines: list[Line], sheet_xml: bytes) -> None:
    """Gives a merged cell's text to each line that it spans. Across columns it stays one cell, as a title is."""
    from openpyxl.utils import column_index_from_string

    number = attrgetter("number")
    for letters, top, bottom in _MERGED.findall(sheet_xml):
        column = column_index_from_string(letters.decode()) - 1
        spanned = lines[
            bisect_left(lines, int(top), key=number) : bisect_right(lines, int(bottom), key=number)
        ]
        if spanned and spanned[0].number == int(top) and column < len(spanned[0].cells):
            for line in spanned[1:]:
                line.cells.extend([""] * (column + 2 - len(line.cells)))
                line.cells[column] = spanned[0].cells[column]


def _mark_hidden(lines: list[Line], sheet_xml: bytes) -> None:
    hidden = set(map(int, _HIDDEN_ROW.findall(sheet_xml))) if b"hidden=" in sheet_xml else ()
    for number, cells in lines:
        if number in hidden:
            cells[:] = [cell if isinstance(cell, _FormulaError) else Withdrawn(cell) for cell in cells]


def _chosen(sheets: dict[str, list[Line]], path: str, options: ReadOptions) -> dict[str, str | None]:
    """The sheets that hold cases, each with the split that it is named after."""
    known = {title: find_header(top_of(lines), options.known_names)[1] for title, lines in sheets.items()}
    titles = [title for title in sheets if known[title]] or list(sheets)
    if options.sheet:
        titles = [title for title in sheets if plain(title) == plain(options.sheet)]
    if len(titles) > 1 and all(plain(title) in SPLIT_NAMES for title in titles):
        return {title: title for title in titles}
    if len(titles) > 1 or (options.sheet and not titles):
        raise InputError(
            f"{path}: the sheets are {', '.join(sheets)}. Name the one with the cases: "
            "`evalset: {file: ..., sheet: ...}`."
        )
    return dict.fromkeys(titles)


def _cell(cell: Any) -> str:
    text = _shown(cell)
    return Withdrawn(text) if text and cell.data_type != "e" and cell.font.strike else text


def _shown(cell: Any) -> str:
    """A cell's text as Excel shows it."""
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return _FormulaError(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        return _number(value, cell.number_format or "")
    return re.sub(r"(?:_x000D_|\r)\n?", "\n", str(value))


def _number(value: float, pattern: str) -> str:
    """A number in its cell's format, which is how a sheet keeps `007`, `1.10` and `15%`."""
    if found := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", pattern):
        whole, decimals, percent = map(len, found.groups(""))
        width = whole + (decimals and decimals + 1)
        return f"{value * 100 if percent else value:0{width}.{decimals}f}{'%' * percent}"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
