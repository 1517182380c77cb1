from __future__ import annotations

import click

from promptsearch import terminal


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of search.yaml, for your editor.

    \b
    Example:
      promptsearch schema > search.schema.json
    """
    from promptsearch.config.schema import config_schema

    terminal.say_json(config_schema())
