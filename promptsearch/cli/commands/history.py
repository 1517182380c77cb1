from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("history")
@options.config
@options.target
@options.as_json
def command(config: Path, target: str | None, as_json: bool) -> None:
    """Show every run, what became of it, and gains beside costs.

    Reviews and closing reasons need GITHUB_TOKEN. Whatever is out of reach is listed as not checked.

    \b
    Example:
      promptsearch history --target triage
    """
    from pydantic_core import to_jsonable_python

    from promptsearch.report.history.programme import history
    from promptsearch.report.history.text import as_lines

    found = history(config, target)
    if as_json:
        terminal.say_json(to_jsonable_python(found))
    else:
        terminal.say("\n".join(as_lines(found)))
