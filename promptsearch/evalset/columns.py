"""Builds cases from rows."""

from collections.abc import Collection, Sequence
from typing import Any

from promptsearch.config.evalset import Columns
from promptsearch.digests import digest_data
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, Split, normalise, short_hash
from promptsearch.evalset.cells import as_answers, as_chat, as_flag, as_split, as_word, is_empty, read_checks
from promptsearch.evalset.layout import Layout, Recipient, find_layout
from promptsearch.evalset.names import listed, plain
from promptsearch.evalset.readers.interface import FileRow
from promptsearch.prompt.message import ChatInput
from promptsearch.prompt.prompt import as_text


def build_cases(
    rows: Sequence[FileRow],
    columns: Columns,
    variables: Collection[str],
    path: str,
    *,
    recipient: Recipient = "model",
    split: Split | None = None,
) -> list[Case]:
    """Makes a case of each row. `variables` are the prompt's, and `split` is the file's, if it has one."""
    if not rows:
        raise InputError(
            f"{path}: there are no cases. Add one row per case, below a header if it is a table."
        )
    names = dict.fromkeys(name for row in rows for name in row.cells)
    layout = find_layout(names, columns, variables, recipient, path)
    return [_case(row, layout, split) for row in rows]


def _case(row: FileRow, layout: Layout, split: Split | None) -> Case:
    """The case of one row. Its key and hash are stored in ledgers, so what goes into them must not change."""
    place, cells = row.place, {plain(name): value for name, value in row.cells.items()}
    if len(cells) < len(row.cells):
        twins = (name for name in row.cells if [*map(plain, row.cells)].count(plain(name)) > 1)
        raise InputError(f"{place}: {listed(twins)} count as one name. Rename one.")
    by_role = {name: cells.get(column) for name, column in layout.roles.items()}
    expected = [answer for column in layout.answers for answer in as_answers(cells.get(column))]
    checks = [
        check
        for column in layout.checks
        for check in read_checks(cells.get(column), place, or_equals=column.startswith("__"))
    ]
    identity = layout.identity
    if chat := as_chat(by_role.get("input"), place):
        # A file of finished conversations, as for fine-tuning, ends each with its answer.
        if chat[-1]["role"] == "assistant":
            answer = chat.pop()["content"]
            expected = expected or as_answers(answer)
        by_role["input"] = cells[layout.roles["input"]] = chat
        identity = tuple({*identity, layout.roles["input"]})
    passages = sorted(filter(str.strip, (_passage(cells.get(column)) for column in identity)), key=normalise)
    if not passages:
        raise InputError(f"{place}: the case has no input. Fill it in, or remove the row.")

    variables = _variables(row, cells, by_role, layout)
    id_, group = as_word(by_role.get("id")), as_word(by_role.get("group"))
    split = split or as_split(by_role.get("split"), place)
    must_not_regress = as_flag(by_role.get("must_not_regress"), place)
    # A column with a role counts under that role, so that its name changes no digest.
    apart = (*layout.roles.values(), *layout.answers, *layout.checks)
    content = [
        {name: _stored(by_role.get(name)) for name in ("input", "persona", "goal") if name in by_role},
        {name: _stored(value) for name, value in cells.items() if name not in apart and not is_empty(value)},
        [expected, [check.stated() for check in checks], id_, group, split, must_not_regress],
    ]
    text = "\n".join(passages)
    return Case(
        key=digest_data(content),
        hash=short_hash(normalise(text)),
        input=text,
        variables=variables,
        expected=tuple(expected),
        row=row.cells,
        place=place,
        id=id_,
        group=group,
        split=split,
        checks=tuple(checks),
        must_not_regress=must_not_regress,
        passages=tuple(passages),
    )


def _variables(
    row: FileRow, cells: dict[str, Any], by_role: dict[str, Any], layout: Layout
) -> dict[str, Any]:
    """What a prompt or an application is given for a row."""
    variables = {name: cells[plain(name)] for name in row.cells if plain(name) not in layout.withheld}
    for name, column in layout.variables.items():
        if column not in cells:
            raise InputError(f"{row.place}: the prompt needs `{name}`, and this case has none. Add it.")
        variables[name] = "" if cells[column] is None else cells[column]
    for name in ("input", "persona", "goal"):
        if name in by_role:
            variables[name] = "" if by_role[name] is None else by_role[name]
    return variables


def _passage(value: Any) -> str:
    """A cell's share of the text that identifies the case."""
    if isinstance(value, ChatInput):
        value = ChatInput(turn for turn in value if turn["role"] in ("user", "assistant"))
    return "" if value is None else as_text(value)


def _stored(value: Any) -> Any:
    """A cell as it is digested: as text, so that a table and the same cases in JSON have one digest."""
    return value if isinstance(value, dict | list) else _passage(value)
