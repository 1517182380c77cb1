"""Watches which files a user's Python or Node.js code opens, and refuses one that the result is not pinned to.

Reading the code finds most of what it needs. Only running it shows a path that is computed, or a module that git
ignores. The verifier runs no code, so such a file has to be named in the config before a score can rest on it.
"""

import contextlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath

from promptsearch import terminal
from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.reading import files_read
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.scoring.read_log import ReadLog
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.unpacking import text_in
from promptsearch.target import Target

_NO_INPUT = re.compile(r"\.git|\.env(\..*)?|node_modules|.*\.(egg|dist)-info")
"""Keys, and what is installed. The docs say that neither is pinned."""
_MODEL_SETTING = re.compile(
    r"^[ \t]*(?:export )?((?:\w*_)?(?:MODEL(?:_NAME|_ID)?|DEPLOYMENT_NAME|OPENAI_DEPLOYMENT|TEMPERATURE|MAX_TOKENS"
    r"|TOP_[KP]|REASONING_EFFORT))[ \t]*=[ \t]*\S",
    re.IGNORECASE | re.MULTILINE,
)
"""A line of a `.env` that is no key, but decides the answers."""
_LEFT_OUT = "(left out, because it quotes a holdout case)"
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_BYTECODE = re.compile(r"__pycache__[/\\]([^/\\.]+)\.[^/\\]*pyc$")


class Unpinned(InputError):
    """User code read a file of the repository that no digest covers, or that it must not see."""


class ReadGuard:
    """Holds what a target's evals and application have read against the target's inputs."""

    def __init__(self, target: Target, *, proves: bool) -> None:
        """Unless the command `proves`, only the holdout's files are out of bounds."""
        self._target, self._proves, project = target, proves, target.project
        owners = {project.on_disk(file) for each in target.evals for file in each.files}
        self._eval_logs = list(map(ReadLog, owners))
        self._application_log = ReadLog(project.on_disk(".")) if target.settings.application else None
        self._outside_holdout: set[str] = set()
        self._quoted: set[str] = set()
        self._first_uses: dict[str, str] = {}
        self._allowed: set[str] = set()

    def check(self) -> None:
        """Raises Unpinned if a file that was read since the last check is no input, or gave the holdout away."""
        entries = self._application_log.new_entries() if self._application_log else []
        self._note_first_uses(entries)
        self._check_sealed({entry[1:] for entry in entries if entry[0] == "r"} - self._outside_holdout)
        if not self._proves:
            return
        entries += [entry for log in self._eval_logs for entry in log.new_entries()]
        self._note_first_uses(entries)
        read = {entry[1:] for entry in entries if entry[0] == "r"} - self._allowed
        if loose := sorted(set(filter(None, map(self._unpinned_path, read)))):
            raise Unpinned(self._refusal(loose))
        self._allowed |= read

    def screened(self, result: ScoredCase, case: Case) -> ScoredCase:
        """An application's result, less what quotes a holdout case. Raises Unpinned once many have been quoted."""
        output = result.output
        if not self._application_log or terminal.is_hushed():
            return result
        said = f"{output.trace}\n{output.text}"

        def shows_holdout(text: str) -> bool:
            return bool(self._holdout.shown_by(text, case)) or self._has_indexed_case(text)

        if not shows_holdout(said):
            return result
        # A question may share a passage with the document that answers it, which is no cause to stop.
        self._quoted |= self._holdout.shown_by(said, case, whole=True)
        if is_enough_for_a_gain(len(self._quoted), len(self._holdout)):
            raise self._sees_holdout("retrieved texts that are holdout cases", "an index")

        def kept(text: str) -> str:
            return _LEFT_OUT if shows_holdout(text) else text

        grades = result.grades
        if kept(output.text) != output.text:  # A reason may have a piece of it that is too short to be found.
            grades = {label: grade._replace(reason=_LEFT_OUT) for label, grade in grades.items()}
        output = output._replace(
            text=kept(output.text), trace=kept(output.trace), replies=tuple(map(kept, output.replies))
        )
        return replace(result, output=output, grades=grades)

    def _note_first_uses(self, entries: list[str]) -> None:
        for entry in entries:
            self._first_uses.setdefault(entry[1:], entry[0])

    def _is_own(self, opened: str) -> bool:
        """Whether the code wrote the file before it read it. Else it may be a cache that an older model has filled."""
        return self._first_uses.get(opened) == "w"

    def _check_sealed(self, read: set[str]) -> None:
        """An application that opens a file with the holdout's cases can look their answers up."""
        tree, holdout = self._target.project.tree, self._target.evalset.holdout
        for opened in sorted(read):
            path = tree.real_path(opened)
            own = self._case_files.get(path)
            if holdout.has_case_from(own) if own else self._copies_holdout(opened, path):
                raise self._sees_holdout(f"read {own or path or opened}, which holds holdout cases", "a file")
        self._outside_holdout |= read

    def _copies_holdout(self, opened: str, path: str | None) -> bool:
        """Whether another file than the evalset's has many holdout cases. A log or a cache may."""
        file = Path(opened)
        if self._is_own(opened) or (path and self._is_declared(path)):
            return False
        if not file.is_file() or not file.stat().st_size or _is_installed(file):
            return False
        with contextlib.suppress(OSError):
            text, evalset = text_in(file), self._target.evalset
            copied = self._holdout.answered_in(text)
            if evalset.labels:
                copied = max(copied, evalset.holdout.labelled_in(text, evalset.seen))
            return is_enough_for_a_gain(copied, len(self._holdout))
        return False

    def _sees_holdout(self, how: str, source: str) -> Unpinned:
        return Unpinned(
            f"The application of `{self._target.name}` {how}, so it could look up their answers or show them to "
            f"the proposer. Give it {source} of its own, with no case of the evalset in it."
        )

    @cached_property
    def _holdout(self) -> SealedHoldout:
        return self._target.evalset.holdout.unquoted_by(self._target.live.content, self._target.rubrics)

    @cached_property
    def _has_indexed_case(self) -> Callable[[str], bool]:
        return self._holdout.index_finder(self._target.evalset.seen)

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
        if self._is_declared(path):
            return None
        # What the code has itself written, and git does not track, is its log or its cache.
        is_aside = self._is_own(opened) or any(map(_NO_INPUT.fullmatch, path.split("/")))
        if not is_aside or path in self._tracked:
            return path
        if file.name.startswith(".env") and (
            found := _MODEL_SETTING.search(file.read_text(errors="replace"))
        ):
            raise Unpinned(
                f"The code of `{self._target.name}` read {path}, which sets {found[1]} and is not committed, so the "
                "result might hold on this machine only. Move that setting to a committed file. If it cannot "
                f"change an answer, or production has the same, list {path} under `unpinned`."
            )
        return None

    def _is_declared(self, path: str) -> bool:
        """Whether the config lists it under `unpinned`."""
        project = self._target.project
        return any(f"{path}/".startswith(f"{project.path(each)}/") for each in self._target.settings.unpinned)

    def _refusal(self, paths: list[str]) -> str:
        named = terminal.shorten(", ".join(paths), 300)
        if terminal.is_hushed():  # A file may be named after its case.
            top = PurePosixPath(paths[0]).parts[:-1][:1]
            named = f"a file in {top[0]}/" if top else "a file in the repository's top folder"
        return (
            f"The code of `{self._target.name}` read {named}, so the result depends on it, but no change to it "
            "would be noticed. List it or its folder under `pipeline`, and commit it, also if git ignores it now. "
            "If it cannot change an answer, as with keys, list it under `unpinned`. Turn off a cache of replies, "
            "since an older model may have filled it."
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
