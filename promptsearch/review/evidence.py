"""The part of a pull request that comes from validation: changed cases, and what a change is clearly worth."""

from promptsearch.records.manifest import ChangedCase, Manifest
from promptsearch.review.markdown import code, paragraphs, table
from promptsearch.terminal import interval, points

MOST_BLOCKS = 12
"""A reviewer reads no more."""


def on_validation(manifest: Manifest, mark: str) -> str:
    """Writes the section. `mark` says that its figures are self-reported."""
    report = manifest.validation
    if report is None or not (report.fixed or report.broken):
        return ""
    cases = f"the first run's {report.cases:,}" if manifest.refreshes else f"{report.cases:,}"
    worth = [
        (code(each.block, 120), f"{points(each.worth)} pts", interval(each.interval))
        for each in report.clear_worth[:MOST_BLOCKS]
    ]
    return paragraphs(
        f"### On validation {mark}",
        f"Of {cases} cases it fixed {report.fixed:,} and broke {report.broken:,}.",
        _cases("Fixed", [each for each in report.shown if each.gain > 0]),
        _cases("Broken", [each for each in report.shown if each.gain < 0]),
        "Without each of these changes, the score clearly falls:" if worth else "",
        table(("Change", "Worth", "95% interval"), worth) if worth else "",
    )


def _cases(kind: str, cases: list[ChangedCase]) -> str:
    rows = [
        [code(text, 300) if text.strip() else "" for text in (c.input, c.expected, c.baseline, c.proposed)]
        for c in cases
    ]
    return table((kind, "Expected", "Baseline said", "Proposed said"), rows) if rows else ""
