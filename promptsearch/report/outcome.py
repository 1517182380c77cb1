"""A run's last lines: the verdict, why, and what to do next."""

from __future__ import annotations

from promptsearch.report.folder import RunFolder
from promptsearch.terminal import dollars, percent, points


def outcome_lines(folder: RunFolder) -> list[str]:
    manifest = folder.manifest()
    if manifest is None:
        return []
    spend = manifest.spend
    lines = [f"{manifest.target}: {manifest.verdict} (run {manifest.run_id})"]
    if scores := manifest.scores:
        low, high = scores.paired_ci_vs_baseline
        lines.append(
            f"  holdout: {percent(scores.baseline)} -> {percent(scores.winners[scores.proposed])} on "
            f"{scores.cases} cases; gain {points(scores.gain)} points, 95% interval {points(low)} to {points(high)}"
        )
    elif manifest.unproven:
        lines.append("  unproven: the holdout was not opened")
    lines.append(
        f"  spent: {spend.calls} calls, {dollars(spend.usd)}, {spend.minutes:.1f} min; records in {folder.path}"
    )
    if manifest.verdict == "proposed":
        lines.append(f"  next: promptsearch open-pr --manifest {folder.path / 'manifest.json'}")
    return lines
