"""The commands that measure a change which a person made."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from promptsearch import terminal
from promptsearch.cli.options import config_option, json_option, out_option, target_option
from promptsearch.errors import PromptsearchError


@click.command("compare")
@config_option
@target_option
@click.option(
    "--prompt", "prompts", multiple=True, metavar="FILE", help="A rival text. Of several texts: NAME=FILE."
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="A rival model: one of the config's, or another name for the task's `model`.",
)
@click.option(
    "--price",
    "prices",
    multiple=True,
    metavar="NAME=IN,OUT",
    help="A rival model's dollars per million input and output tokens, if they are not known.",
)
@click.option("--base", metavar="REF", help="Hold everything against the variant of this commit.")
@click.option("--fresh", is_flag=True, help="Forget the replies that earlier comparisons kept.")
@out_option
@json_option
def compare_command(as_json: bool, **chosen: Any) -> None:
    """Compare the live variant with other prompts and models, on validation.

    It never opens the holdout. Replies at temperature 0 are kept, so trying a draft costs only the draft.

    \b
    Examples:
      promptsearch compare --prompt draft.txt
      promptsearch compare --model gpt-6-luna --model claude-haiku-4-5
      promptsearch compare --base HEAD
    """
    from promptsearch.compare import CompareOptions, compare, wording
    from promptsearch.verdict.phrases import count

    comparison, page = compare(CompareOptions(**chosen))
    if as_json:
        terminal.say_json(asdict(comparison))
    else:
        terminal.say(
            "\n".join([f"{comparison.target}: {wording.heading(comparison)}", *wording.as_lines(comparison)])
        )
    if not comparison.differences:
        terminal.note("Name a rival with --prompt, --model or --base.")
    terminal.note(f"It took {count(comparison.calls, 'call')}. The page is {page}.")


@click.command("eval")
@config_option
@target_option
@click.option("--prompt", metavar="FILE", help="Score this file, not the live prompt. Of several: NAME=FILE.")
@click.option(
    "--split",
    type=click.Choice(["validation", "tuning", "holdout"]),
    default="validation",
    show_default=True,
    help="The holdout spends one of its scorings.",
)
@click.option("--base", metavar="REF", help="Score what differs from this commit, and compare it with that.")
@click.option(
    "--summary",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the result here as Markdown, for `comment`.",
)
@json_option
@click.pass_context
def eval_command(context: click.Context, /, as_json: bool, summary: Path | None, **chosen: Any) -> None:
    """Exit 1 if a variant is below its threshold, or shown to be worse than the base's.

    \b
    Examples:
      promptsearch eval
      promptsearch eval --target triage --prompt draft.txt
      promptsearch eval --base origin/main
    """
    if chosen["prompt"] and chosen["base"] is not None:
        raise click.UsageError("--prompt names a prompt and --base finds them. Give one of the two.")

    from promptsearch.gate import EvalOptions, evaluate
    from promptsearch.gate.summary import publish, publish_error

    try:
        outcomes = evaluate(EvalOptions(**chosen))
    except PromptsearchError as error:
        publish_error(str(error), summary)
        raise
    for outcome in outcomes:
        if outcome.status == "error":
            terminal.note(f"error: {outcome.target}: {outcome.reason}")
        elif not as_json:
            terminal.say("\n".join(outcome.lines()))
    if as_json:
        terminal.say_json({"results": [asdict(outcome) for outcome in outcomes]})
    publish(outcomes, chosen["config"], summary)
    context.exit(max(outcome.exit_code for outcome in outcomes))


COMMANDS = (compare_command, eval_command)
