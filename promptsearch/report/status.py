"""`promptsearch status`: the current run, the candidates awaiting review, and the holdout budget."""

from datetime import datetime

from promptsearch.records.record import now
from promptsearch.records.run import Status
from promptsearch.report.progress import rows
from promptsearch.runs.sources import Standing
from promptsearch.verdict.phrases import duration, spent


def as_lines(found: Standing) -> list[str]:
    lines = ["Runs", *([line for run in found.runs for line in _run(run)] or ["  none here yet"])]
    if found.candidates is not None:
        waiting = [
            f"  #{each.number} {each.title}, open for {_since(each.opened)}\n    {each.url}"
            + (f"\n    stale: {each.stale}" if each.stale else "")
            for each in found.candidates
        ]
        lines += ["", "Awaiting review", *(waiting or ["  none"])]
    if found.holdouts:
        lines += ["", "Holdout budget", *(f"  {use.target}: {use}" for use in found.holdouts)]
    return lines + unchecked_lines(found.unchecked)


def unchecked_lines(unchecked: dict[str, str]) -> list[str]:
    return ["", "Not checked", *(f"  {what}: {why}" for what, why in unchecked.items())] if unchecked else []


def _run(status: Status) -> list[str]:
    if status.state == "queued":
        return [f"  {status.target}: queued"]
    if not status.run_id:
        return [f"  {status.target}: never started"]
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
