"""The commands that show what runs and the ledger have recorded."""

from dataclasses import asdict
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli.options import (
    config_option,
    json_option,
    out_option,
    target_option,
)


@click.command("status")
@config_option
@target_option
@out_option
@json_option
def status_command(config: Path, target: str | None, out: Path, as_json: bool) -> None:
    """Show the current run, open candidates and the holdout budget.

    Candidates need GITHUB_TOKEN. Whatever is out of reach is listed as not checked.

    \b
    Example:
      promptsearch status
    """
    from pydantic_core import to_jsonable_python

    from promptsearch.report.status import as_lines
    from promptsearch.runs.sources import standing

    found = standing(config, out, target)
    if as_json:
        terminal.say_json(to_jsonable_python(found))
    else:
        terminal.say("\n".join(as_lines(found)))


@click.command("report")
@click.argument("wanted", metavar="[RUN]", required=False)
@out_option
@target_option
@click.option("--markdown", is_flag=True, help="Print a short summary, for a step summary or a model.")
@json_option
def report_command(wanted: str | None, out: Path, target: str | None, markdown: bool, as_json: bool) -> None:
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


@click.command("history")
@config_option
@target_option
@json_option
def history_command(config: Path, target: str | None, as_json: bool) -> None:
    """Show every run, what became of it, and gains beside costs.

    Reviews and closing reasons need GITHUB_TOKEN. Whatever is out of reach is listed as not checked.

    \b
    Example:
      promptsearch history --target triage
    """
    from pydantic_core import to_jsonable_python

    from promptsearch.report.history import as_lines
    from promptsearch.runs.history import history

    found = history(config, target)
    if as_json:
        terminal.say_json(to_jsonable_python(found))
    else:
        terminal.say("\n".join(as_lines(found)))


@click.command("ledger")
@config_option
@target_option
@json_option
def ledger_command(config: Path, target: str | None, as_json: bool) -> None:
    """List and check the holdout's scorings, and show the budget left.

    \b
    Example:
      promptsearch ledger --target triage
    """
    from promptsearch.ledger.overview import read_overview

    overview = read_overview(config, target)
    if as_json:
        terminal.say_json(asdict(overview))
    else:
        terminal.say(overview.as_text())


COMMANDS = (status_command, report_command, history_command, ledger_command)
