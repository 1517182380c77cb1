"""Reads a project's files the same way from a folder or from a git commit."""

import codecs
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from promptsearch import limits
from promptsearch.errors import InputError

PLAIN, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
"""Git's modes."""


class TreeEntry(NamedTuple):
    """What git records of a path."""

    mode: str
    sha: str


class Tree(Protocol):
    """Files by their POSIX path from the project's root."""

    def size(self, path: str) -> int | None:
        """The file's length in bytes, or None when there is no such file."""

    def read(self, path: str) -> bytes: ...

    def files(self, path: str) -> list[str]:
        """The file at `path`, or every file below it, sorted."""

    def real_path(self, path: str) -> str | None:
        """`path` with its symbolic links followed, or None when it leads out of the tree."""

    def tracked(self) -> Mapping[str, TreeEntry]:
        """Every path that git tracks. A link or a submodule is one path."""


@dataclass(frozen=True)
class Folder:
    """A tree on disk."""

    root: Path

    def size(self, path: str) -> int | None:
        file = self.root / path
        return file.stat().st_size if file.is_file() else None

    def read(self, path: str) -> bytes:
        return (self.root / path).read_bytes()

    def files(self, path: str) -> list[str]:
        """The files at or below `path`, less those that git ignores, since no commit would have them."""
        top = self.root / path
        if not top.is_dir():
            return [path] if top.is_file() else []
        known = list(map(Path, self._list_files(top, "--others", "--exclude-standard")))
        found = known or (file.relative_to(top) for file in top.rglob("*"))
        return sorted(
            (Path(path) / file).as_posix()
            for file in set(found)
            if (top / file).is_file() and not {".git", "__pycache__"} & set(file.parts)
        )

    def real_path(self, path: str) -> str | None:
        real, root = Path(os.path.realpath(self.root / path)), self.root.resolve()
        return "/".join(real.relative_to(root).parts) if real.is_relative_to(root) else None

    def tracked(self) -> Mapping[str, TreeEntry]:
        records = (record.split("\t", 1) for record in self._list_files(self.root, "--stage"))
        return {path: TreeEntry(*description.split()[:2]) for description, path in records}

    def _list_files(self, folder: Path, *flags: str) -> list[str]:
        if not (self.root / ".git").exists():
            return []
        command = ["git", "ls-files", "-z", "--cached", *flags]
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
        return [os.fsdecode(name) for name in listed.split(b"\0") if name]


@dataclass(frozen=True)
class Overlay:
    """A tree in which some of the files have other content."""

    below: Tree
    contents: Mapping[str, bytes]

    def size(self, path: str) -> int | None:
        return len(self.contents[path]) if path in self.contents else self.below.size(path)

    def read(self, path: str) -> bytes:
        return self.contents[path] if path in self.contents else self.below.read(path)

    def files(self, path: str) -> list[str]:
        return self.below.files(path)

    def real_path(self, path: str) -> str | None:
        return self.below.real_path(path)

    def tracked(self) -> Mapping[str, TreeEntry]:
        return self.below.tracked()


def project_of(file: Path) -> tuple[Folder, str]:
    """The git checkout that holds `file` (or else its folder), and the file's path from there."""
    folder = file.absolute().parent.resolve()
    root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
    return Folder(root), (folder / file.name).relative_to(root).as_posix()


def read_bytes(tree: Tree, path: str, limit: int = limits.FILE_BYTES) -> bytes:
    """A file's content. A file that is missing or over `limit` is an InputError."""
    size = tree.size(path)
    if size is None:
        raise InputError(f"{path}: no such file. Check the path, and that the file is committed.")
    if size > limit:
        raise InputError(
            f"{path}: the file is over the limit of {limit // limits.MEGABYTE} MB. Make it smaller."
        )
    if is_lfs_pointer(data := tree.read(path)):
        raise InputError(
            f"{path}:1: this is a Git LFS pointer. {path} is stored in Git LFS, and `verify` reads only what a "
            f"commit itself holds. Take its pattern out of .gitattributes, run `git lfs pull` and "
            f"`git add --renormalize {path}`, and commit."
        )
    return data


def is_lfs_pointer(data: bytes) -> bool:
    """Whether this is the note that Git LFS commits in place of a file."""
    return data.startswith(b"version https://git-lfs.github.com/spec/")


def read_text(tree: Tree, path: str, limit: int = limits.FILE_BYTES) -> str:
    return decode(read_bytes(tree, path, limit), path)


def decode(data: bytes, path: str) -> str:
    """Reads UTF-8, dropping a BOM and CRs so that a Windows checkout has the same digests."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    return unix_lines(text)


def unix_lines(text: str) -> str:
    """`text` with every line end as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def saved_like(old: bytes, text: str) -> bytes:
    """`text` with the BOM and line ends of `old`. The lines above and below the change keep their own ends."""
    bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    was, now = old.removeprefix(bom).splitlines(keepends=True), text.encode().splitlines(keepends=True)
    ends = [line[len(line.rstrip(b"\r\n")) :] for line in was]
    usual_end = max((b"\n", b"\r\n", b"\r"), key=ends.count)
    lines = [line.replace(b"\n", usual_end) for line in now]
    shared = min(len(was), len(now))
    for positions in (range(-1, -shared - 1, -1), range(shared)):
        for at in positions:
            if re.sub(rb"\r\n?", b"\n", was[at]) != now[at]:
                break
            lines[at] = was[at]
    return bom + b"".join(lines)


def write_text(file: Path, text: str) -> None:
    """Replaces the file in one step, so that a reader or a crash never sees half of it."""
    file = file.resolve()  # A link stays a link.
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
