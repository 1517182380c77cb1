"""Moves a target's deploy pointer, forwards or back. Nothing else writes it."""

import re
from pathlib import Path, PurePosixPath

from promptsearch import terminal
from promptsearch.config.project import Project, open_project
from promptsearch.errors import CheckFailed, InputError, suggest
from promptsearch.files import Tree, project_of, read_text, write_text
from promptsearch.git import Repo
from promptsearch.prompt.location import (
    ANNOTATION_ENDING,
    MANIFEST_ENDING,
    POINTER,
    Location,
    locate,
    revision_number,
)
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.manifest import Manifest
from promptsearch.review.annotation import unexplained
from promptsearch.review.staleness import require_fresh
from promptsearch.target import load_target


def promote(config: Path, name: str, revision: str) -> str:
    """Makes `revision` the live one, and says what was done."""
    project = open_project(config)
    project.target_names(name)
    settings = project.config.targets[name]
    location = locate(project.tree, project.path(settings.prompt), settings.template)
    if not (location.folder and location.pointer):
        raise InputError(
            f"`{name}` keeps its prompt in one file, which has no pointer: merging deploys it, "
            "and `git revert` rolls it back."
        )
    chosen = _revision(project.tree, location.folder, revision)
    if chosen == location.revision:
        return f"{chosen} is already live."

    path = f"{location.folder}/{chosen}"
    prompt, manifest = location.read(project.tree, path), _manifest(project.tree, location, path)
    if manifest and manifest.prompt_digest != prompt.digest:
        raise CheckFailed(
            f"{path} is not the prompt that {manifest.run_id} measured. "
            "Undo the edit, or save it as a new revision."
        )
    # A way back must never be blocked, least of all by the change that made it necessary.
    back = _is_live_baseline(project, location, prompt) or _was_live_earlier(config, location, chosen)
    if back:
        terminal.note("A rollback is not checked for staleness.")
    elif manifest is None:
        terminal.note(f"warning: {chosen} has no manifest, so nothing shows that it is better.")
    else:
        target = load_target(project, name)
        require_fresh(manifest, target, "the working tree")
        _warn_if_unexplained(project.tree, location, path, target.prompt, prompt)

    write_text(project_of(config)[0].root / location.pointer, f"{chosen}\n")
    return (
        f"{'Rolled back' if back else 'Promoted'} `{name}` from {location.revision} to {chosen}. "
        f"Commit {location.pointer} to deploy it."
    )


def _revision(tree: Tree, folder: str, asked: str) -> str:
    """Finds the file that `v14-optimised.txt`, its path, `v14-optimised`, `v14` or `14` stands for."""
    names = [path.removeprefix(f"{folder}/") for path in tree.files(folder)]
    records = (MANIFEST_ENDING, ANNOTATION_ENDING)
    names = [name for name in names if name != POINTER and not name.endswith(records)]
    wanted = asked if asked in names else PurePosixPath(asked.replace("\\", "/")).name
    short = re.compile(rf"v?{re.escape(wanted)}([-_][^/]*|\.[a-z]\w*)?", re.IGNORECASE)
    found = [wanted] if wanted in names else list(filter(short.fullmatch, names))
    if len(found) > 1:
        raise InputError(f"`{asked}` could be {' or '.join(found)}. Give the file's whole name.")
    if not found:
        raise InputError(
            f"{folder} has no revision `{asked}`; was it merged and pulled? {suggest(wanted, names)}"
        )
    return found[0]


def _manifest(tree: Tree, location: Location, path: str) -> Manifest | None:
    """Reads the manifest of the revision at `path`, if a search made it."""
    files = location.candidate_files(revision_number(path) or 0)
    if PurePosixPath(files.prompt).stem != PurePosixPath(path).stem or tree.size(files.manifest) is None:
        return None
    return Manifest.parse(read_text(tree, files.manifest), files.manifest)


def _is_live_baseline(project: Project, location: Location, prompt: Prompt) -> bool:
    live = _manifest(project.tree, location, location.path)
    return live is not None and live.inputs.prompt == prompt.digest


def _was_live_earlier(config: Path, location: Location, revision: str) -> bool:
    """Whether the pointer named `revision` before it first named the live one."""
    if not (project_of(config)[0].root / ".git").exists():
        return False
    repo = Repo.containing(config)
    versions = repo.versions("HEAD", str(location.pointer)) if repo.resolve("HEAD") else []
    blobs = dict.fromkeys(version.blob for version in versions if version.blob)
    names = [*(repo.blob(blob).decode("utf-8-sig", "replace").strip() for blob in blobs), location.revision]
    return revision in names[: names.index(location.revision)]


def _warn_if_unexplained(tree: Tree, location: Location, path: str, live: Prompt, prompt: Prompt) -> None:
    annotation = location.candidate_files(revision_number(path) or 0).annotation
    if missing := unexplained(read_text(tree, annotation) if tree.size(annotation) else "", live, prompt):
        terminal.note(f"warning: {annotation} gives no reason for: {'; '.join(missing)}.")
