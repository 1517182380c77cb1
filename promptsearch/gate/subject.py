"""What the gate scores, and what it holds that against."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from promptsearch.compare import one_target
from promptsearch.compare.base import Base, read_base
from promptsearch.compare.sides import Side, with_draft, with_text
from promptsearch.config.project import Project
from promptsearch.drafts import read_draft
from promptsearch.errors import InputError
from promptsearch.evalset.case import Split
from promptsearch.files import Tree, read_text
from promptsearch.git import Repo
from promptsearch.prompt.location import ANNOTATION_ENDING, MANIFEST_ENDING, Location, revision_number
from promptsearch.target import Target, load_target


@dataclass(frozen=True)
class EvalOptions:
    """What `promptsearch eval` was asked to do."""

    config: Path
    target: str | None = None
    prompt: str | None = None
    split: Split = "validation"
    base: str | None = None


@dataclass(frozen=True)
class GatedTarget:
    today: Target
    sides: Sequence[Side]
    base: Base | None = None
    why_no_base: str = ""
    """Why the commit that was named has nothing to compare with."""


def targets_to_score(project: Project, options: EvalOptions) -> list[str]:
    if options.prompt is None:
        return project.target_names(options.target)
    return [one_target(project, options.target, "--prompt")]


def subject_of(today: Target, options: EvalOptions) -> GatedTarget:
    """With a base, the sides are what differs from it: the live variant, and each new revision."""
    if options.prompt:
        return GatedTarget(today, [_given(today, options.prompt, options)])
    live = Side("live", today)
    if options.base is None:
        return GatedTarget(today, [live])

    repo = Repo.containing(options.config)
    revisions = {side.variant: side for side in _new_revisions(repo.tree(options.base), today)}
    others = [side for variant, side in revisions.items() if variant != today.live]
    try:
        base = read_base(today, repo, options.base)
        is_changed = base.changes_in(today) or _is_held_otherwise(base.target, today)
    except InputError as error:
        return GatedTarget(today, [live, *others], why_no_base=str(error))
    return GatedTarget(today, [Side("this change", today), *others] if is_changed else others, base)


def _given(today: Target, given: str, options: EvalOptions) -> Side:
    draft = read_draft(today, given, "--prompt")
    if options.split == "holdout" and (
        draft.path.startswith("../") or Repo.containing(options.config).uncommitted([draft.path])
    ):
        raise InputError(
            f"Not committed: {draft.file}. A holdout score must trace to a commit. Commit it first."
        )
    return with_draft(today, draft)


def _is_held_otherwise(before: Target, today: Target) -> bool:
    """Whether the cases, the evals or the threshold changed, so that the same variant may no longer pass."""
    try:
        moved = load_target(before.project, before.name).fingerprint().moved(today.fingerprint())
    except InputError:
        return True
    return bool(moved) or before.settings.threshold != today.settings.threshold


def _new_revisions(base: Tree, today: Target) -> list[Side]:
    """A side for each. Revisions of several texts that share a number belong together, and are one side."""
    sides: dict[object, Side] = {}
    for name, location in today.places.in_folders.items():
        for path in _new_files(base, today.project.tree, location):
            key = revision_number(path) if len(today.places.in_folders) > 1 else None
            target = sides[key].target if key in sides else today
            sides[key or path] = with_text(target, name, location.read(today.project.tree, path))
    return list(sides.values())


def _new_files(base: Tree, tree: Tree, location: Location) -> list[str]:
    """Those that the base lacks or has otherwise. A folder that is new as a whole brings history, not changes."""
    if location.folder is None or not base.files(location.folder):
        return []
    return [
        path
        for path in tree.files(location.folder)
        if _is_revision(PurePosixPath(path), PurePosixPath(location.path))
        and (base.size(path) is None or read_text(base, path) != read_text(tree, path))
    ]


def _is_revision(file: PurePosixPath, live: PurePosixPath) -> bool:
    if file.parent != live.parent or file.name.endswith((MANIFEST_ENDING, ANNOTATION_ENDING)):
        return False
    if file.suffix == live.suffix:
        return not re.match(r"\.|current$|readme|changelog", file.name, re.IGNORECASE)
    return bool(re.fullmatch(r"v\d[\w-]*\.(txt|md|json|ya?ml|j2|jinja2?)", file.name))
