"""Checks that every commit of the ledger only appended, in time linear in its length.

Reading each version of the file would be quadratic. Instead a commit's message names the hash of its last
entry, which through the chain stands for everything before it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from promptsearch.git import Commit, Repo
from promptsearch.ledger.log import FILE, BrokenLedger, Log
from promptsearch.records.entries import OpenEntry, ScoreEntry

_TRAILER = re.compile(r"^Last-entry: ([0-9a-f]{64})$", re.MULTILINE)


def commit_message(entries: Sequence[OpenEntry | ScoreEntry], last_hash: str | None) -> str:
    first = entries[0]
    action = "Open the holdout" if isinstance(first, OpenEntry) else "Record scores"
    return f"{action} of {first.target} for {first.run_id}\n\nLast-entry: {last_hash}\n"


def read_history(repo: Repo, tip: str) -> Log:
    """The log at `tip`. Raises BrokenLedger unless each commit up to it holds a longer start of that log."""
    commits = repo.commits(tip)
    log = Log(_content(repo, tip))
    later, later_length = tip, len(log.data)
    for commit, size in zip(reversed(commits), reversed(repo.sizes(commits, FILE)), strict=True):
        if len(commit.parents) > 1:
            raise _broken(f"commit {commit.sha[:12]} is a merge")
        length, is_start = _version(repo, commit, size, log)
        if length > later_length:
            raise _broken(f"commit {later[:12]} removed entries")
        if not is_start:
            raise _broken(f"entries that commit {commit.sha[:12]} holds were later changed")
        later, later_length = commit.sha, length
    return log


def _version(repo: Repo, commit: Commit, size: int | None, log: Log) -> tuple[int, bool]:
    """The length of the file in `commit`, and whether `log` starts with it."""
    trailer = _TRAILER.search(commit.message)
    if trailer and (end := log.ends.get(trailer[1])) and size in (end, None):
        return end, True
    content = _content(repo, commit.sha)
    return len(content), log.data.startswith(content)


def _content(repo: Repo, commit: str) -> bytes:
    tree = repo.tree(commit)
    return tree.read(FILE) if tree.files(FILE) == [FILE] else b""


def _broken(fault: str) -> BrokenLedger:
    return BrokenLedger(
        f"{FILE}: {fault}, but commits may only append. Reset its branch to its last intact commit."
    )
