from __future__ import annotations

from pathlib import Path

import click

from promptsearch import terminal
from promptsearch.cli import options


@click.command("calibrate")
@click.argument("pairs", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.config
@options.target
@click.option("--eval", "label", metavar="NAME", help="The judged eval, when the target has several.")
@options.as_json
def command(pairs: Path, config: Path, target: str | None, label: str | None, as_json: bool) -> None:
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
