"""The gate's outcomes as Markdown, for the step summary and the pull request's comment."""

import os
from collections.abc import Sequence
from pathlib import Path

from promptsearch import terminal
from promptsearch.compare import wording
from promptsearch.config.project import open_project
from promptsearch.files import write_text
from promptsearch.gate.outcome import Outcome
from promptsearch.review import markdown
from promptsearch.scoring.application.process import without_secrets

ROOM = markdown.BODY_LIMIT - 1000
"""In bytes. The rest is for what `comment` puts around the text."""
REASON_LIMIT = 600


def publish(outcomes: Sequence[Outcome], config: Path, file: Path | None) -> None:
    """Writes the step summary, and `file` for `promptsearch comment`. It is empty when every target was skipped."""
    shown = [each for each in outcomes if each.status != "skipped"]
    show_cases = open_project(config).config.pull_request.show_cases
    text = markdown.paragraphs(*(_section(each, with_cases=show_cases) for each in shown))
    if len(text.encode()) > ROOM:
        text = markdown.paragraphs(*(_section(each, with_cases=False) for each in shown))
    if len(text.encode()) > ROOM:
        text = markdown.bullets(f"{markdown.code(each.target)}: {each.status}" for each in shown)
    _write(text, file)


def publish_error(message: str, file: Path | None) -> None:
    """For a fault that stops every target, so that an earlier comment does not stand."""
    _write(markdown.paragraphs("### The gate could not run", _quoted(message)), file)


def _write(text: str, file: Path | None) -> None:
    if file:
        write_text(file, text)
    if text and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(path).open("a", encoding="utf-8", errors="replace") as summary:
            summary.write(text + "\n")


def _section(outcome: Outcome, *, with_cases: bool) -> str:
    title = f"### {markdown.code(outcome.target)}: {outcome.status}"
    if outcome.score is None:
        return markdown.paragraphs(title, _quoted(outcome.reason))
    parts = [
        title,
        f"{markdown.code(outcome.prompt or '')} has {terminal.percent(outcome.score)} on {outcome.cases:,} "
        f"{outcome.split} cases; {outcome.reason}.",
    ]
    if outcome.changed:
        parts.append(f"Changed: {', '.join(map(markdown.code, outcome.changed))}.")
    if outcome.not_compared:
        parts.append(f"**Not compared.** {_quoted(outcome.not_compared)}")
    if outcome.comparison:
        parts.append(wording.as_markdown(outcome.comparison, with_cases=with_cases))
    return markdown.paragraphs(*parts)


def _quoted(message: str) -> str:
    return markdown.code(without_secrets(message), REASON_LIMIT)
