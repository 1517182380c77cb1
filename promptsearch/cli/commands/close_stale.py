from __future__ import annotations

from pathlib import Path

import click

from promptsearch.cli import options


@click.command("close-stale")
@options.config
@click.option("--dry-run", is_flag=True, help="Say what would be closed, and change nothing.")
def command(config: Path, dry_run: bool) -> None:
    """Close the candidates that are stale, or old and not approved.

    Each gets a comment that says why. No other pull request is touched, and a branch that holds people's
    commits is kept.

    \b
    Example:
      promptsearch close-stale --dry-run
    """
    from promptsearch.close_stale import close_stale

    close_stale(config, dry_run=dry_run)
