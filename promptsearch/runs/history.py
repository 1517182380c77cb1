"""Gathers each target's past runs, what became of their proposals, and their totals."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from promptsearch.config.project import Project
from promptsearch.forge import PullRequest
from promptsearch.places import locate_texts
from promptsearch.records.entries import Scoring
from promptsearch.records.manifest import Spend
from promptsearch.records.record import rounded
from promptsearch.records.run import RunEntry
from promptsearch.review.branches import PREFIX, read_base
from promptsearch.review.life_cycle import reason_in
from promptsearch.runs.deploys import Deploys, Rollback, deploys
from promptsearch.runs.log import read_runs
from promptsearch.runs.sources import HoldoutUse, Sources
from promptsearch.stats.claims import claims


@dataclass(frozen=True)
class PastRun:
    run_id: str
    time: datetime
    verdict: str
    """Or `unfinished`, for an opening that lacks scores."""
    spend: Spend | None = None
    opening: str | None = None
    gain: float | None = None
    interval: tuple[float, float] | None = None
    added_cost_per_1k_usd: float | None = None
    aim: str | None = None
    """What it brings when that is not quality: a saving, or a new model."""
    fate: str | None = None
    """What became of a proposal, when that is known."""
    pull_request: int | None = None
    hours_to_first_review: float | None = None


@dataclass(frozen=True)
class Totals:
    verdicts: dict[str, int]
    fates: dict[str, int]
    median_hours_to_first_review: float | None
    merged_gain: float
    live_gain: float
    """Of the merged candidates that went live and were not rolled back."""
    live_added_cost_per_1k_usd: float | None
    calls: int
    usd: float
    runs_of_unknown_cost: int


@dataclass(frozen=True)
class TargetHistory:
    target: str
    runs: list[PastRun]
    totals: Totals
    rollbacks: list[Rollback]
    holdout: HoldoutUse | None


@dataclass(frozen=True)
class History:
    targets: list[TargetHistory]
    unchecked: dict[str, str]


LIVE, NOT_LIVE, ROLLED_BACK = "merged", "merged, not promoted", "merged, rolled back"


def history(config: Path, target: str | None) -> History:
    sources = Sources(config)
    names = sources.project.target_names(target)
    entries: list[RunEntry] = []
    with sources.checking("runs that never opened the holdout, and all spend"):
        entries = read_runs(sources.repo)
    scorings = [s for s in sources.log.scorings if s.opening.purpose == "search"] if sources.log else []
    entries, scorings = _without_other_configs(sources.project, entries, scorings)
    pulls = {pull.head_branch: pull for pull in sources.candidates(only_open=False) or ()}
    targets = []
    for name in names:
        deployed = _deploys(sources, name)
        runs = _runs(
            [e for e in entries if e.target == name], [s for s in scorings if s.opening.target == name]
        )
        runs = [_with_fate(run, pulls.get(PREFIX + run.run_id), deployed, sources) for run in runs]
        holdout = sources.holdout_use(name)
        targets.append(TargetHistory(name, runs, _totals(runs), deployed.rollbacks, holdout))
    return History(targets, sources.unchecked)


def _without_other_configs(
    project: Project, entries: Sequence[RunEntry], scorings: Sequence[Scoring]
) -> tuple[list[RunEntry], list[Scoring]]:
    """Leaves out the runs of the repository's other configs. One that is gone was renamed, perhaps to this."""
    named = {entry.config for entry in entries if entry.config and entry.config != project.config_path}
    others = {path for path in named if project.tree.size(path) is not None}
    own = [entry for entry in entries if entry.config not in others]
    theirs = {entry.opening for entry in entries} - {entry.opening for entry in own}
    return own, [scoring for scoring in scorings if scoring.hash not in theirs]


def _deploys(sources: Sources, name: str) -> Deploys:
    project, settings = sources.project, sources.project.config.targets[name]
    with sources.checking(f"merges and rollbacks of `{name}`"):
        sources.repo.deepen()
        base, _ = read_base(sources.repo, project)
        return deploys(sources.repo, base, locate_texts(project, settings))
    return Deploys()


def _runs(entries: Sequence[RunEntry], scorings: Sequence[Scoring]) -> list[PastRun]:
    """Joins the runs log to the ledger. A run that reused a verdict adds its spend, but no gain."""
    unclaimed = {scoring.hash: _scored(scoring) for scoring in scorings}
    known, runs = set(unclaimed), []
    for entry in entries:
        if entry.opening in unclaimed:
            runs.append(replace(unclaimed.pop(entry.opening), time=entry.time, spend=entry.spend))
        else:
            verdict = "repeat" if entry.opening in known else entry.verdict
            runs.append(PastRun(entry.run_id, entry.time, verdict, entry.spend))
    ordered = sorted([*runs, *unclaimed.values()], key=lambda run: run.time)
    return _with_refreshes_folded(ordered, {each.hash: each.opening.refreshes for each in scorings})


def _with_refreshes_folded(runs: list[PastRun], refreshes: Mapping[str, str | None]) -> list[PastRun]:
    """A refresh is no second gain: it brings the first run's figures up to date, and adds to its spend."""
    folded: list[PastRun] = []
    for run in runs:
        first_id = refreshes.get(run.opening or "")
        index = next((i for i, each in enumerate(folded) if each.run_id == first_id and each.opening), None)
        if index is None:
            folded.append(run)
            continue
        first = folded[index]
        if run.verdict == "proposed":
            first = replace(first, opening=run.opening, gain=run.gain, interval=run.interval)
        folded[index] = replace(first, spend=_together(first.spend, run.spend))
    return folded


def _together(one: Spend | None, other: Spend | None) -> Spend | None:
    if not (one and other):
        return one
    usd = None if one.usd is None or other.usd is None else rounded(one.usd + other.usd)
    return Spend(calls=one.calls + other.calls, usd=usd, minutes=round(one.minutes + other.minutes, 2))


def _scored(scoring: Scoring) -> PastRun:
    run = PastRun(scoring.opening.run_id, scoring.opening.time, scoring.why_missing, opening=scoring.hash)
    if scoring.missing:
        return run
    claimed = claims(scoring, 0)
    scores, costs = claimed.scores, claimed.budget
    before, after = costs.baseline_cost_per_1k_usd, costs.cost_per_1k_usd
    saving = f"saves {costs.saving:.0%}" if scoring.opening.rule.objective == "cost" else None
    return replace(
        run,
        aim="new model" if scoring.opening.migrate_to else saving,
        verdict=claimed.verdict,
        gain=scores.gain,
        interval=scores.paired_ci_vs_baseline,
        added_cost_per_1k_usd=None if before is None or after is None else rounded(after - before),
    )


def _with_fate(run: PastRun, pull: PullRequest | None, deployed: Deploys, sources: Sources) -> PastRun:
    """Adds what became of the run's proposal. Git knows of a merge even when the forge is out of reach."""
    if run.verdict != "proposed":
        return run
    if pull:
        with sources.checking("reviews and closing reasons"):
            reviews = [each for each in sources.forge.reviews(pull.number) if each.state != "PENDING"]
            first = min((each.submitted_at for each in reviews if each.submitted_at), default=None)
            hours = round((first - pull.created_at).total_seconds() / 3600, 2) if first else None
            fate = _fate(pull, sources)
            run = replace(run, pull_request=pull.number, hours_to_first_review=hours, fate=fate)
    if revision := deployed.merged.get(run.opening or ""):
        if revision in deployed.withdrawn:
            return replace(run, fate=ROLLED_BACK)
        return replace(run, fate=LIVE if revision in deployed.ever_live else NOT_LIVE)
    return run


def _fate(pull: PullRequest, sources: Sources) -> str:
    if pull.merged:
        return NOT_LIVE
    if pull.state == "open":
        return "open"
    reason = reason_in(sources.forge.comments(pull.number))
    return f"closed as {reason.name.lower()}" if reason else "closed by a person"


def _totals(runs: Sequence[PastRun]) -> Totals:
    live = [run for run in runs if run.fate == LIVE]
    added = [run.added_cost_per_1k_usd for run in live]
    hours = [run.hours_to_first_review for run in runs if run.hours_to_first_review is not None]
    prices = [run.spend.usd if run.spend else None for run in runs]
    return Totals(
        verdicts=dict(Counter(run.verdict for run in runs).most_common()),
        fates=dict(Counter(run.fate for run in runs if run.fate).most_common()),
        median_hours_to_first_review=statistics.median(hours) if hours else None,
        merged_gain=_sum([run.gain for run in runs if run.fate in (LIVE, NOT_LIVE, ROLLED_BACK)]),
        live_gain=_sum([run.gain for run in live]),
        live_added_cost_per_1k_usd=None if None in added else _sum(added),
        calls=sum(run.spend.calls for run in runs if run.spend),
        usd=_sum(prices),
        runs_of_unknown_cost=prices.count(None),
    )


def _sum(numbers: Sequence[float | None]) -> float:
    return rounded(math.fsum(filter(None, numbers)))
