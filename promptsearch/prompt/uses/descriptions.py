"""Finds the descriptions in a schema of Pydantic or Zod. The model reads them as it reads the prompt."""

from collections.abc import Iterator
from typing import Any

from promptsearch.prompt.sentences import is_sentence
from promptsearch.prompt.uses.values import members

_KEY = "description"
_SCHEMA_ARGUMENTS = {
    *("response_format", "response_model", "text_format", "response_schema", "responseSchema"),
    *("schema", "output_type", "result_type"),
}
_WRAPPERS = {"zodResponseFormat", "zodTextFormat"}


def schema_part(function: str, holder: str, owner: Any, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """The result of a call that builds a schema with descriptions, or else None."""
    if function == "Field" and _KEY in arguments:
        return {_KEY: arguments[_KEY]}
    if function == "describe" and "#0" in arguments:
        return {_KEY: arguments["#0"], "of": owner}
    is_zod = holder == "z" or function in _WRAPPERS or (isinstance(owner, dict) and "of" in owner)
    parts = {"of": owner, **arguments}
    return parts if is_zod and any(_descriptions(parts)) else None


def schema_descriptions(function: str, arguments: dict[str, Any]) -> list[str]:
    """Those of the schema that a call is given, by name or in an object of settings."""
    if "structured" in function.lower():
        return list(_descriptions(arguments))
    settings = (arguments, *(each for each in arguments.values() if isinstance(each, dict)))
    return [
        text
        for each in settings
        for name in sorted(_SCHEMA_ARGUMENTS)
        for text in _descriptions(each.get(name))
    ]


def _descriptions(data: Any) -> Iterator[str]:
    for key, value in members(data).items():
        if key == _KEY and isinstance(value, str) and is_sentence(value):
            yield value
        yield from _descriptions(value)
