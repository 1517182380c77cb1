"""Writes a run's winner into the working tree, for teams that review elsewhere."""

from pathlib import Path, PurePosixPath

from promptsearch.config.project import open_project
from promptsearch.errors import InputError
from promptsearch.files import project_of, read_text
from promptsearch.git import Repo
from promptsearch.prompt.prompt import Prompt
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

    places, root, winner = target.places, project_of(config)[0].root, result.winner(target)
    number = places.last_number(target.project.tree) + 1
    paths, files = places.candidate_files(number), result.candidate(target, number)
    if not view.is_proposal:
        files = places.written(target.project.tree, target.live, winner, paths)
    _refuse_to_lose_work(root, [path for path in files if (root / path).exists()])

    for path, content in files.items():
        (root / path).write_bytes(content)

    lines = [f"Wrote {path}" for path in files]
    if paths.annotation in files:
        lines.append(f"Explain each change in {paths.annotation}.")
    if places.waits_for_promote:
        revision = (
            PurePosixPath(paths.texts[winner.names[0]]).name if len(winner.texts) == 1 else f"v{number}"
        )
        lines.append(f"To make it live: promptsearch promote {target.name} {revision}")
    return "\n".join(lines)


def _holder_of(target: Target, result: RunResult) -> str | None:
    """The files in which the winner already stands, if all its texts do."""
    holders = [_text_holder(target, name, text) for name, text in result.winner(target).texts]
    return " with ".join(dict.fromkeys(map(str, holders))) if all(holders) else None


def _text_holder(target: Target, name: str, winner: Prompt) -> str | None:
    location, tree = target.places.by_name[name], target.project.tree
    if winner.text == target.live.text(name).text:
        return location.path
    revisions = tree.files(location.folder) if location.folder else []
    alike = (path for path in revisions if path.endswith(winner.suffix))
    return next((path for path in alike if read_text(tree, path) == winner.text), None)


def _refuse_to_lose_work(root: Path, replaced: list[str]) -> None:
    unsaved = Repo.containing(root).uncommitted(replaced) if replaced else []
    if unsaved:
        raise InputError(f"This would overwrite uncommitted work in {', '.join(unsaved)}. Commit it first.")
