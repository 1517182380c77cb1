"""For the commands that act on a run's manifests."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.errors import PromptsearchError

option = click.option(
    "--manifest",
    type=click.Path(path_type=Path),
    default="out/manifest.json",
    show_default=True,
    help="The run's manifest. After a run of several targets, each target's is used.",
)


def for_each(config: Path, manifest: Path, act: Callable[[Path], None]) -> int:
    """Returns the exit code. One target's failure does not cost the others their turn."""
    from promptsearch.config.project import open_project
    from promptsearch.review.winner import find_manifests

    exit_code = 0
    for path in find_manifests(open_project(config), manifest):
        try:
            act(path)
        except PromptsearchError as error:
            terminal.note(f"error: {error}")
            exit_code = max(exit_code, error.exit_code)
    return exit_code
