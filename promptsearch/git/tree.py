"""The files of one commit, read as blobs."""

import posixpath
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from promptsearch.errors import InputError, ServiceError
from promptsearch.files import LINK, SUBMODULE, TreeEntry
from promptsearch.git.command import Commands

_MOST_LINKS = 40  # As on Linux. A longer chain is taken for a loop.


def list_entries(git: Commands, commit: str) -> Mapping[str, TreeEntry]:
    entries = {}
    for record in git.run("ls-tree", "-r", "-z", "--full-tree", commit).records:
        description, path = record.split("\t", 1)
        mode, _, sha = description.split()
        entries[path] = TreeEntry(mode, sha)
    return entries


class CommitTree:
    """A `files.Tree`. Links are followed within the commit only; a submodule reads as its commit's name."""

    def __init__(
        self, git: Commands, commit: str, entries: Mapping[str, TreeEntry], env: Mapping[str, str]
    ) -> None:
        self.commit = commit
        self._entries = entries
        # One `git cat-file` process answers every read, so they take turns.
        self._objects = git.session()
        self._objects.update_environment(**env)
        self._lock = threading.Lock()

    def size(self, path: str) -> int | None:
        if (entry := self._file(path)) is None:
            return None
        if entry.mode == SUBMODULE:
            return len(entry.sha)
        with self._reading():
            return self._objects.get_object_header(entry.sha)[2]

    def read(self, path: str) -> bytes:
        if (entry := self._file(path)) is None:
            raise InputError(f"{path}: no such file in commit {self.commit[:12]}. Commit it.")
        return self._content(entry)

    def files(self, path: str) -> list[str]:
        if (real := self.real_path(path)) is None:
            return []
        if real in self._entries:
            return [path]
        prefix = f"{real}/" if real else ""
        below = (name for name in self._entries if name.startswith(prefix) and self._file(name))
        return sorted(posixpath.normpath(f"{path}/{name.removeprefix(prefix)}") for name in below)

    def tracked(self) -> Mapping[str, TreeEntry]:
        return self._entries

    def mode(self, path: str) -> str | None:
        """The git mode of the entry itself, even if it is a link."""
        return self._entries[path].mode if path in self._entries else None

    def blob(self, path: str) -> str | None:
        return self._entries[path].sha if path in self._entries else None

    def real_path(self, path: str) -> str | None:
        """`path` with its links followed, or None when it leads out of the commit."""
        if posixpath.isabs(path):
            return None
        done: list[str] = []
        ahead, links = path.split("/"), 0
        while ahead:
            part = ahead.pop(0)
            if part == "..":
                if not done:
                    return None
                done.pop()
            elif self.mode(here := "/".join([*done, part])) == LINK:
                destination = self._content(self._entries[here]).decode(errors="surrogateescape")
                if posixpath.isabs(destination) or (links := links + 1) > _MOST_LINKS:
                    return None
                ahead[:0] = destination.split("/")
            elif part not in ("", "."):
                done.append(part)
        return "/".join(done)

    def _file(self, path: str) -> TreeEntry | None:
        return self._entries.get(self.real_path(path) or "")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except ValueError:
            raise ServiceError(
                f"A file of commit {self.commit[:12]} is not in this clone and could not be fetched. "
                "Check the connection to origin."
            ) from None

    def _content(self, entry: TreeEntry) -> bytes:
        if entry.mode == SUBMODULE:
            return entry.sha.encode()
        with self._reading():
            return self._objects.get_object_data(entry.sha)[3]
