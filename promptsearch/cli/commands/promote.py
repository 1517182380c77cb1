from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("promote")
@options.config
@click.argument("target")
@click.argument("revision")
def command(config: Path, target: str, revision: str) -> None:
    """Make a revision live, or roll back to an earlier one.

    Moves the target's deploy pointer in the working tree; commit it to deploy. A candidate that has gone
    stale is refused. REVISION is a file's name, or just its number.

    \b
    Example:
      promptsearch promote triage v14
    """
    from promptsearch.review.promote import promote

    terminal.say(promote(config, target, revision))
