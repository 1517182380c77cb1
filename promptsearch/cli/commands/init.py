from __future__ import annotations

from pathlib import Path

import click

from promptsearch.cli import options


@click.command("init")
@options.config
@click.option("--prompt", metavar="PATH", help="The prompt. Found by itself when there is only one.")
@click.option("--evalset", metavar="PATH", help="The cases. Found by themselves when there is only one file.")
@click.option("--model", metavar="NAME", help="The model that runs the prompt.")
@click.option(
    "--proposer", metavar="NAME", help="The model that rewrites it. Without one, examples are added."
)
@click.option(
    "--provider", metavar="NAME", help="openai (the default), anthropic (that of claude-*), azure or local."
)
@click.option("--base-url", metavar="URL", help="Another server that speaks the provider's API.")
@click.option("--api-key-env", metavar="NAME", help="The variable that holds that server's key.")
@click.option(
    "--from-url",
    metavar="URL@COMMIT",
    help="The git URL that the workflows install promptsearch from. By default, where this one came from.",
)
def command(config: Path, from_url: str | None, **answers: str | None) -> None:
    """Write a config, .gitattributes and the GitHub workflows.

    It calls no model and overwrites nothing. Beside an existing config it writes only what is missing.

    \b
    Examples:
      promptsearch init --model gpt-4.1-mini --proposer gpt-4.1
      promptsearch init --prompt prompt.txt --evalset cases.csv --model qwen3 --base-url http://127.0.0.1:8000/v1
    """
    from promptsearch.init import Answers, init

    init(config, Answers(**answers), from_url)
