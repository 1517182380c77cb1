"""What a first config needs: from the options, else from the repository, else from the person."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import click
from pydantic import ValidationError

from promptsearch import terminal
from promptsearch.config.evalset import Pool
from promptsearch.config.models import USUAL_KEYS, ModelConfig
from promptsearch.errors import InputError
from promptsearch.evalset.names import SPLIT_NAMES
from promptsearch.git.command import Commands
from promptsearch.prompt.location import ANNOTATION_ENDING, MANIFEST_ENDING, POINTER

MOST_LISTED = 8  # More paths than this would bury the question.
AZURE_API_VERSION = "2024-10-21"  # The last dated version that is not a preview.

_TEXT = {".txt", ".md", ".prompt", ".prompty", ".j2", ".jinja", ".jinja2", ".hbs", ".handlebars", ".mustache"}
_DATA = {".json", ".yaml", ".yml"}
_TABLES = {".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx"}
_CASES = "eval(s|set)?|cases"
_HOUSEKEEPING = re.compile(
    r"readme|licen[cs]e|copying|notice|changelog|changes|contributing|code_of_conduct|security|authors|todo"
    r"|agents|claude|requirements.*|constraints|cmakelists|robots",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Answers:
    prompt: str | None = None
    evalset: str | None = None
    model: str | None = None
    proposer: str | None = None
    provider: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    unlabelled: str | None = None
    criteria: str | None = None
    judge: str | None = None

    def paths(self, folder: Path, root: Path) -> tuple[str, str | dict[str, str]]:
        """The prompt and the evalset, from the config's `folder`."""
        prompt = _path("prompt", self.prompt, likely_prompts(folder), folder, root)
        tables = [] if self.evalset else likely_evalsets(folder)
        if logs := self.pool(folder, root):
            tables = [each for each in tables if each != logs]
            if not (self.evalset or tables):
                return prompt, logs if self.criteria else Pool(file=logs).labelled_file
        return prompt, by_split(tables) or _path("evalset", self.evalset, tables, folder, root)

    def pool(self, folder: Path, root: Path) -> str | None:
        """The file of logged inputs, from the config's `folder`."""
        return _path("unlabelled", self.unlabelled, [], folder, root) if self.unlabelled else None

    def judge_settings(self) -> dict[str, object] | None:
        if self.judge and not self.criteria:
            raise InputError("--judge needs --criteria: what a good answer is, in plain words.")
        if not self.criteria:
            return None
        refusal = "--criteria needs --judge: a model that grades, of another family than the proposer."
        return self._settings(self.judge or _ask("The model that grades by these criteria", refusal))

    def models(self) -> tuple[dict[str, object], dict[str, object] | None]:
        """The settings of the task model, and of the proposer if there is one."""
        task, proposer = self.model, self.proposer
        if not task:
            task = _ask(
                "The model that runs your prompt",
                "No model is named, and none is assumed. Give --model with the one that runs your prompt, "
                "and --proposer with a strong one to rewrite it.",
            )
            proposer = proposer or click.prompt(
                "A strong model to rewrite it (none: only add examples)", "", show_default=False, err=True
            )
        return self._settings(task), self._settings(proposer) if proposer else None

    def _settings(self, model: str) -> dict[str, object]:
        if self.base_url and re.search(r"://[^/]*@", self.base_url):
            raise InputError("--base-url holds a credential, which would be committed. Use --api-key-env.")
        usual = "anthropic" if model.startswith("claude") and not self.base_url else "openai"
        given = {
            "provider": self.provider or usual,
            "model": model,
            "base_url": self.base_url,
            "api_key_env": self.api_key_env,
        }
        if self.provider == "azure":
            given["api_version"] = AZURE_API_VERSION
            if (
                self.base_url
            ):  # each team's Azure has an address of its own, which must be told to use the key
                given["api_key_env"] = self.api_key_env or USUAL_KEYS["azure"]
        try:
            ModelConfig.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            option = "-".join(map(str, fault["loc"])).replace("_", "-") or "provider"
            raise InputError(f"--{option}: {fault['msg']}. See `promptsearch init --help`.") from None
        return {key: value for key, value in given.items() if value}


def _path(kind: str, given: str | None, likely: Sequence[str], folder: Path, root: Path) -> str:
    """Settles on the given path, the only likely one, or the person's answer. It is relative to `folder`."""
    if not given:
        found = [os.path.relpath(folder / each) for each in likely]
        listed = ", ".join(found[:MOST_LISTED]) + (", ..." if found[MOST_LISTED:] else "")
        problem = f"The {kind} could be any of {listed}." if found else f"No {kind} was found."
        if len(found) == 1:
            (given,) = found
        else:
            given = _ask(f"{problem} Its path", f"{problem} Name it with --{kind}.")
    # A prompt may be one string of a file, as in `app.py:PROMPT`.
    file = re.sub(r":[^:/\\]+$", "", given)
    if not Path(file).exists():
        raise InputError(f"--{kind}: there is no {file}. Check the path.")
    path = Path(file).absolute().parent.resolve() / Path(file).name
    if not path.is_relative_to(root):
        raise InputError(f"--{kind}: {file} is outside this repository. Copy it in, so that it is committed.")
    return Path(os.path.relpath(path, folder)).as_posix() + given.removeprefix(file)


def _ask(question: str, refusal: str) -> str:
    if not sys.stdin.isatty():
        raise InputError(refusal)
    return str(click.prompt(terminal.inert(question), err=True)).strip()


def likely_prompts(folder: Path) -> list[str]:
    files = [file for file in _files(folder) if not file.name.endswith((MANIFEST_ENDING, ANNOTATION_ENDING))]
    revised = {file.parent for file in files if file.name == POINTER and file.parent.name}
    loose = [file for file in files if file.parent not in revised and not _HOUSEKEEPING.fullmatch(file.stem)]
    named = [file for file in _paths_matching("prompt", loose) if file.suffix.lower() in _TEXT | _DATA]
    named = [file for file in named if not re.fullmatch(_CASES, file.stem)]
    found = [*revised, *named] or [file for file in loose if file.suffix.lower() in _TEXT]
    return sorted(map(str, found))


def likely_evalsets(folder: Path) -> list[str]:
    files = _files(folder)
    tables = [file for file in files if file.suffix.lower() in _TABLES]
    data = [file for file in files if file.suffix.lower() in _DATA]
    return sorted(map(str, _paths_matching(_CASES, tables) or tables or _paths_matching(_CASES, data)))


def by_split(paths: Sequence[str]) -> dict[str, str] | None:
    """Maps each split to its file, when the paths are such as train.csv, dev.csv and test.csv."""
    named = {SPLIT_NAMES.get(PurePosixPath(path).stem.lower()): path for path in paths}
    found: dict[str, str] = {split: named[split] for split in SPLIT_NAMES.values() if split in named}
    return found if len(found) == len(paths) == 3 else None


def base_branch(root: Path) -> str:
    """Origin's default branch as far as this clone knows it, else the branch that is checked out."""
    git = Commands(root)
    if default := git.attempt("symbolic-ref", "refs/remotes/origin/HEAD").text:
        return default.removeprefix("refs/remotes/origin/")
    for prefix in ("refs/remotes/origin", "refs/heads"):
        for name in ("main", "master"):
            if git.attempt("show-ref", "--verify", f"{prefix}/{name}").ok:
                return name
    return git.attempt("branch", "--show-current").text or "main"


def _files(folder: Path) -> list[PurePosixPath]:
    """Lists the files that are or could be committed, outside hidden folders."""
    listed = Commands(folder).run("ls-files", "-z", "--cached", "--others", "--exclude-standard").records
    files = {PurePosixPath(path) for path in listed if (folder / path).is_file()}
    return [file for file in files if not any(part.startswith(".") for part in file.parts)]


def _paths_matching(words: str, files: Sequence[PurePosixPath]) -> list[PurePosixPath]:
    return [file for file in files if re.search(words, str(file), re.IGNORECASE)]
