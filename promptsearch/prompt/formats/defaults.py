"""The values that the front matter of a dotprompt or a Prompty gives to variables."""

from typing import Any

from promptsearch import yaml_document
from promptsearch.errors import InputError


def defaults_in(front_matter: str) -> dict[str, Any]:
    """By variable, dotprompt's `input.default` and the `default` of each of Prompty's `inputs`."""
    if "default" not in front_matter:
        return {}
    try:
        node = yaml_document.compose(front_matter.rstrip().removesuffix("---"), "")
        header = _mapping(yaml_document.construct(node, "") if node else None)
    except InputError:
        return {}  # Where front matter must be YAML, reading its settings says so.
    inputs = header.get("inputs")
    if isinstance(inputs, list):
        inputs = {str(_mapping(each).get("name")): each for each in inputs}
    found = {name: _mapping(each).get("default") for name, each in _mapping(inputs).items()}
    found |= _mapping(_mapping(header.get("input")).get("default"))
    return {name: value for name, value in found.items() if value is not None}


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
