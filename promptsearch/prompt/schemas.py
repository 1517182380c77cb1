"""The short forms in which prompt files write a JSON Schema. What cannot be read is a ValueError."""

import re
from typing import Any

Schema = dict[str, Any]

_SCALARS = ("string", "number", "integer", "boolean", "null", "any")
_PICO_KEY = re.compile(r"(?P<name>[^?(]+)(?P<optional>\?)?(?:\((?P<kind>\w+)(?:,\s*(?P<about>.*))?\))?")


def from_picoschema(written: Any) -> Schema:
    """Dotprompt's Picoschema, or the JSON Schema that may stand in its place."""
    if isinstance(written, dict) and written.get("type") in ("object", "array", *_SCALARS):
        return written
    if isinstance(written, dict) and isinstance(written.get("properties"), dict):
        return written | {"type": "object"}
    return _pico(written)


def _pico(written: Any) -> Schema:
    if isinstance(written, dict):
        return _pico_object(written)
    kind, _, about = (part.strip() for part in str(written).partition(","))
    if kind not in _SCALARS:
        raise ValueError(f"the schema `{kind}` is defined by your code, which is not run")
    schema: Schema = {} if kind == "any" else {"type": kind}
    return schema | ({"description": about} if about else {})


def _pico_object(fields: dict[Any, Any]) -> Schema:
    schema: Schema = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    for key, value in fields.items():
        if key == "(*)":
            schema["additionalProperties"] = _pico(value)
            continue
        parts = _PICO_KEY.fullmatch(str(key))
        if not parts or parts["kind"] not in (None, "object", "array", "enum"):
            raise ValueError(f"`{key}` is not a Picoschema field")
        field: Schema
        if parts["kind"] == "enum":
            field = {"enum": list(value)}
        elif parts["kind"] == "array":
            field = {"type": "array", "items": _pico(value)}
        else:
            field = _pico(value)
        if parts["about"]:
            field["description"] = parts["about"]
        schema["properties"][parts["name"]] = _nullable(field) if parts["optional"] else field
        schema["required"] += [] if parts["optional"] else [parts["name"]]
    return {key: value for key, value in schema.items() if value != []}


def from_properties(written: Any, *, strict: bool) -> Schema:
    """Prompty's list of properties. When strict, all are required, and an optional one may be null."""
    if isinstance(written, dict):
        written = written.get("properties") or [{"name": name, **each} for name, each in written.items()]
    schema: Schema = {"type": "object", "properties": {}}
    for each in written:
        is_nullable = each.get("nullable") or (strict and not each.get("required"))
        field = _property(each, strict)
        schema["properties"][each["name"]] = _nullable(field) if is_nullable else field
        if strict or each.get("required"):
            schema.setdefault("required", []).append(each["name"])
    return schema | ({"additionalProperties": False} if strict else {})


def _property(written: dict[str, Any], strict: bool) -> Schema:
    kind = "number" if written.get("kind") == "float" else written.get("kind")
    if kind not in ("object", "array", *_SCALARS):
        raise ValueError(f"a property of the kind `{kind}` is not supported. Use a plainer one")
    schema: Schema = {"type": kind}
    if kind == "array":
        schema["items"] = _property(written.get("items") or {"kind": "string"}, strict)
    elif kind == "object":
        schema = from_properties(written.get("properties") or [], strict=strict) | {
            "additionalProperties": False
        }
    stated = {"description": written.get("description"), "enum": written.get("enumValues")}
    return schema | {key: value for key, value in stated.items() if value}


def _nullable(schema: Schema) -> Schema:
    if "type" in schema:
        schema = schema | {"type": [schema["type"], "null"]}
    if "enum" in schema and None not in schema["enum"]:
        schema = schema | {"enum": [*schema["enum"], None]}
    return schema
