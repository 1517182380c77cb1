"""Where a target's prompt lives, and where a candidate's files go."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from promptsearch.config.target import Syntax
from promptsearch.errors import InputError
from promptsearch.files import Tree, decode, read_bytes, read_text, saved_like
from promptsearch.prompt.dialect import dialect_of
from promptsearch.prompt.formats import draft_suffix
from promptsearch.prompt.includes import read_setting_files, read_templates
from promptsearch.prompt.prompt import Prompt, unix
from promptsearch.prompt.strings import json_string, python_string, script_string, yaml_string
from promptsearch.prompt.strings.interface import StringHolder

POINTER = "current"
MANIFEST_ENDING = "-manifest.json"
ANNOTATION_ENDING = "-annotation.md"


_HOLDERS: dict[str, StringHolder] = {
    ".py": python_string,
    ".json": json_string,
    ".yaml": yaml_string,
    ".yml": yaml_string,
    **dict.fromkeys(script_string.SUFFIXES, script_string),
}
# Sent whole, such a file would be measured as something that no model ever reads.
_OTHER_CODE = re.compile(
    r".*\.(go|java|kts?|cs|rb|rs|php|swift|scala|dart|c|cc|cpp|h|sh|ipynb|toml|vue|svelte|baml|properties|ini|tf)"
    r"|(.*\.)?modelfile|strings\.xml"
)


@dataclass(frozen=True)
class CandidateFiles:
    """The paths of the three files that a candidate's pull request writes."""

    prompt: str
    manifest: str
    annotation: str


@dataclass(frozen=True)
class Location:
    """The place of a prompt: a file, one string in a file, or the live one in a folder of revisions."""

    path: str
    """The file that holds the live prompt."""
    syntax: Syntax
    folder: str | None = None
    """The folder of revisions, if there is one."""
    key: str | None = None
    """The string's name, when the prompt is one string in the file."""
    calls_tools: bool = False
    """Whether the target has tools."""

    @property
    def pointer(self) -> str | None:
        """The file that names the live revision, in a folder of revisions."""
        return f"{self.folder}/{POINTER}" if self.folder else None

    @property
    def revision(self) -> str:
        return PurePosixPath(self.path).name + (f":{self.key}" if self.key else "")

    @property
    def stem(self) -> str:
        """How the files beside a prompt that is edited in place start. No two strings share it."""
        if self.key:
            return f"{self.path}.{quote(self.key, safe='')}"
        return str(PurePosixPath(self.path).with_suffix(""))

    def read(self, tree: Tree, path: str | None = None, *, draft_of: Prompt | None = None) -> Prompt:
        """The live prompt, or the one in another file. A draft is read like the text that it would replace."""
        path = path or self.path
        text, suffix = read_text(tree, path), PurePosixPath(path).suffix or ".txt"
        syntax, is_held = self.syntax, self.key and suffix == PurePosixPath(self.path).suffix
        if draft_of and not is_held:
            suffix = draft_suffix(suffix, text, draft_of.suffix)
        if self.key and is_held:
            held = self._holder.read(text, self.key, path)
            text, suffix, syntax, path = (
                unix(held.text),
                held.suffix,
                held.syntax or syntax,
                f"{path}:{self.key}",
            )
        elif self.key and PurePosixPath(self.path).suffix.lower() in _HOLDERS:
            # Another text for the same place is filled in by the same code.
            syntax = self._holder.read(read_text(tree, self.path), self.key, self.path).syntax or syntax
        else:
            _refuse_code(path)
        includes = read_setting_files(tree, text, self.path) if suffix.lower() == ".prompty" else []
        if dialect_of(text, suffix, syntax) == "jinja":
            includes += read_templates(tree, text, self.path)
        prompt = (
            Prompt(text, suffix, syntax, path, tuple(includes), self.calls_tools) if text.strip() else None
        )
        if prompt is None or not prompt.content.strip():
            raise InputError(f"{path}:1: the prompt is empty. Write the prompt that you use today.")
        return prompt

    def with_prompt(self, tree: Tree, prompt: Prompt) -> bytes:
        """The live file with `prompt` in it, and the same BOM and line ends, for a minimal diff."""
        old, text = read_bytes(tree, self.path), prompt.text
        if self.key:
            text = self._holder.replace(decode(old, self.path), self.key, self.path, text)
        return saved_like(old, text)

    def numbers(self, tree: Tree) -> list[int]:
        """The revision numbers in the folder, in order. A prompt that is edited in place has just 0."""
        paths = tree.files(self.folder) if self.folder else ()
        return sorted({0, *(revision_number(path) or 0 for path in paths)})

    def last_number(self, tree: Tree) -> int:
        return self.numbers(tree)[-1]

    def candidate_files(self, number: int) -> CandidateFiles:
        """The paths for a candidate that is revision `number`. A prompt edited in place ignores the number."""
        stem = f"{self.folder}/v{number}" if self.folder else self.stem
        prompt = f"{stem}-optimised{PurePosixPath(self.path).suffix}" if self.folder else self.path
        return CandidateFiles(prompt, stem + MANIFEST_ENDING, stem + ANNOTATION_ENDING)

    def files_of(self, manifest: str) -> CandidateFiles | None:
        """The candidate that a manifest at this path describes, if it can be one of this prompt's."""
        number = re.search(rf"/v(\d+){re.escape(MANIFEST_ENDING)}$", manifest)
        files = self.candidate_files(int(number[1]) if number else 0)
        return files if files.manifest == manifest else None

    @property
    def _holder(self) -> StringHolder:
        if holder := _HOLDERS.get(PurePosixPath(self.path).suffix.lower()):
            return holder
        raise InputError(
            f"{self.path}: `:{self.key}` can name a string in a Python, JavaScript, TypeScript, JSON or YAML file, "
            "or a column of the target's evalset. Move the prompt to a file of its own."
        )


def _refuse_code(path: str) -> None:
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in (".py", *script_string.SUFFIXES):
        raise InputError(f"{path}: name the string that is the prompt, such as `{path}:PROMPT`.")
    if _OTHER_CODE.fullmatch(PurePosixPath(path).name.lower()):
        raise InputError(
            f"{path}: this is source code or a config, and not a prompt. Move the prompt to a file of its own."
        )


def revision_number(path: str) -> int | None:
    """The 3 of `v3-optimised.txt`, or None for a name without a number."""
    found = re.match(r"v(\d+)", PurePosixPath(path).name)
    return int(found[1]) if found else None


def locate(tree: Tree, path: str, syntax: Syntax) -> Location:
    """Works out which kind of place a target's `prompt` names."""
    path = tree.real_path(path) or path  # A candidate changes the file behind a link.
    if tree.size(path) is not None:
        return Location(path, syntax)
    if string := re.fullmatch(r"(.+?\.\w+):(.+)", path):
        return Location(tree.real_path(string[1]) or string[1], syntax, key=string[2])
    if not (revisions := tree.files(path)):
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
