"""What the base branch's git history says about a target: candidates merged, and rollbacks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from promptsearch.errors import InputError
from promptsearch.files import decode
from promptsearch.git import Repo
from promptsearch.git.command import Commands
from promptsearch.places import Places
from promptsearch.prompt.location import MANIFEST_ENDING, revision_number
from promptsearch.records.manifest import Manifest

ORIGINAL = "the prompt before any candidate"
"""The name of a one-file prompt's revision while it has no manifest."""


@dataclass(frozen=True)
class Rollback:
    time: datetime
    commit: str
    left: str
    restored: str
    note: str
    """The commit's message."""


@dataclass
class Deploys:
    merged: dict[str, str] = field(default_factory=dict)
    """Each merged candidate's revision, by the hash of its opening in the ledger."""
    rollbacks: list[Rollback] = field(default_factory=list)
    withdrawn: set[str] = field(default_factory=set)
    """Revisions that were rolled back and have not been live since."""
    ever_live: list[str] = field(default_factory=list)
    """In the order in which each first went live."""


class _FileChange(NamedTuple):
    commit: str
    time: datetime
    path: str
    exists: bool


def deploys(repo: Repo, base: str, places: Places) -> Deploys:
    """Replays the base branch's history. A one-file prompt has no pointer: its manifest tells what is live."""
    location = places.home
    live = None if location.pointer else ORIGINAL
    found = Deploys(ever_live=[live] if live else [])
    pointers = [str(each.pointer) for each in places.in_folders.values()]
    markers = pointers or [location.candidate_files(0).manifest]
    for change in _changes(repo, base, *markers, location.folder or markers[0]):
        name = ORIGINAL
        is_manifest = change.exists and change.path.endswith(MANIFEST_ENDING)
        if is_manifest and (files := location.files_of(change.path)):
            with suppress(InputError):
                manifest = Manifest.parse(repo.tree(change.commit).read(change.path), change.path)
                name = (
                    _revision([PurePosixPath(files.prompt).name], places)
                    if location.folder
                    else manifest.run_id
                )
                if manifest.ledger:
                    found.merged[manifest.ledger.opening] = name
        if change.path not in markers or (location.pointer and not change.exists):
            continue
        if location.pointer:
            tree = repo.tree(change.commit)
            name = _revision(
                [decode(tree.read(each), each).strip() for each in pointers if tree.size(each) is not None],
                places,
            )
        order = found.ever_live
        if name not in order:
            order.append(name)
        elif live and (undone := order[order.index(name) + 1 : order.index(live) + 1]):
            found.withdrawn.update(undone)
            found.rollbacks.append(Rollback(change.time, change.commit, live, name, _note(repo, change)))
        found.withdrawn.discard(name)
        live = name
    return found


def _revision(files: list[str], places: Places) -> str:
    """Names a set of live revisions by the newest. Across folders that is without the file's ending."""
    newest = max(files, key=lambda file: revision_number(file) or 0, default="")
    return newest if len(places.in_folders) == 1 else PurePosixPath(newest).stem


def _changes(repo: Repo, base: str, *paths: str) -> Iterator[_FileChange]:
    """Yields the changes under `paths`, oldest first. A merge counts as one change."""
    flags = ("--first-parent", "-m", "--root", "--reverse", "--raw", "--no-abbrev", "--no-renames", "-z")
    records = iter(_log(repo, *flags, "--format=%H %cI", base, "--", *paths).split("\0"))
    commit = time = ""
    for record in filter(None, map(str.strip, records)):
        if record.startswith(":"):
            yield _FileChange(commit, datetime.fromisoformat(time), next(records), not record.endswith("D"))
        else:
            commit, time = record.split()


def _note(repo: Repo, change: _FileChange) -> str:
    """The message of the commit that made the change, rather than of the merge that brought it in."""
    return _log(repo, "-1", "--format=%B", change.commit, "--", change.path).strip()


def _log(repo: Repo, *arguments: str) -> str:
    return Commands(repo.root).run("log", "--no-show-signature", "--no-follow", *arguments).text
