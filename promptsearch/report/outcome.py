"""A run's last lines: the verdict, why, and what to do next."""

from __future__ import annotations

from promptsearch.report import findings
from promptsearch.report.wording import count, spent
from promptsearch.runs.folder import REPORT, RunFolder
from promptsearch.runs.stored import StoredRun

LABEL_WIDTH = 10


def outcome_lines(folder: RunFolder) -> list[str]:
    run = StoredRun.read(folder)
    scores, verdict = run.manifest.scores if run.manifest else None, findings.verdict(run)
    facts = [("why", findings.reason(run))]
    if scores:
        facts += [("holdout", findings.holdout(scores)), *(("breach", each) for each in scores.breaches)]
    facts += findings.remarks(run)
    if verdict != "proposed":
        facts += _search(run)
    facts += [("spent", spent(run.spend)), ("report", str(folder.path / REPORT))]
    facts += [
        ("next", step.strip("`") if verdict == "proposed" else step) for step in findings.next_steps(run)
    ]
    return [
        f"{run.status.target}: {verdict} (run {run.status.run_id})",
        *(f"  {label + ':':<{LABEL_WIDTH - 1}} {text}" for label, text in facts),
    ]


def _search(run: StoredRun) -> list[tuple[str, str]]:
    facts = [
        (f"seed {seed.seed}", f"{count(len(seed.trials), 'trial')}; {seed.stopped}")
        for seed in run.seeds
        if seed.stopped
    ]
    if run.rejections:
        facts.append(("rejected", ", ".join(f"{reason} {n}" for reason, n in run.rejections.most_common())))
    if best := findings.best_variation(run):
        facts.append(("best", best))
    return facts
