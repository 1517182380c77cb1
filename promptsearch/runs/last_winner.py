"""Finds the winner of a target's last search, if it was never merged, so that its work is not lost."""

from pathlib import Path

from promptsearch.errors import PromptsearchError
from promptsearch.git import Repo
from promptsearch.ledger.citations import citations
from promptsearch.records.run import RunEntry
from promptsearch.runs.log import BRANCH, read_runs, runs_at
from promptsearch.target import Target
from promptsearch.variant import Variant


def last_unmerged_winner(target: Target, config: Path) -> Variant | None:
    """None when the live texts have changed since, or the holdout found it worse."""
    project = target.project
    ours = (
        each for each in _runs(config) if (each.target, each.config) == (target.name, project.config_path)
    )
    last = next((each for each in reversed([*ours]) if each.winner), None)
    if last is None or last.winner is None or last.winner.baseline != target.live.digest:
        return None
    if list(last.winner.texts) != target.live.names:
        return None
    # One that was merged and is not live has been rolled back, or waits to be promoted.
    if last.verdict == "regression" or last.opening in {each.opening for each in citations(project).values()}:
        return None
    variant = target.live.with_texts(last.winner.texts)
    return variant if variant != target.live else None


def _runs(config: Path) -> list[RunEntry]:
    """A search that stops before the holdout may lack git, or access to origin."""
    try:
        repo = Repo.containing(config)
        try:
            return read_runs(repo)
        except PromptsearchError:
            return runs_at(repo, repo.resolve(f"refs/remotes/origin/{BRANCH}"))
    except PromptsearchError:
        return []
