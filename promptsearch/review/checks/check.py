"""What all checks share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from promptsearch.terminal import shorten

Faults = Iterator[str]
Subject = TypeVar("Subject")

MOST_FAULTS = 5
"""Shown for one check: enough to see the cause, and few enough to fit a table's cell."""


@dataclass(frozen=True)
class CheckResult:
    name: str
    state: Literal["passed", "failed", "skipped", "self-reported"]
    detail: str
    """May quote the pull request's files."""


class Skip(Exception):
    """The check has nothing to go on, because another one failed."""


@dataclass(frozen=True)
class Check(Generic[Subject]):
    name: str
    finding: str
    """What holds when it passes."""
    faults: Callable[[Subject], Faults]

    def run(self, subject: Subject) -> CheckResult:
        try:
            faults = list(self.faults(subject))
        except Skip as reason:
            return self.skipped(str(reason))
        if not faults:
            return CheckResult(self.name, "passed", self.finding)
        more = [f"And {len(faults) - MOST_FAULTS} more."] if len(faults) > MOST_FAULTS else []
        return CheckResult(self.name, "failed", " ".join([*faults[:MOST_FAULTS], *more]))

    def skipped(self, reason: str) -> CheckResult:
        return CheckResult(self.name, "skipped", reason)


def mismatches(field: str, stated: object, true: object, source: str = "the ledger") -> Faults:
    """Yields the innermost fields on which the manifest differs from `source`."""
    if stated == true:
        return
    if isinstance(stated, BaseModel) and isinstance(true, BaseModel):
        stated, true = dict(stated), dict(true)
    if isinstance(stated, dict) and isinstance(true, dict) and stated.keys() == true.keys():
        for key in true:
            yield from mismatches(f"{field}.{key}", stated[key], true[key], source)
    else:
        yield f"`{field}` is {_shown(stated)}, but {source} gives {_shown(true)}."


def _shown(value: object) -> str:
    return shorten(to_json(value).decode(), 90)
