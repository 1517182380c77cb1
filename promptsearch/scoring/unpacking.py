"""Gives the text in a data file, however it is packed."""

import bz2
import gzip
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path

MOST_SEARCHED = 16_000_000
"""The bytes of a file in which holdout cases are looked for. That takes some seconds."""

_OPENERS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}


def text_in(file: Path) -> str:
    """The start of the file's content. JSON that holds a table is given with one record on each line."""
    with file.open("rb") as opened:
        data = opened.read(MOST_SEARCHED)
    # A file that only looks packed is searched as it is.
    with suppress(OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        data = _unpacked(file, data)
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8", "replace")
    with suppress(ValueError, RecursionError):
        return "\n".join(json.dumps(each, ensure_ascii=False) for each in _records(json.loads(text)))
    return text


def _unpacked(file: Path, data: bytes) -> bytes:
    for magic, opener in _OPENERS.items():
        if data.startswith(magic):
            with opener(file) as opened:
                return opened.read(MOST_SEARCHED)
    if not data.startswith(b"PK"):
        return data
    members = bytearray()
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            with archive.open(member) as opened:
                members += opened.read(max(0, MOST_SEARCHED - len(members))) + b"\n"
    return bytes(members)


def _records(data: object) -> list[object]:
    if isinstance(data, dict):
        columns = [each for each in data.values() if isinstance(each, list)]
        if len(columns) == len(data) > 1 and len(set(map(len, columns))) == 1:
            return list(zip(*columns, strict=True))
    return data if isinstance(data, list) else [data]
