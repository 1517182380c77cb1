from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("ledger")
@options.config
@options.target
@options.as_json
def command(config: Path, target: str | None, as_json: bool) -> None:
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
