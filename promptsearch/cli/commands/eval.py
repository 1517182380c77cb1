from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("eval")
@options.config
@options.target
@click.option(
    "--prompt",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Score this file, not the live prompt.",
)
@click.option(
    "--split",
    type=click.Choice(["validation", "tuning", "holdout"]),
    default="validation",
    show_default=True,
    help="The holdout spends one of its scorings.",
)
@click.option("--base", metavar="REF", help="Score only prompts and revisions that differ from this commit.")
@options.as_json
@click.pass_context
def command(context: click.Context, /, as_json: bool, **chosen: Any) -> None:
    """Score prompts, and exit 1 if one is below its target's threshold.

    \b
    Examples:
      promptsearch eval
      promptsearch eval --target triage --prompt draft.txt
      promptsearch eval --base origin/main
    """
    if chosen["prompt"] and chosen["base"] is not None:
        raise click.UsageError("--prompt names a prompt and --base finds them. Give one of the two.")

    from promptsearch.gate import Options, evaluate

    outcomes = evaluate(Options(**chosen))
    for outcome in outcomes:
        if outcome.status == "error":
            terminal.note(f"error: {outcome.target}: {outcome.reason}")
        elif not as_json:
            terminal.say("\n".join(outcome.lines()))
    if as_json:
        terminal.say_json({"results": [asdict(outcome) for outcome in outcomes]})
    context.exit(max(outcome.exit_code for outcome in outcomes))
