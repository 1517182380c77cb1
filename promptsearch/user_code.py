"""Loads a function or class that the config names as `file.py:name`. The verifier never does."""

import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from promptsearch.config.project import Project
from promptsearch.digests import digest_text
from promptsearch.errors import InputError, suggest


def load(project: Project, reference: str) -> Any:
    """Imports the file of a `file.py:name` reference, once, and returns what it names."""
    file, _, name = reference.removeprefix("file://").rpartition(":")
    path = project.on_disk(file)
    if not path.is_file():
        raise InputError(f"{project.config_path}: `{reference}`: there is no file {project.path(file)}.")
    module = _module(path, project.on_disk("."))
    if not callable(found := getattr(module, name, None)):
        defined = [each for each, value in vars(module).items() if callable(value)]
        raise InputError(f"{project.path(file)} has no function or class `{name}`. {suggest(name, defined)}")
    return found


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


@cache
def _module(path: Path, folder: Path) -> ModuleType:
    # As `python file.py` from the config's folder would, let the file import its neighbours.
    sys.path[:0] = [each for each in (str(path.parent), str(folder)) if each not in sys.path]
    name = f"promptsearch_user_{digest_text(str(path))[:12]}"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # A __pycache__ folder would show in the user's `git status`.
    sys.dont_write_bytecode = True
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{path} cannot be imported. Run it with Python to see why.", describe(error)
        ) from None
    return module
