"""Rewrites one string of a YAML document and nothing around it."""

from __future__ import annotations

import re

import yaml

_PRINTABLE = re.compile(r"[^\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]*")


def replace_scalar(text: str, mapping: yaml.MappingNode, key: str, value: str) -> str:
    name, old = next(pair for pair in mapping.value if pair[0].value == key)
    start, end = old.start_mark.index, len(text[: old.end_mark.index].rstrip())
    rest_of_line = text[end:].partition("\n")[0]
    was_block = old.style in ("|", ">")
    fits_block = (
        not mapping.flow_style
        and not rest_of_line.strip()
        and _PRINTABLE.fullmatch(value)
        and value == value.strip() + "\n" * value.endswith("\n")
    )
    if fits_block and (was_block or "\n" in value):
        header, _, body = text[start:end].partition("\n")
        indented = re.search(r"^ +(?=\S)", body, re.MULTILINE) if was_block else None
        indent = indented[0] if indented else " " * (name.start_mark.column + 2)
        comment = header.lstrip("|>+-0123456789") if was_block else ""
        lines = (indent + line if line else "" for line in value.removesuffix("\n").split("\n"))
        written = ("|" if value.endswith("\n") else "|-") + comment + "\n" + "\n".join(lines)
        end += len(rest_of_line)
    else:
        written = yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1e9).rstrip("\n")
    return text[:start] + written + text[end:]
