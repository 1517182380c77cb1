"""The JSON Schema of `search.yaml`, for editors."""

from __future__ import annotations

from typing import Any

from promptsearch.config.evals import TYPES
from promptsearch.config.evalset import OTHER_NAMES
from promptsearch.config.root import Config


def config_schema() -> dict[str, Any]:
    """pydantic's schema, widened by the short forms that the sections accept."""
    schema = Config.model_json_schema()
    sections = schema["$defs"]
    eval_type = {"enum": [prefix + each for prefix in ("", "not-") for each in TYPES]}
    sections["EvalConfig"]["properties"]["type"] |= eval_type
    files = sections["EvalsetFiles"]["properties"]
    files |= {other: files[name] for other, name in OTHER_NAMES.items()}
    for name, short_form in (("EvalConfig", eval_type), ("EvalsetFiles", {"type": "string"})):
        sections[name] = {"anyOf": [sections[name], short_form]}
    for section in sections.values():
        for key, value in section.get("properties", {}).items():
            if value.get("type") == "array":  # one value may stand for a list of one
                section["properties"][key] = {**_annotations(value), "anyOf": [value, value["items"]]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "search.yaml"}


def _annotations(value: dict[str, Any]) -> dict[str, Any]:
    return {key: value.pop(key) for key in ("title", "description", "default") if key in value}
