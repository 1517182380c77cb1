"""The jobs of a search on several machines: one for each target and seed, all under one run id."""

from dataclasses import dataclass
from pathlib import Path

from promptsearch import terminal
from promptsearch.config.project import open_project
from promptsearch.errors import InputError, PromptsearchError
from promptsearch.git import Repo
from promptsearch.ledger.log import Log
from promptsearch.ledger.sightings import Sightings
from promptsearch.proof.git_keeper import GitKeeper
from promptsearch.proof.keeper import is_rerun_of
from promptsearch.records.run_id import next_run_id
from promptsearch.stats.power import what_it_can_show
from promptsearch.target import Target, load_target
from promptsearch.target_checks import check_model_is_called, check_sizes, check_target

MOST_JOBS = 256
"""GitHub's limit on one matrix."""


@dataclass(frozen=True)
class Matrix:
    run_id: str
    commit: str
    targets: tuple[str, ...]
    seeds: tuple[int, ...]
    refused: tuple[str, ...]


def make_matrix(config: Path, only: str | None, seeds: tuple[int, ...] | None) -> Matrix:
    project = open_project(config)
    seeds = seeds or project.config.search.seeds
    settings = project.config.targets
    names = [
        name for name in project.target_names(only) if settings[name].enabled and settings[name].optimize
    ]
    if only and not names:
        raise InputError(f"{project.config_path}: `{only}` has `enabled` or `optimize` off. Turn it on.")
    if len(names) * len(seeds) > MOST_JOBS:
        raise InputError(f"That is over {MOST_JOBS} jobs. Use fewer seeds, or one --target at a time.")

    log = Log()
    refusals: dict[str, PromptsearchError] = {}
    accepted = []
    for name in names:
        try:
            log = _check(target := load_target(project, name), config)
            accepted.append(target)
        except PromptsearchError as error:
            terminal.note(f"error: {name}: {error}")
            refusals[name] = error
    if refusals and len(refusals) == len(names):
        nothing = PromptsearchError("No target can be searched.")
        nothing.exit_code = max(error.exit_code for error in refusals.values())
        raise nothing
    run_id = next_run_id({scoring.opening.run_id for scoring in log.scorings})
    for target in accepted:  # The seeds' jobs cannot push, and the last job may never run.
        sightings = Sightings(target)
        sightings.note(run_id, target.evalset.seen)
        sightings.share()
    return Matrix(
        run_id=run_id,
        commit=Repo.containing(config).head(),
        targets=tuple(name for name in names if name not in refusals),
        seeds=seeds,
        refused=tuple(refusals),
    )


def _check(target: Target, config: Path) -> Log:
    """Refuses now what the ledger would refuse afterwards, since the seeds' jobs never see it."""
    check_target(target)
    check_model_is_called(target)
    check_sizes(target, dict(target.settings.min_cases))
    log = GitKeeper(target, config).check(None)
    for scoring in log.scorings:
        if scoring.opening.target == target.name and is_rerun_of(scoring):
            raise InputError(
                f"This workflow run has already opened the holdout, as {scoring.opening.run_id}. "
                "To search again, start a new run."
            )
    terminal.note(f"{target.name}: {what_it_can_show(log.unseen_by(target), target.rule)}")
    return log
