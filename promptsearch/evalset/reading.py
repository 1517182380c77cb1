"""How an evalset's files were read: in words for the user, and with the doubts that they must settle."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from promptsearch.errors import InputError
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import OUTPUTS
from promptsearch.evalset.splits import Evalset


@dataclass(frozen=True)
class Reading:
    """What was made of an evalset's files. Nothing in it quotes a holdout case."""

    files: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    unsent: tuple[str, ...] = ()
    """The names of the columns that play no part."""
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By file, the settings that it records for its requests."""


@dataclass(frozen=True, kw_only=True)
class FileEvalset(Evalset):
    """An evalset that came from files, and not from the Python API."""

    reading: Reading


def with_reading(evalset: Evalset, reading: Reading) -> FileEvalset:
    parts = {each.name: getattr(evalset, each.name) for each in fields(evalset) if each.init}
    return FileEvalset(**parts, reading=reading)


def describe_reading(evalset: Evalset) -> list[str]:
    """Lines that say which column plays which part, what was left out, and what looks like a slip."""
    return list(_reading_of(evalset).lines)


def files_read(evalset: Evalset) -> list[str]:
    """The evalset's files, with those that they name."""
    return list(_reading_of(evalset).files)


def columns_not_sent(evalset: Evalset) -> tuple[str, ...]:
    return _reading_of(evalset).unsent


def recorded_settings(evalset: Evalset) -> Mapping[str, Mapping[str, Any]]:
    return _reading_of(evalset).settings


def check_reading(evalset: Evalset) -> None:
    """Stops where the files could be meant in two ways. Loading does not, so that old candidates verify."""
    if doubts := _reading_of(evalset).doubts:
        raise InputError("\n".join(doubts))


def _reading_of(evalset: Evalset) -> Reading:
    return evalset.reading if isinstance(evalset, FileEvalset) else Reading()


def parts_in_words(layout: Layout, answer: str | None) -> str:
    """Which column plays which part. `answer` says where the expected answer is, if there is one."""
    return "; ".join(_parts(layout, answer)) + "."


def _parts(layout: Layout, answer: str | None) -> Iterator[str]:
    roles = layout.roles
    for name, column in sorted(layout.variables.items()):
        yield f"{layout.listed([column])} fills the variable {name}"
    if "input" in roles and roles["input"] not in layout.variables.values():
        part = {"model": "user's turn", "application": "input", "conversation": "opening line"}
        yield f"{layout.listed([roles['input']])} is the {part[layout.recipient]}"
    yield f"the expected answer is {answer}" if answer else "there is no expected answer"
    if layout.checks:
        yield f"the checks are in {layout.listed(layout.checks)}"
    for role, column in roles.items():
        if role not in ("input", "expected"):
            yield f"{layout.listed([column])} is the {'mark ' if role == 'must_not_regress' else ''}{role}"
    if layout.unused and layout.recipient == "application":
        yield f"the application also gets {layout.listed(layout.unused)}"
    if layout.unsent:
        yield f"not sent: {layout.listed(layout.unsent)}"
    if not answer and (outputs := sorted(OUTPUTS.intersection(layout.unsent))):
        yield f"{layout.listed(outputs)} counts as the answer only if `columns.expected` names it"
