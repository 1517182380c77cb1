from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

from promptsearch.cli import options


def _run_id(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", value):
        raise click.BadParameter("it becomes part of a branch name: use letters, digits, - and _")
    return value


def _no_split(context: click.Context, option: click.Parameter, value: str | None) -> None:
    """`eval` has this option, so people try it here."""
    if value:
        raise click.UsageError(
            "`run` learns from tuning, chooses on validation, and never searches on the holdout."
        )


@click.command("run")
@options.config
@options.target
@options.out
@click.option(
    "--seeds", metavar="7,13,29", callback=options.parse_seeds, help="Seeds, in place of the config's."
)
@click.option(
    "--dry-run", is_flag=True, help="Make no call: show the splits, the cost and the detectable gain."
)
@click.option("--max-attempts", type=click.IntRange(1), help="The number of rewrites that `rewrite` makes.")
@click.option(
    "--allow-same-family", is_flag=True, help="Let proposer and judge share a model family, flagged."
)
@click.option("--strict-resolution", is_flag=True, help="Propose no gain that the judge cannot resolve.")
@click.option("--search-only", is_flag=True, help="Stop before the holdout. The result is unproven.")
@click.option("--split", hidden=True, expose_value=False, callback=_no_split)
@click.option("--run-id", metavar="ID", callback=_run_id, help="Name the run. Parts of one run share an id.")
@click.option(
    "--all-seeds", metavar="7,13,29", callback=options.parse_seeds, help="For a part: the whole run's seeds."
)
@click.option(
    "--from", "from_parts", is_flag=True, help="Choose and open the holdout from the searches in DIR..."
)
@click.argument("parts", metavar="[DIR]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.pass_context
def command(context: click.Context, /, from_parts: bool, **chosen: Any) -> None:
    """Search for a better prompt and score it once on the holdout.

    An interrupted run continues when the same command is given again.

    \b
    Examples:
      promptsearch run --seeds 7,13,29
      promptsearch run --search-only --run-id june --seeds 7 --out parts/7
      promptsearch run --from parts/*
    """
    if from_parts != bool(chosen["parts"]):
        raise click.UsageError("--from and its folders go together: run --from DIR...")

    from promptsearch.run import Options, run

    context.exit(run(Options(**chosen)))
