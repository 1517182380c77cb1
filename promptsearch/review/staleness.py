"""Tells whether anything that a result depends on has changed since the run."""

import shlex

from promptsearch.errors import CheckFailed
from promptsearch.evalset.reading import files_read
from promptsearch.git import Repo
from promptsearch.records.manifest import Manifest
from promptsearch.target import Target


def require_fresh(manifest: Manifest, target: Target, place: str) -> None:
    """Refuses a stale result. `place` says where `target` was loaded from."""
    if moved := target.moved_since(manifest.inputs, manifest.inputs_version):
        raise CheckFailed(
            f"{manifest.run_id} is stale: it was not measured with {', '.join(moved)} as in {place}. "
            "If that commit is not there yet, push or merge it. Otherwise run the search again, or "
            "`promptsearch refresh` a candidate that awaits review."
        )


def cure(manifest: Manifest, target: Target) -> str:
    """Says what to do about a stale candidate that is on its branch."""
    if manifest.inputs.prompt != target.live.digest:
        return "The live prompt itself has changed, so run the search again."
    config = [] if target.project.config_path == "search.yaml" else ["--config", target.project.config_path]
    return f"To recheck it, run `{shlex.join(['promptsearch', 'refresh', manifest.first_run_id, *config])}`."


def moved_paths(repo: Repo, base: str, manifest: Manifest, target: Target) -> list[str]:
    """Lists the paths behind the digests that differ. Empty when the candidate is not stale."""
    then, now = manifest.inputs, target.comparable_with(manifest.inputs, manifest.inputs_version)
    before, after = then.eval_code | then.pipeline, now.eval_code | now.pipeline
    inputs = [path for path in sorted(before | after) if before.get(path) != after.get(path)]
    if then.prompt != now.prompt:
        measured_texts = {name: each.baseline for name, each in manifest.texts.items()}
        for name, location in target.places.by_name.items():
            if target.live.text(name).digest != measured_texts.get(name):
                inputs += filter(None, (location.path, location.pointer))
    if then.evalset != now.evalset:
        inputs += files_read(target.evalset)
    if then.config != now.config:
        inputs.append(target.project.config_path)
    # A folder is narrowed to its changed files, when the measured commit is still to be had.
    measured = repo.resolve(manifest.pipeline_sha) if manifest.pipeline_sha else None
    changed = repo.changed_paths(measured, base) if measured else []
    below = ([file for file in changed if f"{file}/".startswith(f"{path}/")] or [path] for path in inputs)
    return sorted({file for files in below for file in files})
