"""`doctor`: meets every fault that a run would, for the price of one call to each model."""

import os
from pathlib import Path

from promptsearch.config.project import Project, open_project
from promptsearch.doctor.diagnosis import Diagnosis, attempt
from promptsearch.doctor.labels import check_labels
from promptsearch.doctor.models import check_models
from promptsearch.errors import PromptsearchError
from promptsearch.evalset.reading import describe_reading
from promptsearch.forge import Forge
from promptsearch.git import Repo
from promptsearch.proof.git_keeper import GitKeeper
from promptsearch.records.record import now
from promptsearch.run.options import RunOptions
from promptsearch.run.setup import set_up
from promptsearch.runtime import scoring_models
from promptsearch.target import Target, load_target
from promptsearch.target_checks import check_target

__all__ = ["Diagnosis", "examine"]


def examine(config: Path, only: str | None) -> dict[str, list[Diagnosis]]:
    """Findings by subject: the config, then each target. One fault does not hide the next."""
    try:
        project = open_project(config)
    except PromptsearchError as error:
        return {str(config): [Diagnosis("config", "fault", str(error))]}
    names = project.target_names(only)
    shared = [
        Diagnosis("config", "ok", f"targets: {', '.join(project.config.targets)}"),
        *_repository(config),
    ]
    return {str(config): shared} | {name: _target(project, name, config) for name in names}


def _repository(config: Path) -> list[Diagnosis]:
    try:
        repo = Repo.containing(config)
        commit = repo.head()
    except PromptsearchError as error:
        return [Diagnosis("git", "fault", str(error))]
    if repo.has_origin:
        git = Diagnosis("git", "ok", f"at {commit[:12]}, with an origin")
    else:
        git = Diagnosis(
            "git", "note", "there is no `origin`, so the ledger is a local branch. Add one to share it."
        )
    if not os.environ.get("GITHUB_TOKEN", "").strip():
        cure = (
            "GITHUB_TOKEN is not set. `run` needs none; set it for `open-pr`, as `gh auth token` prints it."
        )
        return [git, Diagnosis("token", "note", cure)]

    def token() -> str:
        count = len(Forge.from_environment(repo).pulls())
        return f"it can list pull requests ({count} open); its right to write was not tried"

    return [git, attempt("token", token)]


def _target(project: Project, name: str, config: Path) -> list[Diagnosis]:
    if not project.config.targets[name].enabled:
        return [Diagnosis("target", "note", "it has `enabled: false`, so it was not checked")]
    try:
        target = load_target(project, name)
        check_target(target)
    except PromptsearchError as error:
        return [Diagnosis("data", "fault", str(error))]
    sizes = ", ".join(f"{size:,} {split}" for split, size in target.evalset.sizes().items())
    paths = ", ".join(text.path for _, text in target.live.texts)
    reading = [f"{paths}; {sizes} cases", *describe_reading(target.evalset)]
    findings = [Diagnosis("data", "ok", "\n".join(reading))]
    if target.settings.optimize:
        findings.append(attempt("search", lambda: _search(target, config)))
        findings.append(attempt("ledger", lambda: _ledger(target, config)))
    else:
        findings.append(attempt("eval", lambda: f"it uses: {', '.join(scoring_models(target))}"))
    return findings + check_labels(target, RunOptions.out) + check_models(target)


def _search(target: Target, config: Path) -> str:
    plan = set_up(target, RunOptions(config)).plan
    caps = ", ".join(f"{name} {cap:,.10g}" for name, cap in plan.budget.stated().items())
    return f"the budget ({caps}) is enough for seeds {', '.join(map(str, plan.all_seeds))}"


def _ledger(target: Target, config: Path) -> str:
    log = GitKeeper(target, config).check(None)
    used = log.used(log.unseen_by(target).aliases, now())
    allowed = target.project.config.holdout.scorings_per_quarter
    return f"it can be appended to; {used} of this quarter's {allowed} scorings are used"
