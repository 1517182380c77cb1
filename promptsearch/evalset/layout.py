"""Works out which column plays which role. Columns are named here as `names.plain` spells them."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from promptsearch.config.evalset import Columns
from promptsearch.errors import InputError
from promptsearch.evalset.names import ANSWERS, CHECKS, SCENARIO_NAMES, USUAL_NAMES, is_name, listed, plain

Recipient = Literal["model", "application", "conversation"]
"""Who is given the case. An application may fill some of the prompt's variables itself."""


@dataclass(frozen=True)
class Layout:
    """What each column of one file is for."""

    roles: Mapping[str, str]
    """The column of each role that the file has, such as `input` or `group`."""
    answers: tuple[str, ...]
    checks: tuple[str, ...]
    variables: Mapping[str, str]
    """The column of each variable that a case must fill."""
    withheld: frozenset[str]
    """The columns that neither the prompt nor an application gets."""
    identity: tuple[str, ...]
    """The columns that tell one case from another."""


def find_layout(
    written: Iterable[str], columns: Columns, used: Collection[str], recipient: Recipient, path: str
) -> Layout:
    """Gives roles to the columns named `written`, by the config, their names and the variables `used`."""
    names = {plain(name): name for name in written}
    in_prompt = {plain(name) for name in used}
    checks = sorted(name for name in names if CHECKS.fullmatch(name))
    numbered = sorted(name for name in names if re.fullmatch(r"expected\d+", name))
    roles = _stated(columns, names, path)
    if leaks := in_prompt & names.keys() & {roles.get("expected", "expected"), *numbered, *checks}:
        raise InputError(
            f"{path}: the prompt's variable `{names[min(leaks)]}` is the expected answer or its checks, so the "
            "model would read it. Take it out of the prompt, or rename the column if it is an input."
        )

    for role, name_sets in (USUAL_NAMES | (SCENARIO_NAMES if recipient == "conversation" else {})).items():
        free = names.keys() - roles.values()
        if role == "expected":
            # Beside promptfoo's checks an ordinary column, such as `category`, is a variable.
            free = (free & ANSWERS if checks or numbered else free) - in_prompt
        found = _usual(name_sets, free)
        if role == "input" and len(found) > 1 and "input" not in in_prompt and in_prompt & free:
            found = _usual(name_sets, in_prompt & free)[:1]  # the prompt says which columns it wants
        if role in roles or not found:
            continue
        if len(found) > 1:
            cure = f"Choose with `columns.{role}`" if role in Columns.model_fields else "Rename one"
            raise InputError(
                f"{path}: any of {listed(map(names.__getitem__, found))} could be the {role}. {cure}."
            )
        roles[role] = found[0]

    answers = (*filter(None, [roles.get("expected")]), *numbered)
    metadata = (name for name in names if name.startswith("__") or name == "metadata")
    bookkeeping = (roles[role] for role in ("split", "must_not_regress") if role in roles)
    withheld = {*answers, *ANSWERS, *checks, *metadata, *bookkeeping}
    withheld -= {*in_prompt, *(roles.get(role) for role in SCENARIO_NAMES)}
    others = sorted(names.keys() - withheld - {*roles.values(), *in_prompt})
    if (
        "input" not in roles
        and len(others) == 1
        and is_name(names[others[0]])
        and not in_prompt & names.keys()
    ):
        roles["input"] = others[0]

    variables = _variables(used, roles, names, recipient, path)
    identity = _identity(roles, variables.values(), recipient) or (
        others if recipient == "application" else []
    )
    if not identity or (recipient == "conversation" and "input" not in roles):
        raise InputError(
            f"{path}: no column is the {'opening line' if recipient == 'conversation' else 'input'}. Name one of "
            f"{listed(names.values())} as `columns.input`, or add a header row if there is none."
        )
    return Layout(roles, answers, tuple(checks), variables, frozenset(withheld), tuple(identity))


def _stated(columns: Columns, names: Mapping[str, str], path: str) -> dict[str, str]:
    for role, name in columns:
        if name and plain(name) not in names:
            raise InputError(
                f"{path}: there is no column `{name}`. Set `columns.{role}` to one of {listed(names.values())}."
            )
    return {role: plain(name) for role, name in columns if name}


def _usual(name_sets: Iterable[frozenset[str]], free: set[str]) -> list[str]:
    """The free columns in the first set of names that has any."""
    return next(filter(None, (sorted(tier & free) for tier in name_sets)), [])


def _variables(
    used: Iterable[str], roles: Mapping[str, str], names: Mapping[str, str], recipient: Recipient, path: str
) -> dict[str, str]:
    """The column that fills each of the prompt's variables."""
    variables = {name: roles.get("input", "") if plain(name) == "input" else plain(name) for name in used}
    if recipient == "application":
        return {name: column for name, column in variables.items() if column in names}
    for name, column in sorted(variables.items()):
        if column not in names:
            cure = "Name it as `columns.input`" if plain(name) == "input" else "Add it, or change the prompt"
            raise InputError(
                f"{path}: the prompt needs `{name}`, and the columns are {listed(names.values())}. {cure}."
            )
    if recipient == "model" and "choices" in names and "choices" not in variables.values():
        raise InputError(f"{path}: the model would not see the `choices`. Add that variable to the prompt.")
    return variables


def _identity(roles: Mapping[str, str], variables: Iterable[str], recipient: Recipient) -> list[str]:
    """The columns that tell cases apart: those shown to the model, so that renaming one moves no case."""
    shown = set(variables)
    if recipient != "model" or not shown:
        shown |= {roles[role] for role in SCENARIO_NAMES if role in roles}
    return sorted(shown)
