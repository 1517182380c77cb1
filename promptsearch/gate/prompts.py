"""Which prompts the gate scores."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from promptsearch.config.project import Project, read_project
from promptsearch.errors import InputError
from promptsearch.evalset.case import Split
from promptsearch.files import Tree, project_of, read_text
from promptsearch.git import Repo
from promptsearch.prompt.location import ANNOTATION_ENDING, MANIFEST_ENDING
from promptsearch.prompt.prompt import Prompt
from promptsearch.target import Target, load_target


@dataclass(frozen=True)
class EvalOptions:
    """What `promptsearch eval` was asked to do."""

    config: Path
    target: str | None = None
    prompt: Path | None = None
    split: Split = "validation"
    base: str | None = None


def targets_to_score(project: Project, options: EvalOptions) -> list[str]:
    names = project.target_names(options.target)
    if options.prompt is None or len(names) == 1:
        return names
    enabled = [name for name in names if project.config.targets[name].enabled]
    if len(enabled) != 1:
        raise InputError(f"--prompt is for one target. Name one of {', '.join(names)} with --target.")
    return enabled


def prompts_to_score(target: Target, options: EvalOptions) -> list[Prompt]:
    if options.prompt:
        return [_given(target, options.prompt, options)]
    if options.base is None:
        return [target.prompt]
    base = Repo.containing(options.config).tree(options.base)
    live = [] if _is_as_in(base, target) else [target.prompt]
    revisions = (target.location.read(target.project.tree, path) for path in _new_revisions(base, target))
    return list(dict.fromkeys([*live, *revisions]))


def _given(target: Target, file: Path, options: EvalOptions) -> Prompt:
    root = project_of(options.config)[0].root
    path = Path(os.path.relpath(file.absolute().parent.resolve() / file.name, root)).as_posix()
    prompt = target.location.read(target.project.tree, path)
    if options.split != "holdout":
        return prompt
    if path.startswith("../") or Repo.containing(options.config).uncommitted([path]):
        raise InputError(f"Not committed: {file}. A holdout score must trace to a commit. Commit it first.")
    return prompt


def _is_as_in(base: Tree, target: Target) -> bool:
    """Whether the base has this target with the same prompt, model, cases, evals and threshold."""
    try:
        before = load_target(read_project(base, target.project.config_path), target.name)
        moved = before.fingerprint().moved(target.fingerprint())
    except InputError:
        return False
    return (
        not moved
        and before.prompt == target.prompt
        and before.settings.threshold == target.settings.threshold
    )


def _new_revisions(base: Tree, target: Target) -> list[str]:
    """Those that the base lacks or has otherwise. A folder that is new as a whole brings history, not changes."""
    folder, tree = target.location.folder, target.project.tree
    if folder is None or not base.files(folder):
        return []
    return [
        path
        for path in tree.files(folder)
        if _is_revision(PurePosixPath(path), PurePosixPath(target.location.path))
        and (base.size(path) is None or read_text(base, path) != read_text(tree, path))
    ]


def _is_revision(file: PurePosixPath, live: PurePosixPath) -> bool:
    if file.parent != live.parent or file.name.endswith((MANIFEST_ENDING, ANNOTATION_ENDING)):
        return False
    if file.suffix == live.suffix:
        return not re.match(r"\.|current$|readme|changelog", file.name, re.IGNORECASE)
    return bool(re.fullmatch(r"v\d[\w-]*\.(txt|md|json|ya?ml|j2|jinja2?)", file.name))
