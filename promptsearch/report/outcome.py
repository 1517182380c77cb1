"""A run's last lines: the verdict, why, and what to do next."""

from promptsearch.records.run import BETTER_AS_MESSAGES
from promptsearch.report import findings
from promptsearch.runs.folder import REPORT, RunFolder
from promptsearch.runs.stored import StoredRun
from promptsearch.verdict.phrases import count, spent

LABEL_WIDTH = 10
"""Fits "rejected:", the longest fixed label, and a space."""


def outcome_lines(folder: RunFolder) -> list[str]:
    """Renders the verdict for a terminal. `terminal.say` escapes the lines."""
    run = StoredRun.read(folder)
    view = findings.view_of(run)
    facts = [("why", view.reason)]
    if form := view.new_form:
        facts.append(("form", f"{form.doubt}. {form.question}"))
        facts += zip(
            ("before", "after"), (" ".join(each.split()) for each in form.replies or ()), strict=False
        )
    if view.holdout:
        facts.append(("holdout", view.holdout))
    facts += [("breach", breach) for breach in view.breaches]
    facts += [*view.remarks, *(("risk", text) for _, text in view.risks)]
    if not view.is_proposal:
        facts += _search(run)
    facts += _advice_on_format(run)
    facts += [("spent", spent(run.spend)), ("report", str(folder.path / REPORT))]
    # A bare command can be copied.
    facts += [("next", step.strip("`") if view.is_proposal else step) for step in view.next_steps]
    return [
        f"{run.status.target}: {view.name} (run {run.status.run_id})",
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


def _advice_on_format(run: StoredRun) -> list[tuple[str, str]]:
    """Says so when a text did clearly better with its examples as turns of a chat."""
    if (trial := next((each for each in run.variations if each.reason == BETTER_AS_MESSAGES), None)) is None:
        return []
    found = f"as a list of messages, with its examples as turns, seed {trial.seed}'s best did better still"
    return [
        (
            "format",
            f"{found}: {trial.detail}. Save it as a YAML or JSON list, and search again",
        )
    ]
