"""Works out which column plays which part, and builds cases from rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from promptsearch.config.evalset import Columns
from promptsearch.digests import digest_data
from promptsearch.errors import InputError, suggest
from promptsearch.evalset.case import Case, Split, normalise, short_hash
from promptsearch.evalset.readers.interface import Row
from promptsearch.prompt.prompt import as_text

USUAL_NAMES = {
    "input": ("input", "text", "question", "query", "message"),
    "expected": ("expected", "answer", "label", "target", "ideal", "category"),
    "id": ("id",),
    "group": ("group",),
    "split": ("split",),
}
SPLIT_NAMES: dict[str, Split] = {
    "tuning": "tuning",
    "train": "tuning",
    "validation": "validation",
    "val": "validation",
    "dev": "validation",
    "holdout": "holdout",
    "test": "holdout",
}


def build_cases(rows: Sequence[Row], columns: Columns, variables: Collection[str], path: str) -> list[Case]:
    """`variables` are those that the prompt uses."""
    if not rows:
        raise InputError(f"{path}: there are no cases. Add one row per case.")
    names = list(dict.fromkeys(name for row in rows for name in row.cells))
    parts = {part: _column(part, stated, names, path) for part, stated in columns}
    if not variables and parts["input"] is None:
        raise InputError(
            f"{path}: no column is the input. Name one of {', '.join(names)} as `columns.input`."
        )
    return [_case(row, parts, variables) for row in rows]


def _column(part: str, stated: str | None, names: Sequence[str], path: str) -> str | None:
    wanted = [stated.casefold()] if stated else USUAL_NAMES[part]
    found = [name for name in names if name.casefold() in wanted]
    found = [name for name in found if name.casefold() == part] or found
    if stated and not found:
        raise InputError(f"{path}: there is no column `{stated}`. {suggest(stated, names)}")
    if len(found) > 1:
        raise InputError(
            f"{path}: any of {', '.join(found)} could be the {part}. Choose with `columns.{part}`."
        )
    return found[0] if found else None


def _case(row: Row, parts: dict[str, str | None], used: Collection[str]) -> Case:
    cell = {part: row.cells.get(name) if name else None for part, name in parts.items()}
    variables = {name: value for name, value in row.cells.items() if name != parts["expected"]}
    if cell["input"] is not None:
        variables["input"] = cell["input"]
    for name in used or ["input"]:
        if name not in variables:
            raise InputError(f"{row.place}: the prompt needs `{name}`, and no column has it. Add the column.")
    identity = [variables["input"]] if "input" in variables else [variables[name] for name in used]
    text = "\n".join(sorted(map(as_text, identity)))
    answers = cell["expected"] if isinstance(cell["expected"], list) else [cell["expected"]]
    expected = tuple(as_text(answer) for answer in answers if answer not in (None, ""))
    id_, group, split = (
        None if cell[p] in (None, "") else as_text(cell[p]) for p in ("id", "group", "split")
    )
    if split and (split := normalise(split)) not in SPLIT_NAMES:
        raise InputError(f"{row.place}: unknown split `{split}`. {suggest(split, SPLIT_NAMES)}")
    return Case(
        key=digest_data([variables, expected]),
        hash=short_hash(normalise(text)),
        input=text,
        variables=variables,
        expected=expected,
        row=row.cells,
        place=row.place,
        id=id_,
        group=group,
        split=SPLIT_NAMES[split] if split else None,
    )
