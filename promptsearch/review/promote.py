"""Moves a target's deploy pointers, forwards or back."""

from pathlib import Path

from promptsearch import terminal
from promptsearch.config.project import open_project
from promptsearch.errors import CheckFailed, InputError
from promptsearch.files import Tree, project_of, read_text, write_text
from promptsearch.git import Repo
from promptsearch.places import Places, locate_texts
from promptsearch.prompt.location import Location
from promptsearch.review.annotation import unexplained
from promptsearch.review.revisions import (
    manifest_numbered,
    measured_with,
    number_of_candidate,
    revisions_named,
)
from promptsearch.review.staleness import require_fresh
from promptsearch.review.winner import edited_texts
from promptsearch.target import load_target
from promptsearch.variant import Variant


def promote(config: Path, name: str, revision: str) -> str:
    """Makes `revision` the live one, and says what was done."""
    project = open_project(config)
    project.target_names(name)
    tree, places = project.tree, locate_texts(project, project.config.targets[name])
    if not places.in_folders:
        kept = (
            "its prompt in one file, which has"
            if len(places.by_name) == 1
            else "its texts in files that have"
        )
        raise InputError(
            f"`{name}` keeps {kept} no pointer: merging deploys it, and `git revert` rolls it back."
        )
    asked = revisions_named(tree, places, revision)
    chosen = measured_with(tree, places, asked)
    moves = [
        (old, chosen.by_name[text]) for text, old in places.by_name.items() if old != chosen.by_name[text]
    ]
    label = chosen.revision
    if not moves:
        return f"{label} is already live."

    variant, number = chosen.read(tree), number_of_candidate(tree, places, asked)
    manifest = manifest_numbered(tree, places, number)
    # One from before the target gained or lost a text is stale, and so can only be gone back to.
    names = set(variant.names) if len(variant.texts) > 1 else set()
    if manifest and manifest.texts.keys() == names and manifest.prompt_digest != variant.digest:
        paths = " or ".join(variant.text(text).path for text in edited_texts(variant, manifest))
        raise CheckFailed(
            f"{paths} is not the prompt that {manifest.run_id} measured. "
            "Undo the edit, or save it as a new revision."
        )
    # A way back must never be blocked, least of all by the change that made it necessary.
    back = _is_live_baseline(tree, places, variant) or all(
        _was_live_earlier(config, old, new.revision) for old, new in moves
    )
    if back:
        terminal.note("A rollback is not checked for staleness.")
    elif manifest is None:
        terminal.note(f"warning: {label} has no manifest, so nothing shows that it is better.")
    else:
        target = load_target(project, name)
        require_fresh(manifest, target, "the working tree")
        _warn_if_unexplained(tree, places.candidate_files(number or 0).annotation, target.live, variant)

    pointers = {str(new.pointer): new.revision for _, new in moves}
    for pointer, file in pointers.items():
        write_text(project_of(config)[0].root / pointer, f"{file}\n")
    return (
        f"{'Rolled back' if back else 'Promoted'} `{name}` from {places.revision} to {label}. "
        f"Commit {' and '.join(pointers)} to deploy it."
    )


def _is_live_baseline(tree: Tree, places: Places, variant: Variant) -> bool:
    paths = {name: location.path for name, location in places.in_folders.items()}
    live = manifest_numbered(tree, places, number_of_candidate(tree, places, paths))
    return live is not None and live.inputs.prompt == variant.digest


def _was_live_earlier(config: Path, location: Location, revision: str) -> bool:
    """Whether the pointer named `revision` before it first named the live one."""
    if not (project_of(config)[0].root / ".git").exists():
        return False
    repo = Repo.containing(config)
    versions = repo.versions("HEAD", str(location.pointer)) if repo.resolve("HEAD") else []
    blobs = dict.fromkeys(version.blob for version in versions if version.blob)
    names = [*(repo.blob(blob).decode("utf-8-sig", "replace").strip() for blob in blobs), location.revision]
    return revision in names[: names.index(location.revision)]


def _warn_if_unexplained(tree: Tree, annotation: str, live: Variant, variant: Variant) -> None:
    if missing := unexplained(read_text(tree, annotation) if tree.size(annotation) else "", live, variant):
        terminal.note(f"warning: {annotation} gives no reason for: {'; '.join(missing)}.")
