"""Checks that every commit of the ledger only appended, in time linear in its length.

Reading each version of the file would be quadratic. Instead a commit's message names the hash of its last
entry, which through the chain stands for everything before it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from promptsearch.evidence.entries import OpenEntry, ScoreEntry
from promptsearch.git import Repo, Version
from promptsearch.ledger.log import FILE, BrokenLedger, Log

_TRAILER = re.compile(r"^Last-entry: ([0-9a-f]{64})$", re.MULTILINE)


def commit_message(entries: Sequence[OpenEntry | ScoreEntry], last_hash: str | None) -> str:
    first = entries[0]
    action = "Open the holdout" if isinstance(first, OpenEntry) else "Record scores"
    return f"{action} of {first.target} for {first.run_id}\n\nLast-entry: {last_hash}\n"


def check_appends(repo: Repo, versions: Sequence[Version], log: Log) -> None:
    """Raises BrokenLedger unless each version, oldest first, is a longer start of `log`."""
    size = 0
    for version in versions:
        if len(version.commit.parents) > 1:
            raise _broken(f"commit {version.commit.sha[:12]} is a merge")
        if version.size < size:
            raise _broken(f"commit {version.commit.sha[:12]} removed entries")
        size = version.size
    for version in reversed(versions):
        if not _starts(repo, version, log):
            raise _broken(f"entries that commit {version.commit.sha[:12]} holds were later changed")


def _starts(repo: Repo, version: Version, log: Log) -> bool:
    trailer = _TRAILER.search(version.commit.message)
    if trailer and log.ends.get(trailer[1]) == version.size:
        return True
    return version.blob is None or log.data.startswith(repo.blob(version.blob))


def _broken(fault: str) -> BrokenLedger:
    return BrokenLedger(
        f"{FILE}: {fault}, but commits may only append. Reset its branch to its last intact commit."
    )
