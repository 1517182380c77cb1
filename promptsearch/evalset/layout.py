"""Works out which column plays which part. Columns are named here as `names.plain` spells them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from promptsearch.config.evalset import Columns
from promptsearch.errors import InputError
from promptsearch.evalset.names import ANSWERS, CHECKS, SCENARIO_NAMES, USUAL_NAMES, is_name, listed, plain

Reading = Literal["model", "application", "conversation"]
"""Who is given the case. An application may fill some of the prompt's variables itself."""


@dataclass(frozen=True)
class Layout:
    parts: Mapping[str, str]
    """The column of each part that the file has, such as `input` or `group`."""
    answers: tuple[str, ...]
    checks: tuple[str, ...]
    variables: Mapping[str, str]
    """The column of each variable that a case must fill."""
    withheld: frozenset[str]
    """The columns that neither the prompt nor an application gets."""
    identity: tuple[str, ...]
    """The columns that tell one case from another."""


def find_layout(
    written: Iterable[str], columns: Columns, used: Collection[str], reading: Reading, path: str
) -> Layout:
    """`written` are the file's column names, and `used` the prompt's variables."""
    names = {plain(name): name for name in written}
    in_prompt = {plain(name) for name in used}
    checks = sorted(name for name in names if CHECKS.fullmatch(name))
    numbered = sorted(name for name in names if re.fullmatch(r"expected\d+", name))
    parts = _stated(columns, names, path)
    if leaks := in_prompt & names.keys() & {parts.get("expected", "expected"), *numbered, *checks}:
        raise InputError(
            f"{path}: the prompt's variable `{names[min(leaks)]}` is the expected answer or its checks, so the "
            "model would read it. Take it out of the prompt, or rename the column if it is an input."
        )

    for part, tiers in (USUAL_NAMES | (SCENARIO_NAMES if reading == "conversation" else {})).items():
        free = names.keys() - parts.values()
        if part == "expected":
            # Beside promptfoo's checks an ordinary column, such as `category`, is a variable.
            free = (free & ANSWERS if checks or numbered else free) - in_prompt
        found = _usual(tiers, free)
        if part == "input" and len(found) > 1 and "input" not in in_prompt and in_prompt & free:
            found = _usual(tiers, in_prompt & free)[:1]  # the prompt says which columns it wants
        if part in parts or not found:
            continue
        if len(found) > 1:
            cure = f"Choose with `columns.{part}`" if part in Columns.model_fields else "Rename one"
            raise InputError(
                f"{path}: any of {listed(map(names.__getitem__, found))} could be the {part}. {cure}."
            )
        parts[part] = found[0]

    answers = (*filter(None, [parts.get("expected")]), *numbered)
    metadata = (name for name in names if name.startswith("__") or name == "metadata")
    bookkeeping = (parts[part] for part in ("split", "must_not_regress") if part in parts)
    withheld = {*answers, *ANSWERS, *checks, *metadata, *bookkeeping}
    withheld -= {*in_prompt, *(parts.get(part) for part in SCENARIO_NAMES)}
    others = sorted(names.keys() - withheld - {*parts.values(), *in_prompt})
    if (
        "input" not in parts
        and len(others) == 1
        and is_name(names[others[0]])
        and not in_prompt & names.keys()
    ):
        parts["input"] = others[0]

    variables = _variables(used, parts, names, reading, path)
    identity = _identity(parts, variables.values(), reading) or (others if reading == "application" else [])
    if not identity or (reading == "conversation" and "input" not in parts):
        raise InputError(
            f"{path}: no column is the {'opening line' if reading == 'conversation' else 'input'}. Name one of "
            f"{listed(names.values())} as `columns.input`, or add a header row if there is none."
        )
    return Layout(parts, answers, tuple(checks), variables, frozenset(withheld), tuple(identity))


def _stated(columns: Columns, names: Mapping[str, str], path: str) -> dict[str, str]:
    for part, name in columns:
        if name and plain(name) not in names:
            raise InputError(
                f"{path}: there is no column `{name}`. Set `columns.{part}` to one of {listed(names.values())}."
            )
    return {part: plain(name) for part, name in columns if name}


def _usual(tiers: Iterable[frozenset[str]], free: set[str]) -> list[str]:
    return next(filter(None, (sorted(tier & free) for tier in tiers)), [])


def _variables(
    used: Iterable[str], parts: Mapping[str, str], names: Mapping[str, str], reading: Reading, path: str
) -> dict[str, str]:
    variables = {name: parts.get("input", "") if plain(name) == "input" else plain(name) for name in used}
    if reading == "application":
        return {name: column for name, column in variables.items() if column in names}
    for name, column in sorted(variables.items()):
        if column not in names:
            cure = "Name it as `columns.input`" if plain(name) == "input" else "Add it, or change the prompt"
            raise InputError(
                f"{path}: the prompt needs `{name}`, and the columns are {listed(names.values())}. {cure}."
            )
    if reading == "model" and "choices" in names and "choices" not in variables.values():
        raise InputError(f"{path}: the model would not see the `choices`. Add that variable to the prompt.")
    return variables


def _identity(parts: Mapping[str, str], variables: Iterable[str], reading: Reading) -> list[str]:
    """What the model is shown. It does not depend on the columns' names, so renaming moves no case."""
    shown = set(variables)
    if reading != "model" or not shown:
        shown |= {parts[part] for part in SCENARIO_NAMES if part in parts}
    return sorted(shown)
