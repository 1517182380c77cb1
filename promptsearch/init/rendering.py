"""Fills the templates. Their delimiters are not Jinja's usual ones, which workflows use themselves."""

from __future__ import annotations

import math

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, /, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("promptsearch.init"),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    environment.filters["yaml"] = as_yaml
    return environment.get_template(f"{template}.j2").render(values)


def as_yaml(value: object) -> str:
    """On one line, and quoted wherever YAML would read it as something else."""
    listed = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return listed.strip()[1:-1]
