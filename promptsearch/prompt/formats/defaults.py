"""The values that the front matter of a dotprompt or a Prompty gives to variables."""

from typing import Any

from promptsearch.errors import InputError
from promptsearch.yaml_document import as_mapping, compose, construct


def defaults_in(front_matter: str) -> dict[str, Any]:
    """By variable, dotprompt's `input.default` and the `default` of each of Prompty's `inputs`."""
    if "default" not in front_matter:
        return {}
    try:
        node = compose(front_matter.rstrip().removesuffix("---"), "")
        header = as_mapping(construct(node, "") if node else None)
    except InputError:
        return {}  # Where front matter must be YAML, reading its settings says so.
    inputs = header.get("inputs")
    if isinstance(inputs, list):
        inputs = {str(as_mapping(each).get("name")): each for each in inputs}
    found = {name: as_mapping(each).get("default") for name, each in as_mapping(inputs).items()}
    found |= as_mapping(as_mapping(header.get("input")).get("default"))
    return {name: value for name, value in found.items() if value is not None}
