from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import manifests, options


@click.command("apply")
@options.config
@manifests.option
@click.option("--unproven", is_flag=True, help="Also write a winner that the run did not propose.")
def command(config: Path, manifest: Path, unproven: bool) -> None:
    """Write a run's winner into the working tree.

    It writes the files that `open-pr` would commit, for teams that review elsewhere. It commits nothing
    and leaves the deploy pointer alone.

    \b
    Example:
      promptsearch run && promptsearch apply
    """
    from promptsearch.review.apply import apply

    def write(path: Path) -> None:
        terminal.say(apply(config, path, unproven=unproven))

    click.get_current_context().exit(manifests.for_each(config, manifest, write))
