"""Works out which column plays which part. Columns are named here as `names.plain` spells them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from promptsearch.config.evalset import Columns
from promptsearch.errors import InputError
from promptsearch.evalset.names import ANSWERS, CHECKS, SCENARIO_NAMES, USUAL_NAMES, listed, plain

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
    stated = {part: plain(name) for part, name in columns if name}
    for part, name in stated.items():
        if name not in names:
            raise InputError(
                f"{path}: there is no column `{getattr(columns, part)}`. "
                f"Set `columns.{part}` to one of {listed(names.values())}."
            )
    checks = tuple(sorted(name for name in names if CHECKS.fullmatch(name)))
    numbered = sorted(name for name in names if re.fullmatch(r"expected\d+", name))
    giveaways = {stated.get("expected", "expected" if "expected" in names else ""), *numbered, *checks}
    if leaks := in_prompt & giveaways:
        raise InputError(
            f"{path}: the prompt's variable `{names[min(leaks)]}` is the expected answer or its checks, so the "
            "model would read it. Take it out of the prompt, or rename the column if it is an input."
        )

    parts = dict(stated)
    for part, tiers in (USUAL_NAMES | (SCENARIO_NAMES if reading == "conversation" else {})).items():
        free = {name: names[name] for name in names if name not in parts.values()}
        if part == "expected":
            # Beside promptfoo's checks an ordinary column, such as `category`, is a variable.
            free = {
                n: free[n] for n in free if n not in in_prompt and (n in ANSWERS or not (checks or numbered))
            }
        elif part == "input" and (sent := in_prompt & free.keys()) and "input" not in free:
            tiers = tuple(tier & sent for tier in tiers if len(tier & sent) == 1) + tiers
        if part not in parts and (found := _usual(part, tiers, free, path)):
            parts[part] = found
    answers = (*filter(None, [parts.get("expected")]), *numbered)
    metadata = {name for name in names if name.startswith("__") or name == "metadata"}
    withheld = {
        *answers,
        *checks,
        *metadata,
        *ANSWERS,
        parts.get("split", ""),
        parts.get("must_not_regress", ""),
    }
    withheld -= {*in_prompt, *(parts.get(part) for part in SCENARIO_NAMES)}

    others = sorted(names.keys() - withheld - {*parts.values(), *(in_prompt - {"input"})})
    if "input" not in parts and len(others) == 1 and not in_prompt & names.keys():
        parts["input"] = others[0]
    variables = {name: parts.get("input", "") if plain(name) == "input" else plain(name) for name in used}
    if reading == "application":
        variables = {name: column for name, column in variables.items() if column in names}
    for name, column in sorted(variables.items()):
        if column not in names:
            cure = "Name it as `columns.input`" if plain(name) == "input" else "Add it, or change the prompt"
            raise InputError(
                f"{path}: the prompt needs `{name}`, and the columns are {listed(names.values())}. {cure}."
            )
    if reading == "model" and "choices" in names and "choices" not in in_prompt:
        raise InputError(f"{path}: the model would not see the `choices`. Add that variable to the prompt.")
    identity = _identity(parts, variables.values(), reading) or (others if reading == "application" else [])
    if not identity or (reading == "conversation" and "input" not in parts):
        raise InputError(
            f"{path}: no column is the {'opening line' if reading == 'conversation' else 'input'}. Name one of "
            f"{listed(names.values())} as `columns.input`, or add a header row if there is none."
        )
    return Layout(parts, answers, checks, variables, frozenset(withheld), tuple(identity))


def _usual(part: str, tiers: Sequence[frozenset[str]], names: Mapping[str, str], path: str) -> str | None:
    found = next(filter(None, (sorted(tier & names.keys()) for tier in tiers)), [])
    if len(found) > 1:
        cure = f"Choose with `columns.{part}`" if part in Columns.model_fields else "Rename one"
        raise InputError(
            f"{path}: any of {listed(names[name] for name in found)} could be the {part}. {cure}."
        )
    return found[0] if found else None


def _identity(parts: Mapping[str, str], variables: Iterable[str], reading: Reading) -> list[str]:
    """What the model is shown. It does not depend on the columns' names, so renaming moves no case."""
    shown = set(variables)
    if reading != "model" or not shown:
        shown |= {parts[part] for part in SCENARIO_NAMES if part in parts}
    return sorted(shown)
