"""A run in brief: Markdown for a step summary or a model, and the same as data."""

from typing import Any

from promptsearch.report import findings
from promptsearch.review.form_warning import form_warning
from promptsearch.review.markdown import bullets, code, diffs, fenced, paragraphs, table
from promptsearch.runs.stored import StoredRun
from promptsearch.terminal import interval, percent, points
from promptsearch.verdict import VerdictView
from promptsearch.verdict.phrases import RECALL_HEADER, recall_rows, sentence, spent

DIFF_BYTES = 6000
MOST_BLOCKS = MOST_LABELS = 8
"""These keep the summary short enough to paste into a model's context."""


def as_markdown(run: StoredRun) -> str:
    view = findings.view_of(run)
    return paragraphs(
        f"## {code(run.status.target)}: {view.name.replace('_', ' ')}",
        sentence(view.reason),
        form_warning(view),
        fenced(run.status.error) if run.status.error else "",
        bullets(_facts(run, view)),
        _labels(run),
        _seeds(run),
        _change(run),
        _blocks(run),
        *(f"**Next:** {step}" for step in view.next_steps),
    )


def as_data(run: StoredRun) -> dict[str, Any]:
    view = findings.view_of(run)
    return {
        "run_id": run.status.run_id,
        "target": run.status.target,
        "folder": str(run.path),
        "verdict": view.name,
        "reason": view.reason,
        "next": list(view.next_steps),
        "status": run.status.model_dump(mode="json"),
        "manifest": run.manifest.model_dump(mode="json") if run.manifest else None,
        "trials": [trial.model_dump(mode="json", exclude={"results"}) for trial in run.trials],
    }


def _facts(run: StoredRun, view: VerdictView) -> list[str]:
    manifest, facts = run.manifest, []
    if manifest and manifest.scores:
        facts.append(f"Holdout: {view.holdout}")
        facts += [f"Breach: {code(breach)}" for breach in view.breaches]
        used, allowed = manifest.holdout_scorings_used, manifest.holdout_scorings_per_quarter
        facts.append(f"Holdout scorings used: {used} of {allowed} this quarter")
    facts += [f"{label.capitalize()}: {text}" for label, text in view.remarks]
    facts += [f"Risk: {text}" for _, text in view.risks]
    if manifest and (report := manifest.validation):
        changes = f"; the winner fixed {report.fixed:,} and broke {report.broken:,}" if run.winner else ""
        score = f"{percent(report.baseline)} on {report.cases:,} cases"
        facts.append(f"Validation: the baseline scores {score}{changes}")
    if best := findings.best_variation(run):
        facts.append(f"Best variation: {best}")
    if run.rejections:
        facts.append("Rejected: " + ", ".join(f"{code(why)} {n}" for why, n in run.rejections.most_common()))
    return [*facts, f"Run {code(run.status.run_id)}: {spent(run.spend)}"]


def _labels(run: StoredRun) -> str:
    if not (run.manifest and run.manifest.scores and run.manifest.scores.labels):
        return ""
    rows = recall_rows(run.manifest.scores, lambda label: code(label, 60))
    return paragraphs("### Recall by label", table(RECALL_HEADER, rows[:MOST_LABELS]))


def _seeds(run: StoredRun) -> str:
    rows = [
        (
            f"**{seed.seed}, chosen**" if seed.chosen else str(seed.seed),
            str(len(seed.trials)),
            *("" if score is None else percent(score) for score in (seed.validation, seed.holdout)),
            "" if seed.tokens is None else f"{seed.tokens:,}",
            code(seed.stopped) if seed.stopped else "",
        )
        for seed in run.seeds
    ]
    header = ("Seed", "Trials", "Validation", "Holdout", "Tokens", "Stopped because")
    return table(header, rows) if rows else ""


def _change(run: StoredRun) -> str:
    if not (run.baseline and run.winner):
        return ""
    texts = {name: (run.baseline.texts[name], text) for name, text in run.winner.texts.items()}
    return paragraphs("### The change", diffs(texts, DIFF_BYTES))


def _blocks(run: StoredRun) -> str:
    rows = [
        (code(each.block, 120), points(each.worth), interval(each.interval))
        for each in sorted(run.block_worth, key=lambda each: -each.worth)[:MOST_BLOCKS]
    ]
    return table(("Change", "Worth on validation", "95% interval"), rows) if rows else ""
