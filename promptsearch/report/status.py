"""`promptsearch status`: the current run, the candidates awaiting review, and the holdout budget."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from promptsearch.records.record import now
from promptsearch.records.run import Status
from promptsearch.report.progress import rows
from promptsearch.report.sources import HoldoutUse, Sources, unchecked_lines
from promptsearch.report.wording import duration, spent
from promptsearch.runs.folder import RunFolder


@dataclass(frozen=True)
class Candidate:
    number: int
    title: str
    url: str
    opened: datetime


@dataclass(frozen=True)
class Overview:
    runs: list[Status]
    candidates: list[Candidate] | None
    """None when they could not be checked."""
    holdouts: list[HoldoutUse]
    unchecked: dict[str, str]


def overview(config: Path, out: Path, target: str | None) -> Overview:
    sources = Sources(config)
    names = sources.project.target_names(target)
    statuses = (folder.true_status() for folder in RunFolder(out).stored() if not folder.is_archived)
    runs = [status for status in statuses if status and target in (None, status.target)]
    pulls = sources.candidates(only_open=True)
    candidates = [
        Candidate(pull.number, pull.title, pull.url, pull.created_at)
        for pull in pulls or ()
        if target is None or f"({target})" in pull.title
    ]
    holdouts = [use for name in names if (use := sources.holdout_use(name))]
    return Overview(runs, None if pulls is None else candidates, holdouts, sources.unchecked)


def as_lines(found: Overview) -> list[str]:
    lines = ["Runs", *([line for run in found.runs for line in _run(run)] or ["  none here yet"])]
    if found.candidates is not None:
        waiting = [
            f"  #{each.number} {each.title}, open for {_since(each.opened)}\n    {each.url}"
            for each in found.candidates
        ]
        lines += ["", "Awaiting review", *(waiting or ["  none"])]
    if found.holdouts:
        lines += ["", "Holdout budget", *(f"  {use.target}: {use}" for use in found.holdouts)]
    return lines + unchecked_lines(found.unchecked)


def _run(status: Status) -> list[str]:
    if status.state == "queued" or not status.run_id:
        return [f"  {status.target}: {'queued' if status.state == 'queued' else 'never started'}"]
    name, ago = f"  {status.target}: {status.run_id}", f"{_since(status.updated)} ago"
    if status.state == "running":
        return [
            f"{name} is running ({status.step}); {spent(status.spend)}",
            *(f"    {r}" for r in rows(status)),
        ]
    if status.state == "completed":
        verdict = "unproven" if status.unproven else status.verdict
        return [f"{name} completed {ago}: {verdict}; {spent(status.spend)}"]
    ending = "failed" if status.state == "failed" else "was cancelled"
    return [
        f"{name} {ending} {ago} ({status.step}); {spent(status.spend)}",
        *(f"    {line}" for line in (status.error or "").splitlines()),
        "    The same `promptsearch run` command continues it.",
    ]


def _since(time: datetime) -> str:
    return duration(max(0.0, (now() - time).total_seconds() / 60))
