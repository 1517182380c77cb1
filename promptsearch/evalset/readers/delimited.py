"""CSV with a header."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator

from promptsearch.errors import InputError
from promptsearch.evalset.readers.interface import Row
from promptsearch.files import decode


def read_delimited(data: bytes, path: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(decode(data, path)), strict=True)
    try:
        rows = (cells for cells in reader if any(cell.strip() for cell in cells))
        header = [name.strip() for name in next(rows, [])]
        for cells in rows:
            place = f"{path}:{reader.line_num}"
            if len(cells) != len(header):
                raise InputError(
                    f"{place}: {len(cells)} cells under {len(header)} columns. Quote cells with commas."
                )
            yield Row(place, dict(zip(header, cells, strict=True)))
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: not valid CSV: {error}. Check the quotes.") from None
