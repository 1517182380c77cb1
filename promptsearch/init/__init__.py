"""`init`: sets a repository up for promptsearch. It overwrites nothing, so it can be given again."""

import os
from pathlib import Path

from promptsearch import terminal
from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.files import write_text
from promptsearch.git import Repo
from promptsearch.init.added_target import add_target
from promptsearch.init.advice import description, next_steps, target_notices, workflow_notices
from promptsearch.init.answers import Answers
from promptsearch.init.first_config import first_config
from promptsearch.init.source import given_source, installed_source
from promptsearch.init.workflows import attribute_lines, workflow_files
from promptsearch.target import Target, load_target
from promptsearch.target_checks import check_target

__all__ = ["Answers", "add_target", "init"]


def init(config: Path, answers: Answers, from_url: str | None) -> None:
    """Writes the config and workflows that are missing, then says what to do next."""
    root = Repo.containing(config).root
    source = given_source(from_url) if from_url else installed_source(root)
    if not os.path.lexists(config):
        config.parent.mkdir(parents=True, exist_ok=True)
        _create(config, first_config(config, answers))
    elif answers != Answers():
        terminal.say(f"kept   {config}, so the options for a new one are not used")

    targets = _checked_targets(config)
    project, attributes = targets[0].project, attribute_lines(targets)
    files = {".gitattributes": "".join(f"{line}\n" for line in attributes), **workflow_files(project, source)}
    for path, text in files.items():
        _create(_from_here(root / path), text)

    terminal.say("\n" + "\n".join(map(description, targets)))
    notices = [notice for target in targets for notice in target_notices(target)]
    notices += workflow_notices(project, source)
    present = (root / ".gitattributes").read_text(encoding="utf-8", errors="replace").splitlines()
    if missing := [line for line in attributes if line not in present]:
        heading = "To keep line ends the same everywhere, add to .gitattributes:"
        notices.append("\n  ".join([heading, *missing]))
    for notice in notices:
        terminal.note(f"\nnote: {notice}")

    inputs = [path for target in targets for path in target.input_paths]
    paths = dict.fromkeys([*inputs, ".gitattributes", ".github/workflows"])
    terminal.say("\n" + next_steps(project, config, [_from_here(root / path) for path in paths]))


def _checked_targets(config: Path) -> list[Target]:
    try:
        project = open_project(config)
        targets = [load_target(project, name) for name in project.config.targets]
        for target in targets:
            check_target(target)
    except InputError as error:
        raise InputError(f"{error}\nThen run `promptsearch init` again: it keeps {config}.") from None
    return targets


def _create(file: Path, text: str) -> None:
    if not os.path.lexists(file):
        write_text(file, text)
        terminal.say(f"wrote  {file}")
    else:
        is_same = file.read_text(encoding="utf-8", errors="replace") == text
        terminal.say(f"kept   {file}" + ("" if is_same else ", which differs from what init would write"))


def _from_here(path: Path) -> Path:
    return Path(os.path.relpath(path))
