"""A ledger that lasts for one call of the Python API. No pull request can rest on it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from promptsearch.ledger.log import Log
from promptsearch.records.entries import LedgerEntry


class AppendOnly(Protocol):
    """A ledger, wherever it is kept. This module needs no git, which the Python API may not have."""

    def read(self) -> Log: ...
    def append(self, make: Callable[[Log], Sequence[LedgerEntry]]) -> Log: ...


class MemoryLedger:
    """Reads and appends as the ledger's branch does."""

    def __init__(self) -> None:
        self._log = Log()

    def read(self) -> Log:
        return self._log

    def append(self, make: Callable[[Log], Sequence[LedgerEntry]]) -> Log:
        self._log = self._log.extended(make(self._log))
        return self._log
