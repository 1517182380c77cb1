"""What a pull request says of a saving or a new model."""

from __future__ import annotations

from promptsearch.records.manifest import Manifest
from promptsearch.records.record import UNCHANGED
from promptsearch.review.labels import SELF_REPORTED, model_label
from promptsearch.review.markdown import paragraphs, table
from promptsearch.terminal import dollars, interval, percent, points


def saving_claim(manifest: Manifest) -> str:
    costs = manifest.budget
    saving, is_priced = (costs.saving or 0, bool(costs.baseline_cost_per_1k_usd)) if costs else (0, False)
    return f"costs {saving:.0%} less a call" if is_priced else f"is {saving:.0%} shorter"


def migration_section(manifest: Manifest) -> str:
    if not (migration := manifest.migration):
        return ""
    is_tuned = manifest.scores is not None and manifest.scores.proposed != UNCHANGED
    arms = (
        (manifest.task, "live", migration.old),
        (migration.to, "live" if is_tuned else "**live, chosen**", migration.unchanged),
        (migration.to, "**tuned, chosen**" if is_tuned else "tuned", migration.tuned),
    )
    rows = [
        (
            model_label(model),
            prompt,
            percent(arm.score),
            dollars(arm.cost_per_1k_usd),
            _milliseconds(arm.p95_ms),
        )
        for model, prompt, arm in arms
        if arm
    ]
    header = (
        "Model",
        "Prompt",
        "Holdout",
        f"Per 1,000 calls {SELF_REPORTED}",
        f"p95 latency {SELF_REPORTED}",
    )
    untuned = "" if migration.tuned else " No seed found a better prompt for it."
    return paragraphs(
        "### The new model", table(header, rows), f"Merging changes the model in the config.{untuned}"
    )


def drift_line(manifest: Manifest) -> str:
    if not (drift := manifest.drift):
        return ""
    return (
        f"Together with the earlier savings, from the prompt of {drift.anchor.tokens:,} tokens before them: "
        f"**{points(drift.gain)} pts** (95% interval {interval(drift.interval)}). "
        "The tolerance holds for this too."
    )


def _milliseconds(latency: float | None) -> str:
    return "not measured" if latency is None else f"{latency:,.0f} ms"
