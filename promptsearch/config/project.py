"""Reads `search.yaml` from a folder or a commit."""

import posixpath
from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from promptsearch import yaml_document
from promptsearch.config.root import Config
from promptsearch.config.section import BadKey
from promptsearch.errors import InputError, suggest
from promptsearch.files import Folder, Tree, project_of, read_text


@dataclass(frozen=True)
class Project:
    """A config, and the tree that its paths point into."""

    tree: Tree
    config_path: str
    config: Config

    def path(self, relative: str) -> str:
        """A path written in the config, from the tree's root."""
        folder = posixpath.dirname(self.config_path)
        return posixpath.normpath(posixpath.join(folder, relative.replace("\\", "/")))

    def on_disk(self, relative: str) -> Path:
        """The file that a path in the config names, for running a user's code. A commit has none."""
        if not isinstance(self.tree, Folder):
            raise TypeError("this project was not opened from a folder")
        return self.tree.root / self.path(relative)

    def target_names(self, only: str | None = None) -> list[str]:
        """Every target's name, or just `only` after checking that it exists."""
        names = list(self.config.targets)
        if only is not None and only not in names:
            raise InputError(f"{self.config_path} has no target `{only}`. {suggest(only, names)}")
        return names if only is None else [only]


def open_project(config: Path) -> Project:
    """The project as it stands on disk."""
    if not config.is_file():
        above = next((each / config for each in Path.cwd().parents if (each / config).is_file()), None)
        cure = f"There is one in {above.parent}: run from there" if above else "Run `promptsearch init`"
        raise InputError(f"{config}: no such file. {cure}, or name your config with --config.")
    return read_project(*project_of(config))


def read_project(tree: Tree, config_path: str) -> Project:
    """Reads and checks a config. The error lists every fault with its line."""
    node = yaml_document.compose(read_text(tree, config_path), config_path)
    if not isinstance(node, yaml.MappingNode):
        raise InputError(
            f"{config_path}:1: expected the keys `models` and `targets`. See `promptsearch init`."
        )
    try:
        return Project(tree, config_path, Config.model_validate(yaml_document.construct(node, config_path)))
    except ValidationError as error:
        faults = error.errors()
        # A list whose item is faulty is also reported as too short.
        faults = [fault for fault in faults if fault["type"] != "too_short"] or faults
        raise InputError("\n".join(_describe(fault, node, config_path) for fault in faults)) from None


def _describe(fault: ErrorDetails, node: yaml.Node, path: str) -> str:
    """Words one fault. It never quotes the value, which may be a key pasted in the wrong place."""
    keys, cause = list(fault["loc"]), fault.get("ctx", {}).get("error")
    if isinstance(cause, BadKey):
        keys.append(cause.key)
    if cause:
        problem = str(cause)
    elif fault["type"] == "missing":
        problem = "this key is required. Add it."
    elif fault["type"] == "model_type":
        problem = "expected `key: value` lines here."
    else:
        problem = fault["msg"].replace("Input should", "it should", 1) + "."
    return f"{path}:{yaml_document.line_of(node, keys)}: {'.'.join(map(str, keys)) or 'config'}: {problem}"
