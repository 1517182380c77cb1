"""Loads a function or class that the config names as `file.py:name`. The verifier never does."""

from __future__ import annotations

import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from promptsearch.digests import digest_text
from promptsearch.errors import InputError, suggest

if TYPE_CHECKING:  # An eval's process imports this module, and starts sooner without the config's.
    from promptsearch.config.project import Project


class Crashed(Exception):
    """A user's function failed in another process. The text says how."""


def load(project: Project, reference: str) -> Any:
    """Imports the file of a `file.py:name` reference, once, and returns what it names."""
    path, name = find(project, reference)
    return from_file(path, project.on_disk("."), name)


def find(project: Project, reference: str) -> tuple[Path, str]:
    """The file and the name of a `file.py:name` reference."""
    file, _, name = reference.removeprefix("file://").rpartition(":")
    path = project.on_disk(file)
    if not path.is_file():
        raise InputError(f"{project.config_path}: `{reference}`: there is no file {project.path(file)}.")
    return path, name


def from_file(path: Path, folder: Path, name: str) -> Any:
    """Imports a file, once, and returns its function or class `name`. `folder` is the config's."""
    module = _module(path, folder)
    if not callable(found := getattr(module, name, None)):
        defined = [each for each, value in vars(module).items() if callable(value)]
        shown = os.path.relpath(path, folder)
        raise InputError(f"{shown} has no function or class `{name}`. {suggest(name, defined)}")
    return found


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, Crashed) else f"{type(error).__name__}: {error}"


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


def takes_trace(function: Callable[..., Any]) -> bool:
    """Whether an eval has a parameter `trace` after the output and the row."""
    return "trace" in list(inspect.signature(function).parameters)[2:]
