"""Where a target's prompt lives, and where a candidate's files go."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.files import Tree, read_bytes, read_text
from promptsearch.prompt.prompt import Prompt

POINTER = "current"
MANIFEST_ENDING = "-manifest.json"
ANNOTATION_ENDING = "-annotation.md"


@dataclass(frozen=True)
class CandidateFiles:
    prompt: str
    manifest: str
    annotation: str


@dataclass(frozen=True)
class Location:
    path: str
    """The file that holds the live prompt."""
    syntax: Syntax
    folder: str | None = None
    """The folder of revisions, if there is one."""

    @property
    def pointer(self) -> str | None:
        return f"{self.folder}/{POINTER}" if self.folder else None

    @property
    def revision(self) -> str:
        return PurePosixPath(self.path).name

    def read(self, tree: Tree, path: str | None = None) -> Prompt:
        """The live prompt, or the one in another file."""
        path = path or self.path
        text = read_text(tree, path)
        if not text.strip():
            raise InputError(f"{path}:1: the prompt is empty. Write the prompt that you use today.")
        return Prompt(text, PurePosixPath(path).suffix or ".txt", self.syntax, path)

    def with_prompt(self, tree: Tree, prompt: Prompt) -> bytes:
        """The live file with `prompt` in it, and the same BOM and line ends, for a minimal diff."""
        old = read_bytes(tree, self.path)
        text = prompt.text.replace("\n", "\r\n") if b"\r\n" in old else prompt.text
        return text.encode("utf-8-sig" if old.startswith(b"\xef\xbb\xbf") else "utf-8")

    def last_number(self, tree: Tree) -> int:
        """The highest revision number in the folder."""
        names = (PurePosixPath(path).name for path in tree.files(self.folder)) if self.folder else ()
        return max((int(found[1]) for name in names if (found := re.match(r"v(\d+)", name))), default=0)

    def candidate_files(self, number: int) -> CandidateFiles:
        """`number` is the new revision's; a prompt that is edited in place has no use for it."""
        live = PurePosixPath(self.path)
        stem = f"{self.folder}/v{number}" if self.folder else str(live.with_suffix(""))
        prompt = f"{stem}-optimised{live.suffix}" if self.folder else self.path
        return CandidateFiles(prompt, stem + MANIFEST_ENDING, stem + ANNOTATION_ENDING)

    def files_of(self, manifest: str) -> CandidateFiles | None:
        """The candidate that a manifest at this path describes, if it can be one of this prompt's."""
        number = re.search(rf"/v(\d+){re.escape(MANIFEST_ENDING)}$", manifest)
        files = self.candidate_files(int(number[1]) if number else 0)
        return files if files.manifest == manifest else None


def locate(tree: Tree, path: str, syntax: Syntax) -> Location:
    if tree.size(path) is not None or not (revisions := tree.files(path)):
        return Location(path, syntax)
    pointer = f"{path}/{POINTER}"
    if pointer not in revisions:
        example = PurePosixPath(revisions[-1]).name
        raise InputError(
            f"{pointer}: no such file. Write the live revision's name in it, such as `{example}`."
        )
    name = read_text(tree, pointer).strip()
    if f"{path}/{name}" not in revisions:
        raise InputError(f"{pointer}:1: `{name[:60]}` is not in {path}. Write the live revision's file name.")
    return Location(f"{path}/{name}", syntax, path)
