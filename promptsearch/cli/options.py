"""Options that several commands share."""

from __future__ import annotations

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
