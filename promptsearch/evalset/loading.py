"""Reads a target's evalset and splits it."""

from __future__ import annotations

from promptsearch.config.project import Project
from promptsearch.config.target import TargetConfig
from promptsearch.evalset.columns import build_cases
from promptsearch.evalset.readers import read_rows
from promptsearch.evalset.splits import Evalset, split_cases
from promptsearch.prompt.prompt import Prompt


def evalset_paths(project: Project, settings: TargetConfig) -> list[str]:
    return [project.path(settings.evalset)]


def load_evalset(project: Project, settings: TargetConfig, prompt: Prompt) -> Evalset:
    (path,) = evalset_paths(project, settings)
    cases = build_cases(list(read_rows(project.tree, path)), settings.columns, prompt.variables, path)
    return split_cases(cases, settings.splits)
