"""Reads a call's arguments by its tool's JSON Schema: which are at their default, and which it does not have."""

from typing import Any

from promptsearch.json_text import same
from promptsearch.yaml_document import as_mapping

Schema = dict[str, Any]
_OPENING = ("additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "if", "$ref")
"""With one of these, an object may have more than its `properties`."""


def without_defaults(value: Any, schema: Schema, root: Schema) -> Any:
    """The value less each field, at any depth, that says only what leaving it out would."""
    schema = _resolved(schema, root)
    if isinstance(value, list):
        return [without_defaults(item, as_mapping(schema.get("items")), root) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, given in value.items():
        field = _resolved(as_mapping(schema.get("properties")).get(name), root)
        rest = without_defaults(given, field, root)
        is_default = "default" in field and same(given, field["default"])
        if not (is_default or (rest == {} and "properties" in field and not field.get("default"))):
            kept[name] = rest
    return kept


def has_unknown(value: Any, schema: Schema, root: Schema) -> bool:
    """Whether a field, at any depth, is not among those that the schema lists. A null is no field."""
    schema = _resolved(schema, root)
    if isinstance(value, list):
        return any(has_unknown(item, as_mapping(schema.get("items")), root) for item in value)
    if not (isinstance(value, dict) and (fields := as_mapping(schema.get("properties")))):
        return False
    is_open = any(schema.get(key, False) is not False for key in _OPENING)
    return any(
        has_unknown(given, fields[name], root) if name in fields else given is not None and not is_open
        for name, given in value.items()
    )


def _resolved(schema: object, root: Schema) -> Schema:
    """The schema with what it refers to, also as the one choice beside null, which is how pydantic writes a model."""
    own = dict(as_mapping(schema))
    for key in ("anyOf", "allOf"):
        choices = (
            [each for each in own[key] if each != {"type": "null"}] if isinstance(own.get(key), list) else []
        )
        if len(choices) == 1:
            del own[key]
            own = as_mapping(choices[0]) | own
    if str(own.get("$ref")).startswith("#/"):
        for name in own.pop("$ref").split("/")[1:]:
            root = as_mapping(root.get(name))
        return root | own
    return own
