from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("matrix")
@options.config
@options.target
@click.option(
    "--seeds", metavar="7,13,29", callback=options.parse_seeds, help="Seeds, in place of the config's."
)
def command(config: Path, target: str | None, seeds: tuple[int, ...] | None) -> None:
    """Print, as JSON, the jobs of a search on several machines.

    A target whose holdout could not be opened is listed under `refused`, with the reason on stderr. The
    command fails only when that leaves nothing to search.

    \b
    Example:
      promptsearch matrix --seeds 7,13,29
    """
    from promptsearch.run.matrix import make_matrix

    # A workflow passes an input that was left blank as an empty value.
    terminal.say_json(asdict(make_matrix(config, (target or "").strip() or None, seeds)))
