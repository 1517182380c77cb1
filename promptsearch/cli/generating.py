"""The commands that search for a prompt or measure one."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from promptsearch import terminal
from promptsearch.cli.options import (
    config_option,
    json_option,
    out_option,
    parse_seeds,
    seeds_option,
    target_option,
)


def _run_id(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", value):
        raise click.BadParameter("it becomes part of a branch name: use letters, digits, - and _")
    return value


def _no_split(context: click.Context, option: click.Parameter, value: str | None) -> None:
    """Explains why `run` has no --split. `eval` has one, so people try it here."""
    if value:
        raise click.UsageError(
            "`run` learns from tuning, chooses on validation, and never searches on the holdout."
        )


@click.command("run")
@config_option
@target_option
@out_option
@seeds_option
@click.option(
    "--dry-run", is_flag=True, help="Make no call: show the splits, the cost and the detectable gain."
)
@click.option(
    "--candidate",
    "candidates",
    multiple=True,
    metavar="[NAME=]FILE",
    help="Prove this prompt, with no search. For a target of several texts, repeat it with each NAME.",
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
    "--all-seeds", metavar="7,13,29", callback=parse_seeds, help="For a part: the whole run's seeds."
)
@click.option(
    "--from", "from_parts", is_flag=True, help="Choose and open the holdout from the searches in DIR..."
)
@click.argument("parts", metavar="[DIR]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.pass_context
def run_command(context: click.Context, /, from_parts: bool, **chosen: Any) -> None:
    """Search for a better prompt and score it once on the holdout.

    An interrupted run continues when the same command is given again.

    \b
    Examples:
      promptsearch run --seeds 7,13,29
      promptsearch run --candidate draft.txt
      promptsearch run --search-only --run-id june --seeds 7 --out parts/7
      promptsearch run --from parts/*
    """
    if from_parts != bool(chosen["parts"]):
        raise click.UsageError("--from and its folders go together: run --from DIR...")
    searching = ("parts", "seeds", "all_seeds", "search_only", "max_attempts")
    if chosen["candidates"] and any(chosen[option] for option in searching):
        raise click.UsageError(
            "--candidate makes no search, so it takes no option of one. To stop at validation, use `compare`."
        )

    from promptsearch.run import RunOptions, run

    context.exit(run(RunOptions(**chosen)))


@click.command("refresh")
@click.argument("run_id", metavar="RUN")
@config_option
@click.option("--branch-only", is_flag=True, help="Push the commit, and leave the pull request alone.")
def refresh_command(run_id: str, config: Path, branch_only: bool) -> None:
    """Recheck a stale candidate against today's base branch.

    It pays only for what changed, and adds a commit to opt/RUN that keeps the annotation. A candidate that
    no longer wins is closed. One that was closed as stale gets a new pull request.

    \b
    Example:
      promptsearch refresh opt-2026-11-18-a
    """
    from promptsearch.refresh import refresh

    refresh(config, run_id.strip(), branch_only=branch_only)


@click.command("matrix")
@config_option
@target_option
@seeds_option
def matrix_command(config: Path, target: str | None, seeds: tuple[int, ...] | None) -> None:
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


@click.command("calibrate")
@click.argument("pairs", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@config_option
@target_option
@click.option("--eval", "label", metavar="NAME", help="The judged eval, when the target has several.")
@json_option
def calibrate_command(
    pairs: Path, config: Path, target: str | None, label: str | None, as_json: bool
) -> None:
    """Measure the smallest quality gap that a judge ranks reliably.

    PAIRS has a row per pair of answers, with the columns input, better, worse and gap (how much better,
    above 0 and up to 1). The result is written beside the config; commit it.

    \b
    Example:
      promptsearch calibrate pairs.jsonl --target replies --eval tone
    """
    from promptsearch.calibrate import calibrate

    calibrated = calibrate(config, pairs, target, label)
    if as_json:
        terminal.say_json(calibrated.calibration.model_dump(mode="json"))
    else:
        terminal.say("\n".join(calibrated.lines()))


COMMANDS = (run_command, refresh_command, matrix_command, calibrate_command)
