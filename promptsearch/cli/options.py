"""Options that several commands share."""

from __future__ import annotations

import re
from pathlib import Path

import click

config = click.option(
    "--config",
    type=click.Path(path_type=Path),
    default="search.yaml",
    show_default=True,
    help="The config file.",
)
target = click.option("--target", metavar="NAME", help="Only this target.")
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="out",
    show_default=True,
    help="Where runs are recorded.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def parse_seeds(context: click.Context, option: click.Parameter, value: str | None) -> tuple[int, ...] | None:
    if not value:
        return None
    if not re.fullmatch(r"[\s,]*(\d{1,9}([\s,]+|$))+", value):
        raise click.BadParameter("give whole numbers with commas between them, such as 7,13,29")
    return tuple(sorted({int(seed) for seed in re.findall(r"\d+", value)}))
