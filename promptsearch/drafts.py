"""Reads a draft: the file that `run --candidate`, `compare --prompt` or `eval --prompt` puts in a text's place."""

import os
from pathlib import Path
from typing import NamedTuple

from promptsearch.errors import InputError, suggest
from promptsearch.prompt.header import changed_settings, is_model, names_model
from promptsearch.prompt.prompt import Prompt
from promptsearch.target import Target


class Draft(NamedTuple):
    name: str
    """Of the text that it replaces."""
    file: Path
    """As it was given."""
    path: str
    """In the project's tree."""
    text: Prompt


def read_draft(target: Target, given: str, option: str) -> Draft:
    """Reads the `FILE` or `NAME=FILE` that was given to `option`."""
    name, file = _name_and_file(target, given, option)
    project, live = target.project, target.live.text(name)
    relative = os.path.relpath(file.absolute().parent.resolve() / file.name, project.on_disk("."))
    path = project.path(Path(relative).as_posix())
    text = target.places.by_name[name].read(project.tree, path, draft_of=live)
    if not target.settings.application:
        _check_model(text, live, target)
    return Draft(name, file, path, text)


def _name_and_file(target: Target, given: str, option: str) -> tuple[str, Path]:
    names = target.live.names
    name, is_named, file = given.partition("=")
    if not is_named or Path(given).is_file():
        name, file = names[0], given
        if len(target.settings.named_prompts) > 1:
            raise InputError(
                f"{option} {given}: say which text it replaces. Give NAME=FILE, as in {names[0]}={given}."
            )
    if name not in names:
        raise InputError(f"{option} {given}: `{target.name}` has no text `{name}`. {suggest(name, names)}")
    if not Path(file).is_file():
        raise InputError(f"{file}: no such file, so {option} has no file to read. Check the path.")
    return name, Path(file)


def _check_model(text: Prompt, live: Prompt, target: Target) -> None:
    """The config alone chooses the model, so a draft that names another would be scored on one that it does not."""
    model = target.migrate_to or target.models.task
    for key, value in changed_settings(text, live).items():
        if model and value and names_model(key) and not is_model(value, model.model):
            raise InputError(
                f"{text.path}: it changes `{key}`, but {target.project.config_path} chooses the model. Restore it. "
                "Try another model with `promptsearch compare --model`, and move to it with `models.migrate_to`."
            )
