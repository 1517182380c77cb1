from __future__ import annotations

from pathlib import Path

import click


@click.command("demo")
@click.option(
    "--dir", "folder", type=click.Path(path_type=Path), help="An empty folder. By default, a temporary one."
)
@click.pass_context
def command(context: click.Context, folder: Path | None) -> None:
    """Take the example from search to verified candidate, on a local model.

    It needs the `local` extra, and no key, server or account.

    \b
    Example:
      promptsearch demo --dir ~/promptsearch-demo
    """
    from promptsearch.demo import demo

    context.exit(demo(folder))
