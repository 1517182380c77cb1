"""Reads a call's arguments by its tool's JSON Schema: their types, their defaults, and where they break it."""

from collections.abc import Iterator
from typing import Any

from promptsearch.config.section import as_list
from promptsearch.evalset.cells import NO, YES
from promptsearch.json_text import same
from promptsearch.prompt.calls import parsed
from promptsearch.prompt.prompt import as_text
from promptsearch.yaml_document import as_mapping

Schema = dict[str, Any]
_OPENING = ("additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "if", "$ref")
"""With one of these, an object may have more than its `properties`."""
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}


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


def with_types(value: Any, schema: Schema, root: Schema) -> Any:
    """The value with the schema's type wherever it plainly spells one, as "3" does an integer and "yes" a boolean."""
    schema = _resolved(schema, root)
    if isinstance(value, list):
        return [with_types(item, as_mapping(schema.get("items")), root) for item in value]
    if isinstance(value, dict):
        fields = as_mapping(schema.get("properties"))
        return {name: with_types(each, as_mapping(fields.get(name)), root) for name, each in value.items()}
    if value is None or _has_type(value, schema):
        return value
    text = as_text(value).strip()
    as_boolean = {**dict.fromkeys(YES, True), **dict.fromkeys(NO, False)}.get(text.casefold(), value)
    typed = next((each for each in (parsed(text), as_boolean, text) if _has_type(each, schema)), value)
    return with_types(typed, schema, root) if isinstance(typed, list | dict) else typed


def faults(value: Any, schema: Schema, root: Schema, name: str = "") -> Iterator[str]:
    """Words each breach of the schema, at any depth, without quoting the value. A null is no field."""
    schema = _resolved(schema, root)
    choices = [each for key in ("anyOf", "oneOf") for each in as_list(schema.get(key, []))]
    if choices and all(any(faults(value, as_mapping(each), root)) for each in choices):
        yield f"a value of `{name}` that fits none of its forms"
    elif name and not _has_type(value, schema):
        yield f"a value of `{name}` that is not of the type `{as_list(schema['type'])[0]}`"
    elif isinstance(value, list):
        for item in value:
            yield from faults(item, as_mapping(schema.get("items")), root, name)
    elif isinstance(value, dict):
        yield from _faults_of_fields(value, schema, root)
    elif not _is_allowed(value, schema):
        yield f"a value of `{name}` that is not allowed"


def _faults_of_fields(value: dict[str, Any], schema: Schema, root: Schema) -> Iterator[str]:
    fields = as_mapping(schema.get("properties"))
    is_open = not fields or any(schema.get(key, False) is not False for key in _OPENING)
    for name, given in value.items():
        if given is not None and name in fields:
            yield from faults(given, as_mapping(fields[name]), root, name)
        elif given is not None and not is_open:
            yield "an argument that is not among the `properties`"
    for name in required if isinstance(required := schema.get("required"), list) else ():
        if value.get(name) is None and not _may_be_left_out(as_mapping(fields.get(name))):
            yield f"no `{name}`, which is required"


def optional_without_default(schema: Schema) -> Iterator[tuple[str, Schema]]:
    """The arguments that a call may leave out, and of which the schema does not say what that means."""
    for name, field in as_mapping(schema.get("properties")).items():
        is_optional = name not in as_list(schema.get("required", [])) or _may_be_left_out(as_mapping(field))
        if is_optional and (resolved := _resolved(field, schema)).get("default") is None:
            yield name, resolved


def _may_be_left_out(field: Schema) -> bool:
    """Strict schemas require every field. One with a default, or that may be null, is graded the same without it."""
    forms = map(as_mapping, [field, *as_list(field.get("anyOf", []))])
    return any(
        "default" in each or each.get("nullable") or "null" in as_list(each.get("type")) for each in forms
    )


def _has_type(value: Any, schema: Schema) -> bool:
    """A type that JSON Schema lacks, such as `any`, admits all."""
    kind = int if isinstance(value, float) and value.is_integer() else type(value)
    return any(kind in _TYPES.get(str(name), (kind,)) for name in as_list(schema.get("type")))


def _is_allowed(value: Any, schema: Schema) -> bool:
    allowed = [schema["const"]] if "const" in schema else schema.get("enum")
    if isinstance(allowed, list) and allowed:
        return any(same(value, each) for each in allowed)
    bounds = (schema.get("minimum", value), value, schema.get("maximum", value))
    return not all(type(each) in _TYPES["number"] for each in bounds) or bounds[0] <= value <= bounds[2]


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
