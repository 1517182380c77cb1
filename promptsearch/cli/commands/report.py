from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("report")
@click.argument("wanted", metavar="[RUN]", required=False)
@options.out
@options.target
@click.option("--markdown", is_flag=True, help="Print a short summary, for a step summary or a model.")
@options.as_json
def command(wanted: str | None, out: Path, target: str | None, markdown: bool, as_json: bool) -> None:
    """Rebuild a run's report.html, or print its summary.

    RUN is a run's id or its folder. The default is the latest run of each target. It need not be finished.

    \b
    Examples:
      promptsearch report opt-2026-11-18-a
      promptsearch report --markdown >> "$GITHUB_STEP_SUMMARY"
    """
    if markdown and as_json:
        raise click.UsageError("Give either --markdown or --json.")

    from promptsearch.report import summary
    from promptsearch.report.page import write_page
    from promptsearch.runs.stored import StoredRun, find_runs

    runs = [StoredRun.read(folder) for folder in find_runs(out, wanted, target)]
    if as_json:
        terminal.say_json({"runs": [summary.as_data(run) for run in runs]})
    elif markdown:
        terminal.say("\n\n".join(map(summary.as_markdown, runs)))
    else:
        terminal.say("\n".join(str(write_page(run)) for run in runs))
