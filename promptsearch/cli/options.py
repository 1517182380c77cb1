"""Options that several commands share."""

import re
from pathlib import Path

import click


def parse_seeds(context: click.Context, option: click.Parameter, value: str | None) -> tuple[int, ...] | None:
    """Reads a list such as `7,13,29`, sorted and without repeats."""
    if not value:
        return None
    if not re.fullmatch(r"[\s,]*(\d{1,9}([\s,]+|$))+", value):
        raise click.BadParameter("give whole numbers with commas between them, such as 7,13,29")
    return tuple(sorted({int(seed) for seed in re.findall(r"\d+", value)}))


config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    default="search.yaml",
    show_default=True,
    help="The config file.",
)
target_option = click.option("--target", metavar="NAME", help="Only this target.")
out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="out",
    show_default=True,
    help="Where runs are recorded.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
manifest_option = click.option(
    "--manifest",
    type=click.Path(path_type=Path),
    default="out/manifest.json",
    show_default=True,
    help="The run's manifest. After a run of several targets, each target's is used.",
)
seeds_option = click.option(
    "--seeds", metavar="7,13,29", callback=parse_seeds, help="Seeds, in place of the config's."
)
