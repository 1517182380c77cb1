"""An evalset's bytes as text. The encoding is never guessed: a wrong guess would change cases silently."""

from __future__ import annotations

import codecs

from promptsearch.errors import InputError


def as_unix_text(data: bytes, path: str, encoding: str | None) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeError as error:
        raise _unreadable(path, data.count(b"\n", 0, getattr(error, "start", 0)) + 1, encoding) from None
    if "\0" in text[:100]:
        raise _unreadable(path, 1, encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unreadable(path: str, line: int, encoding: str | None) -> InputError:
    return InputError(
        f'{path}:{line}: this is not {encoding or "UTF-8"} text. Save the file as UTF-8 (in Excel, "CSV UTF-8"), '
        'or state its encoding: `evalset: {file: ..., encoding: windows-1252}` reads Excel\'s plain "CSV" '
        "from Western Europe and the Americas."
    )
