"""Watches which files a user's Python or Node.js code opens, and refuses one that the result is not pinned to.

Reading the code finds most of what it needs. Only running it shows a path that is computed, or a module that git
ignores. The verifier runs no code, so such a file has to be named in the config before a score can rest on it.
"""

import atexit
import json
import os
import re
import shutil
import tempfile
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Self

from promptsearch import terminal
from promptsearch.digests import digest_text
from promptsearch.errors import InputError
from promptsearch.evalset.reading import files_read
from promptsearch.scoring import startup
from promptsearch.target import Target

_NO_INPUT = re.compile(r"\.git|\.env(\..*)?|node_modules|.*\.(egg|dist)-info")
"""Keys, and what is installed. The docs say that neither is pinned."""
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_BYTECODE = re.compile(r"__pycache__[/\\]([^/\\.]+)\.[^/\\]*pyc$")


class Unpinned(InputError):
    """User code read a file of the repository that no digest covers, or that it must not see."""


class ReadLog:
    """The files that the processes of one eval's file, or of the application in one folder, have opened."""

    def __init__(self, owner: Path) -> None:
        self._file = _log_folder() / digest_text(str(owner))
        self._position = 0

    @classmethod
    def emptied(cls, owner: Path) -> Self:
        log = cls(owner)
        log._file.write_bytes(b"")
        return log

    def environment(self) -> dict[str, str]:
        """The variables that have a process, and any that it starts, write to this log."""
        folder = Path(startup.__file__).parent
        for_node = json.dumps(str(folder / "reads.cjs"), ensure_ascii=False)  # quoted, as Node.js reads it
        return {
            "PROMPTSEARCH_READS": str(self._file),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")])),
            "NODE_OPTIONS": f"--require {for_node} {os.environ.get('NODE_OPTIONS', '')}",
        }

    def new_entries(self) -> list[str]:
        """Those since the last call. Each is `r` or `w`, and then a path."""
        if not self._file.exists():
            return []
        with self._file.open("rb") as log:
            log.seek(self._position)
            entries = log.read().split(b"\0")[:-1]
        self._position += sum(len(entry) + 1 for entry in entries)
        return list(map(os.fsdecode, entries))


class ReadGuard:
    """Holds what a target's evals and application have read against the target's inputs."""

    def __init__(self, target: Target, *, proves: bool) -> None:
        """Unless the command `proves`, only the holdout's files are out of bounds."""
        self._target, self._proves, project = target, proves, target.project
        owners = {project.on_disk(file) for each in target.evals for file in each.files}
        self._eval_logs = list(map(ReadLog, owners))
        self._application_log = ReadLog(project.on_disk(".")) if target.settings.application else None
        self._outside_holdout: set[str] = set()
        self._written: set[str] = set()
        self._allowed: set[str] = set()

    def check(self) -> None:
        """Raises Unpinned if a file that was read since the last check is no input, or gave the holdout away."""
        entries = self._application_log.new_entries() if self._application_log else []
        self._check_sealed({entry[1:] for entry in entries if entry[0] == "r"} - self._outside_holdout)
        if not self._proves:
            return
        entries += [entry for log in self._eval_logs for entry in log.new_entries()]
        self._written.update(entry[1:] for entry in entries if entry[0] == "w")
        read = {entry[1:] for entry in entries if entry[0] == "r"} - self._allowed
        if loose := sorted(set(filter(None, map(self._unpinned_path, read)))):
            raise Unpinned(self._refusal(loose))
        self._allowed |= read

    def _check_sealed(self, read: set[str]) -> None:
        """An application that opens the holdout's file can look its answers up, and quote it in a trace."""
        tree, evalset = self._target.project.tree, self._target.evalset
        for path in filter(None, map(self._case_files.get, map(tree.real_path, sorted(read)))):
            if evalset.holdout.has_case_from(path):
                raise Unpinned(
                    f"The application of `{self._target.name}` read {path}, which holds holdout cases, so it "
                    "could look up their answers or show them to the proposer. Give it a file of its own, "
                    "with no case of the evalset in it."
                )
        self._outside_holdout |= read

    @cached_property
    def _case_files(self) -> dict[str | None, str]:
        """The evalset's files, by where their links lead."""
        tree = self._target.project.tree
        return {tree.real_path(path) or path: path for path in files_read(self._target.evalset)}

    def _unpinned_path(self, opened: str) -> str | None:
        """The file's path in the repository, if it should be an input and is none."""
        # Python reads a module's bytecode in place of its source.
        file, tree = Path(_BYTECODE.sub(r"\1.py", opened)), self._target.project.tree
        path = tree.real_path(str(file))
        if path is None or path in self._pinned or not file.is_file() or _is_installed(file):
            return None
        project = self._target.project
        if any(f"{path}/".startswith(f"{project.path(each)}/") for each in self._target.settings.unpinned):
            return None
        # What the code has itself written, and git does not track, is its log or its cache.
        is_aside = opened in self._written or any(map(_NO_INPUT.fullmatch, path.split("/")))
        return None if is_aside and path not in self._tracked else path

    def _refusal(self, paths: list[str]) -> str:
        named = terminal.shorten(", ".join(paths), 300)
        if terminal.is_hushed():  # A file may be named after its case.
            top = PurePosixPath(paths[0]).parts[:-1][:1]
            named = f"a file in {top[0]}/" if top else "a file in the repository's top folder"
        return (
            f"The code of `{self._target.name}` read {named}, so the result depends on it, but no change to it "
            "would be noticed. List it or its folder under `pipeline`, and commit it, also if git ignores it now. "
            "If it cannot change an answer, as with keys or a cache, list it under `unpinned`."
        )

    @cached_property
    def _pinned(self) -> set[str | None]:
        tree = self._target.project.tree
        return {tree.real_path(file) for path in self._target.input_paths for file in tree.files(path)}

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self._target.project.tree.tracked())


def _is_installed(file: Path) -> bool:
    """Whether it is promptsearch's own, or part of a Python environment inside the repository."""
    is_ours = file.is_relative_to(Path(__file__).parents[1])
    # An environment that was made in the repository's top folder would otherwise hide all of it.
    inside = takewhile(lambda folder: not (folder / ".git").exists(), file.parents)
    return is_ours or any((folder / mark).exists() for folder in inside for mark in _ENVIRONMENT_MARKS)


@cache
def _log_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="promptsearch-reads-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
