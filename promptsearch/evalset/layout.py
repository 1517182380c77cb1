"""Works out which column plays which role. Columns are named here as `names.plain` spells them."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from promptsearch.config.evalset import Columns
from promptsearch.errors import InputError
from promptsearch.evalset.names import (
    ANSWERS,
    CHECKS,
    INPUT_HOLDERS,
    OUTPUTS,
    SCENARIO_NAMES,
    USUAL_NAMES,
    is_name,
    listed,
    plain,
)

Recipient = Literal["model", "application", "conversation"]
"""Who is given the case. An application may fill some of the prompt's variables itself."""


@dataclass(frozen=True)
class Layout:
    """What each column of one file is for."""

    names: Mapping[str, str]
    """Each column's name as it is written."""
    recipient: Recipient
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
    opened: frozenset[str]
    """The columns whose fields are columns too."""
    unused: tuple[str, ...]
    """The ordinary columns that have no role and fill no variable. Only an application gets them."""

    @property
    def unsent(self) -> list[str]:
        """The columns that have no role and are not sent, less those that `__` sets aside."""
        hidden = self.withheld - {*self.roles.values(), *self.answers, *self.checks, *self.opened}
        unused = self.unused if self.recipient != "application" else ()
        return [*unused, *(name for name in self.names if name in hidden and not name.startswith("__"))]

    def listed(self, columns: Iterable[str]) -> str:
        return listed(self.names[column] for column in columns)


def find_layout(
    written: Iterable[str],
    columns: Columns,
    used: Collection[str],
    recipient: Recipient,
    path: str,
    promptfoo_variables: Collection[str] | None = None,
) -> Layout:
    """Gives roles to the columns named `written`, by the config, their names and the variables `used`."""
    names = {plain(name): name for name in written}
    checks = sorted(name for name in names if CHECKS.fullmatch(name))
    numbered = sorted(name for name in names if re.fullmatch(r"expected\d+", name))
    roles = _stated(columns, names, path)
    sources = {name: _source(plain(name), names) for name in used}
    in_prompt = set(sources.values())
    answer = roles.get("expected", "expected")
    answer_holders = {name for name in names if answer.startswith(f"{name}.")}
    if leaks := in_prompt & names.keys() & {answer, *answer_holders, *numbered, *checks}:
        raise InputError(
            f"{path}: the prompt's variable `{names[min(leaks)]}` is the expected answer or its checks, so the "
            "model would read it. Take it out of the prompt, or rename the column if it is an input."
        )
    if columns.expected is False or promptfoo_variables is not None:
        numbered = []

    # An object whose fields are columns plays no role itself.
    opened = {name.partition(".")[0] for name in names if "." in name} & names.keys()
    not_for = dict.fromkeys((*USUAL_NAMES, *SCENARIO_NAMES), opened)
    not_for["expected"] = {*opened, *in_prompt, *(promptfoo_variables or ())}
    if columns.expected is False:
        not_for["expected"] = set(names)
    elif checks or numbered:
        not_for["expected"] |= names.keys() - ANSWERS  # beside checks, such as `category` is a variable
    if columns.group is False:
        not_for["group"] = set(names)
    if promptfoo_variables is not None and used:
        not_for["input"] = names.keys() - in_prompt - {"input"}  # promptfoo sends only the prompt
    roles = _with_usual_roles(roles, names, not_for, in_prompt, recipient, path)
    if (
        names.keys() == {"prompt", "completion"}
        and columns.expected is None
        and "completion" not in in_prompt
    ):
        roles["expected"] = "completion"  # OpenAI's first form of fine-tuning file

    answers = (*filter(None, [roles.get("expected")]), *numbered)
    metadata = (name for name in names if name.startswith("__") or name == "metadata")
    bookkeeping = (roles[role] for role in ("split", "must_not_regress") if role in roles)
    withheld = {*answers, *answer_holders, *ANSWERS, *checks, *metadata, *bookkeeping}
    withheld |= {name for name in names if name.partition(".")[0] in OUTPUTS}
    if recipient != "application":
        withheld |= opened  # or an `input` whose fields fill the prompt would be sent again
    withheld -= {*in_prompt, *(roles.get(role) for role in SCENARIO_NAMES)}
    unused = sorted(names.keys() - withheld - opened - {*roles.values(), *in_prompt})
    if "input" not in roles and not in_prompt & names.keys() and (only := _only_input(unused, names)):
        roles["input"] = only
        unused.remove(only)

    variables = _variables(sources, roles, names, recipient, path)
    # Those shown to the model, so that renaming one moves no case.
    shown = {*variables.values(), *(roles[role] for role in SCENARIO_NAMES if role in roles)}
    identity = sorted(shown) or (unused if recipient == "application" else [])
    if not identity or (recipient == "conversation" and "input" not in roles):
        raise InputError(
            f"{path}: no column is the {'opening line' if recipient == 'conversation' else 'input'}. Name one of "
            f"{listed(names.values())} as `columns.input`, or add a header row if there is none."
        )
    return Layout(
        names=names,
        recipient=recipient,
        roles=roles,
        answers=answers,
        checks=tuple(checks),
        variables=variables,
        withheld=frozenset(withheld),
        identity=tuple(identity),
        opened=frozenset(opened),
        unused=tuple(unused),
    )


def _stated(columns: Columns, names: Mapping[str, str], path: str) -> dict[str, str]:
    for role, name in columns.named.items():
        if plain(name) not in names:
            raise InputError(
                f"{path}: there is no column `{name}`. Set `columns.{role}` to one of {listed(names.values())}, "
                "or to a field in one, as in `inputs.question`."
            )
    return {role: plain(name) for role, name in columns.named.items()}


def _source(variable: str, names: Collection[str]) -> str:
    """The column of a variable: its own, or else such as `inputs.question` or `input_question`."""
    if variable == "input":
        return variable
    nested = (f"{holder}{dot}{variable}" for holder in sorted(INPUT_HOLDERS) for dot in (".", ""))
    return next((name for name in (variable, *nested) if name in names), variable)


def _field(name: str) -> str:
    """The `question` of `inputs.question`. Any other name is kept."""
    holder, _, field = name.partition(".")
    return field if field and holder in INPUT_HOLDERS else name


def _with_usual_roles(
    stated: Mapping[str, str],
    names: Mapping[str, str],
    not_for: Mapping[str, set[str]],
    in_prompt: set[str],
    recipient: Recipient,
    path: str,
) -> dict[str, str]:
    """Adds to the `stated` roles those that a column's name tells."""
    roles = dict(stated)
    for role, name_sets in (USUAL_NAMES | (SCENARIO_NAMES if recipient == "conversation" else {})).items():
        free = names.keys() - roles.values() - not_for[role]
        found = _usual(name_sets, free)
        if role == "input" and len(found) > 1 and "input" not in in_prompt and in_prompt & free:
            # The prompt says which columns it wants.
            found = _usual(name_sets, in_prompt & free)[:1] or found
        if role in roles or not found:
            continue
        if len(found) > 1:
            cure = f"Choose with `columns.{role}`" if role in Columns.model_fields else "Rename one"
            raise InputError(
                f"{path}: any of {listed(map(names.__getitem__, found))} could be the {role}. {cure}."
            )
        roles[role] = found[0]
    return roles


def _usual(name_sets: Iterable[frozenset[str]], free: set[str]) -> list[str]:
    """The free columns in the first set of names that has any."""
    matches = (sorted(name for name in free if _field(name) in usual) for usual in name_sets)
    return next(filter(None, matches), [])


def _only_input(unused: list[str], names: Mapping[str, str]) -> str | None:
    """The one column that is left to be the input, or the one that an export marks as such."""
    marked = [name for name in unused if re.match(r"inputs?[._]", names[name], re.IGNORECASE)]
    left = marked or [name for name in unused if not re.search(r"[ _][Ii][Dd]$|[a-z]Id$", names[name])]
    return left[0] if len(left) == 1 and is_name(names[left[0]]) else None


def _variables(
    sources: Mapping[str, str],
    roles: Mapping[str, str],
    names: Mapping[str, str],
    recipient: Recipient,
    path: str,
) -> dict[str, str]:
    """The column that fills each of the prompt's variables."""
    variables = {name: roles.get("input", "") if own == "input" else own for name, own in sources.items()}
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
