from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("status")
@options.config
@options.target
@options.out
@options.as_json
def command(config: Path, target: str | None, out: Path, as_json: bool) -> None:
    """Show the current run, open candidates and the holdout budget.

    Candidates need GITHUB_TOKEN. Whatever is out of reach is listed as not checked.

    \b
    Example:
      promptsearch status
    """
    from pydantic_core import to_jsonable_python

    from promptsearch.report.status import as_lines, overview

    found = overview(config, out, target)
    if as_json:
        terminal.say_json(to_jsonable_python(found))
    else:
        terminal.say("\n".join(as_lines(found)))
