"""The command that gets labels from a person."""

from pathlib import Path
from typing import Any

import click

from promptsearch.cli.options import config_option, out_option, target_option


@click.command("label")
@click.argument("run", required=False)
@config_option
@target_option
@out_option
@click.option(
    "--from",
    "filled",
    metavar="CSV",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the labels from this sheet.",
)
@click.option("--sheet", "sheet_only", is_flag=True, help="Only write the sheet, to fill in elsewhere.")
@click.option("--new-labels", is_flag=True, help="Accept labels that no case has.")
@click.option("--add", is_flag=True, help="Make tuning cases of the inputs that runs had labelled.")
@click.option(
    "--first", metavar="N", type=click.IntRange(2), help="Label N inputs for a search to start from."
)
def label_command(add: bool, first: int | None, **chosen: Any) -> None:
    """Label the inputs on which two prompts disagree, and get the verdict.

    It calls no model, and works in any clone. RUN is by default the latest on the target's `unlabelled` pool.

    \b
    Examples:
      promptsearch label
      promptsearch label --from out/labels.csv
      promptsearch label --first 40
    """
    if (chosen["filled"] and chosen["sheet_only"]) or (
        add and (first or chosen["filled"] or chosen["sheet_only"])
    ):
        raise click.UsageError(
            "--sheet and --from are steps of their own, and so is --add. Give one at a time."
        )

    from promptsearch.labelling.finish import LabelOptions, label_run
    from promptsearch.labelling.new_cases import FIRST_CASES, add_labelled, has_only_logs, label_first
    from promptsearch.scoring.evals import eval_process

    options = LabelOptions(**chosen)
    try:
        if add:
            add_labelled(options)
        elif first or has_only_logs(options):
            label_first(options, first or FIRST_CASES)
        else:
            label_run(options)
    finally:
        eval_process.close_all()


COMMANDS = (label_command,)
