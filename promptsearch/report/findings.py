"""What the terminal, the summary and the page all say of a stored run."""

import shlex

from promptsearch.runs.folder import SHEET
from promptsearch.runs.stored import StoredRun
from promptsearch.terminal import points
from promptsearch.verdict import VerdictView, describe, describe_unfinished
from promptsearch.verdict.advice import RunFacts
from promptsearch.verdict.phrases import count, trial_name


def view_of(run: StoredRun) -> VerdictView:
    """The run's verdict in words, with advice that draws on its folder."""
    if run.manifest is None:
        return describe_unfinished(run.status)
    config = ["--config", run.status.config] if run.status.config else []
    command = ["promptsearch", "open-pr", *config, "--manifest", str(run.path / "manifest.json")]
    facts = RunFacts(
        open_pr_command=shlex.join(command),
        label_command=shlex.join(["promptsearch", "label", *config]),
        sheet=str(run.path / SHEET) if (run.path / SHEET).is_file() else None,
        seeds=len(run.seeds),
        seeds_out_of_budget=sum(seed.ran_out_of_budget for seed in run.seeds),
        trials=len(run.variations),
        rejections=run.rejections,
    )
    return describe(run.manifest, facts)


def best_variation(run: StoredRun) -> str | None:
    """Names the trial that did best, and how it compares with the start."""
    if (best := run.best_variation) is None:
        return None
    cases = count(best.cases, f"{best.split} case")
    caveat = ", which are not a random sample" if best.split == "tuning" else ""
    return f"{trial_name(best.trial)}: {points(best.gain)} points against {start_of(run)} on {cases}{caveat}"


def start_of(run: StoredRun) -> str:
    """Names trial 0. In a migration the baseline is the old model, on which no trial runs."""
    return "the live prompt on the new model" if run.is_migration else "the baseline"
