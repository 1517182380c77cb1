"""The append-only log of scorings."""

from promptsearch.ledger.branch import BRANCH, Ledger
from promptsearch.ledger.log import FILE, BrokenLedger, Log, quarter_of

__all__ = ["BRANCH", "FILE", "BrokenLedger", "Ledger", "Log", "quarter_of"]
