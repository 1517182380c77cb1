"""CSV and TSV, with the separators that spreadsheets use around the world."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from promptsearch import limits
from promptsearch.errors import InputError
from promptsearch.evalset.readers.interface import FileRow, ReadOptions, as_unix_text, too_large
from promptsearch.evalset.readers.merged_rows import refusing_merged_rows
from promptsearch.evalset.readers.table import Line, find_header, table_rows, top_of


def read_delimited(data: bytes, path: str, options: ReadOptions) -> Iterator[FileRow]:
    """Finds the separator and the style of quoting, and reads the table."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CASE_BYTES))
    text = as_unix_text(data, path, options.encoding)
    separators = "\t,;|" if path.lower().endswith(".tsv") else ",;\t|"
    if stated := re.match(r'"?sep=(.)"?(?=\n)', text):  # Excel's own hint
        separators, text = stated[1], text[stated.end() :]
    separator = max(separators, key=lambda each: _separator_fit(text, path, each, options))
    dialect: dict[str, Any] = {"delimiter": separator, "strict": True}
    if separator == "\t" and not _is_quoted(text, path, dialect):
        dialect["quoting"] = csv.QUOTE_NONE
    lines = _lines(text, path, dialect)
    if is_padded := _is_padded(text, path, separator, options):
        padded = _lines(text, path, dialect | {"skipinitialspace": True, "strict": False})
        lines = (Line(number, [cell.strip(" ") for cell in cells]) for number, cells in padded)
    if '"' in text:
        lines = refusing_merged_rows(lines, path, separator, is_padded=is_padded)
    return table_rows(lines, path, options.known_names)


def _lines(text: str, path: str, dialect: dict[str, Any]) -> Iterator[Line]:
    reader, number = csv.reader((line[0] for line in re.finditer(r".*\n|.+", text)), **dialect), 1
    try:
        for cells in reader:
            yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_large(f"{path}:{number}") from None
        raise InputError(
            f'{path}:{number}: a quoted cell is not closed properly. Inside quotes, write a quote as "".'
        ) from None


def _from_header(text: str, path: str, separator: str, options: ReadOptions) -> tuple[list[Line], int]:
    """The first lines from the header on, and the count of its known names."""
    with suppress(InputError):
        if top := top_of(_lines(text, path, {"delimiter": separator})):
            at, known = find_header(top, options.known_names)
            return top[at:], known
    return [Line(1, [])], 0


def _separator_fit(text: str, path: str, separator: str, options: ReadOptions) -> tuple[int, int]:
    """Ranks a separator by the known names that it shows, then by the lines of the header's width."""
    lines, known = _from_header(text, path, separator, options)
    width = len(lines[0].cells)
    return known, sum(len(line.cells) == width > 1 for line in lines)


def _is_padded(text: str, path: str, separator: str, options: ReadOptions) -> bool:
    """Whether the file is typed as `input, expected`, so that the spaces around a cell are layout."""
    names = _from_header(text, path, separator, options)[0][0].cells[1:]
    return bool(names) and all(name.startswith(" ") for name in names)


def _is_quoted(text: str, path: str, dialect: dict[str, Any]) -> bool:
    """Whether the cells parse as quoted. Excel quotes cells between tabs, and Google Sheets does not."""
    try:
        return all(line.number for line in _lines(text, path, dialect))
    except InputError:
        return False
