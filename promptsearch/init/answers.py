"""What a first config needs: from the options, else from the repository, else from the person."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
from pydantic import ValidationError

from promptsearch import terminal
from promptsearch.config.models import ModelConfig
from promptsearch.errors import InputError
from promptsearch.init import discovery

MOST_LISTED = 8


@dataclass(frozen=True)
class Answers:
    prompt: str | None = None
    evalset: str | None = None
    model: str | None = None
    proposer: str | None = None
    provider: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None

    def paths(self, folder: Path, root: Path) -> tuple[str, str | dict[str, str]]:
        """The prompt and the evalset, from the config's `folder`."""
        prompt = _path("prompt", self.prompt, discovery.likely_prompts(folder), folder, root)
        tables = [] if self.evalset else discovery.likely_evalsets(folder)
        return prompt, discovery.by_split(tables) or _path("evalset", self.evalset, tables, folder, root)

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
        return self._settings(task) | {"temperature": 0}, self._settings(proposer) if proposer else None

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
        try:
            ModelConfig.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            option = "-".join(map(str, fault["loc"])).replace("_", "-") or "provider"
            raise InputError(f"--{option}: {fault['msg']}. See `promptsearch init --help`.") from None
        return {key: value for key, value in given.items() if value}


def _path(kind: str, given: str | None, likely: Sequence[str], folder: Path, root: Path) -> str:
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
