"""A file of JSON lines that survives being cut off at any byte."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from promptsearch.errors import InputError

SCHEMA_VERSION = 1


class Journal:
    """With no file it keeps nothing."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file

    def read(self) -> Iterator[Any]:
        if self._file and self._file.exists():
            with self._file.open("rb") as lines:
                for line in lines:
                    try:
                        entry = json.loads(line)
                    except ValueError:
                        continue  # the blank first line, or one that a kill or a full disk tore
                    if not isinstance(entry, dict) or entry.pop("schema_version", None) != SCHEMA_VERSION:
                        raise InputError(
                            f"{self._file}: another version of promptsearch wrote this. Finish the run with "
                            "that version, or delete the file to pay for its calls again."
                        )
                    yield entry

    def append(self, entry: dict[str, Any]) -> None:
        if self._file:
            try:
                with self._file.open("ab") as lines:
                    # The line break comes first, so that a torn line cannot spoil the next.
                    lines.write(b"\n" + json.dumps({"schema_version": SCHEMA_VERSION, **entry}).encode())
            except OSError as error:
                raise InputError(
                    f"{self._file}: {error.strerror}. Make room; the same command then continues the run."
                ) from None
