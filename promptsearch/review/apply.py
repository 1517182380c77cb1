"""Writes a run's winner into the working tree, for teams that review elsewhere."""

from pathlib import Path, PurePosixPath

from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.files import project_of, read_text
from promptsearch.git import Repo
from promptsearch.review.staleness import require_fresh
from promptsearch.review.winner import RunResult
from promptsearch.target import Target, load_target
from promptsearch.verdict import describe


def apply(config: Path, manifest: Path, *, unproven: bool) -> str:
    """Writes the winner and says what was done. `unproven` also writes one that was not proposed, alone."""
    result = RunResult.read(manifest)
    run, view = result.manifest, describe(result.manifest)
    if not view.is_proposal:
        nothing = f"{run.target}: nothing to apply"
        if run.prompt_digest in (None, run.inputs.prompt) and not run.rule.tolerance:
            return f"{nothing}: the run found no better prompt."
        if run.prompt_digest == run.inputs.prompt:
            return f"{nothing}: {view.reason}."
        if not unproven:
            return f"{nothing}: {view.reason}. --unproven writes the prompt all the same."

    target = load_target(open_project(config), run.target)
    if not (run.migration and target.migrate_to) and (existing := _holder_of(target, result)):
        return f"{run.target}: {existing} already holds this prompt."
    require_fresh(run, target, "the working tree")

    location, root = target.location, project_of(config)[0].root
    number = location.last_number(target.project.tree) + 1
    paths, files = location.candidate_files(number), result.candidate(target, number)
    if not view.is_proposal:
        files = {paths.prompt: files[paths.prompt]}
    _refuse_to_lose_work(root, [path for path in files if (root / path).exists()])

    for path, content in files.items():
        (root / path).write_bytes(content)

    lines = [f"Wrote {path}" for path in files]
    if paths.annotation in files:
        lines.append(f"Explain each change in {paths.annotation}.")
    if location.folder:
        revision = PurePosixPath(paths.prompt).name
        lines.append(f"To make it live: promptsearch promote {target.name} {revision}")
    return "\n".join(lines)


def _holder_of(target: Target, result: RunResult) -> str | None:
    """The file in which the winner already stands."""
    location, tree, winner = target.location, target.project.tree, result.winner(target)
    if winner.text == target.prompt.text:
        return location.path
    revisions = tree.files(location.folder) if location.folder else []
    alike = (path for path in revisions if path.endswith(winner.suffix))
    return next((path for path in alike if read_text(tree, path) == winner.text), None)


def _refuse_to_lose_work(root: Path, replaced: list[str]) -> None:
    unsaved = Repo.containing(root).uncommitted(replaced) if replaced else []
    if unsaved:
        raise InputError(f"This would overwrite uncommitted work in {', '.join(unsaved)}. Commit it first.")
