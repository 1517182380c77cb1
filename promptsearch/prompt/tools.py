"""A tool that a model may call, read from OpenAI's, Anthropic's or MCP's form."""

import json
from typing import Any, NamedTuple

SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
"""Where OpenAI, Anthropic and MCP keep a tool's parameters."""
_NO_PARAMETERS = {"type": "object", "properties": {}}


class Tool(NamedTuple):
    name: str
    definition: str
    """The JSON of OpenAI's `function`, with Anthropic's `input_examples` if it has any."""

    def for_openai(self) -> dict[str, Any]:
        function = json.loads(self.definition)
        function.pop("input_examples", None)
        return {"type": "function", "function": function}

    def for_anthropic(self) -> dict[str, Any]:
        fields = json.loads(self.definition).items()
        return {"input_schema" if key == "parameters" else key: value for key, value in fields}


def read_tools(items: object) -> tuple[Tool, ...]:
    """Reads a list of tools. Its ValueError quotes nothing, since the list may be a holdout case's."""
    if not isinstance(items, list):
        raise ValueError("expected a list of tools, in OpenAI's or Anthropic's form or as MCP lists them")
    tools: dict[str, Tool] = {}
    for number, item in enumerate(items, 1):
        tool = _tool(item, number)
        if tools.setdefault(tool.name, tool) is not tool:
            raise ValueError(f"tool {number} has the name of an earlier one. Rename or remove it")
    return tuple(tools.values())


def _tool(item: Any, number: int) -> Tool:
    fields = item.get("function", item) if isinstance(item, dict) else None
    if not (isinstance(fields, dict) and isinstance(fields.get("name"), str) and fields["name"].strip()):
        raise ValueError(f"tool {number} is not a function with a `name`. Give it one, or remove it")
    schema = next((fields[key] for key in SCHEMA_KEYS if fields.get(key)), None)
    if schema is None and item.get("type") not in (None, "function"):
        raise ValueError(f"tool {number} is not a function. Remove it, or measure through an `application`")
    if schema is None and fields.keys() & {"schema", "params", "args", "arguments", "properties"}:
        raise ValueError(f"the parameters of tool {number} would not be sent. Put them under `parameters`")
    if not (isinstance(schema, dict | None) and isinstance(fields.get("description"), str | None)):
        raise ValueError(f"tool {number} needs text as its description, and a JSON Schema as its parameters")
    function = {key: fields[key] for key in ("name", "description") if fields.get(key)}
    function["parameters"] = schema or _NO_PARAMETERS
    function |= {key: fields[key] for key in ("strict", "input_examples") if fields.get(key)}
    return Tool(fields["name"], json.dumps(function, ensure_ascii=False))
