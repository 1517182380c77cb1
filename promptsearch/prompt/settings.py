"""The model parameters, response format and tools that a prompt file states.

Production sends them with the prompt, so a measurement does too. They are read into the names and forms of
OpenAI's API, and put into the task model's settings from there.
"""

import copy
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from pydantic import ValidationError

from promptsearch.config.models import ModelConfig
from promptsearch.config.section import as_list
from promptsearch.errors import InputError
from promptsearch.prompt import schemas
from promptsearch.prompt.header import header_of, load_settings
from promptsearch.prompt.prompt import Prompt
from promptsearch.yaml_document import as_mapping

_OWN_KEYS = ("temperature", "max_tokens")  # these stand beside `provider`, and the rest under `options`
_OTHER_NAMES = {
    "max_output_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "stop_sequences": "stop",
    "allow_multiple_tool_calls": "parallel_tool_calls",
}
# What counts as a setting at the top of a file, where it stands among titles, owners and test data.
REQUEST_FIELDS = {
    *(*_OWN_KEYS, "top_p", "top_k", "stop", "seed", "frequency_penalty", "presence_penalty", "logit_bias"),
    *("reasoning_effort", "response_format", "tools", "tool_choice", "parallel_tool_calls"),
}
_NOT_IN_ANTHROPIC = {
    "seed",
    "frequency_penalty",
    "presence_penalty",
    "logit_bias",
    "reasoning_effort",
    "parallel_tool_calls",
}
_NO_EFFECT = {
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "stop": [],
    "tools": [],
    "n": 1,
    "response_format": {"type": "text"},
}
_DEFAULTS = {
    "temperature": 1,
    "top_p": 1,
    "tool_choice": "auto",
    "parallel_tool_calls": True,
    "logit_bias": {},
}
"""What the hosted APIs assume."""


class _Setting(NamedTuple):
    name: str
    key: str
    """As the file writes it."""
    read: Callable[[], Any]
    """Gives its value, or a ValueError. One that only the user's code knows can then be given in the config."""


class _DefinedInCode(ValueError):
    """The file only names the value."""


def usual_name(key: str) -> str:
    name = re.sub(r"(?<=[a-z])[A-Z]", r"_\g<0>", key).lower()
    return _OTHER_NAMES.get(name, name)


def lacking(model: ModelConfig, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that a model's config needs in order to send these settings too."""
    sent = {usual_name(key): value for key, value in model.options.items()}
    sent["temperature"] = (model.temperature or 0) if model.provider == "local" else model.temperature
    needed: dict[str, Any] = {}
    for name, value in settings.items():
        key, written = name, value
        if model.provider == "anthropic":
            with suppress(ValueError, KeyError, TypeError):
                key, written = _for_anthropic(name, value)
        measured = sent.get(usual_name(key))
        default = (_NO_EFFECT | _DEFAULTS).get(name)
        is_default = measured is None and value in (default, {"type": default})
        if not (value is None or is_default or as_list(measured) == as_list(written)):
            (needed if key in _OWN_KEYS else needed.setdefault("options", {}))[key] = written
    return needed


def stated_names(prompt: Prompt) -> set[str]:
    """Which settings the file states, such as `temperature`."""
    return {setting.name for setting in _settings(prompt)}


def setting_keys(prompt: Prompt) -> set[str]:
    """The keys that hold the file's settings, as it writes them."""
    return {"model", "modelParameters", "jsonSchema", *(setting.key for setting in _settings(prompt))}


def with_file_settings(model: ModelConfig, prompt: Prompt, config_path: str) -> ModelConfig:
    """The task model with the prompt file's settings. One that the config states otherwise is an InputError."""
    for setting in _settings(prompt):
        key = re.search(rf"\b{re.escape(setting.key)}[\"']?\s*:", prompt.text)
        place = (
            f"{prompt.path}:{prompt.text.count(chr(10), 0, key.start() if key else 0) + 1}: `{setting.key}`"
        )
        try:
            model = _with(model, setting, config_path)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(f"{place} cannot be sent: {problem.rstrip('.')}.") from None
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                f"{place} does not have the form that this kind of file gives it. Correct it."
            ) from None
    return model


def _with(model: ModelConfig, setting: _Setting, config_path: str) -> ModelConfig:
    name = setting.name
    try:
        value = setting.read()
    except _DefinedInCode as error:
        if name in model.options:
            return model
        raise ValueError(
            f"{error}. Give `{name}` under the task model's `options` in {config_path}"
        ) from None
    if variable := re.search(r"\$\{(?:env|file):[^}]*\}", str(value), re.IGNORECASE):
        raise ValueError(f"`{variable[0]}` is not read here. Write the value itself")
    if value is None or (value == _NO_EFFECT.get(name) and name not in model.options):
        return model
    if model.provider == "anthropic":
        name, value = _for_anthropic(name, value)
    data = model.model_dump(exclude_unset=True)
    section = data if name in _OWN_KEYS else data.setdefault("options", {})
    if section.get(name) not in (None, value):
        raise ValueError(
            f"this is {_brief(value)}, but the task model's `{name}` in {config_path} is {_brief(section[name])}. "
            "The file's value is what runs, so remove the other. To use another, change it in this file"
        )
    section[name] = value
    return ModelConfig.model_validate(data)


def _brief(value: Any) -> str:
    text = json.dumps(value, default=str)
    return text if len(text) <= 40 else text[:37] + "..."


def _for_anthropic(name: str, value: Any) -> tuple[str, Any]:
    if name == "stop":
        return "stop_sequences", [value] if isinstance(value, str) else value
    if name == "tools":
        return name, [_anthropic_tool(tool["function"]) if "function" in tool else tool for tool in value]
    if name == "tool_choice" and isinstance(value, str):
        return name, {"type": "any" if value == "required" else value}
    if name == "tool_choice" and "function" in value:
        return name, {"type": "tool", "name": value["function"]["name"]}
    if name == "response_format" and value["type"] == "json_schema":
        return "output_config", {"format": {"type": "json_schema", "schema": value["json_schema"]["schema"]}}
    if name == "response_format" or name in _NOT_IN_ANTHROPIC:
        raise ValueError(
            "Anthropic's API has no such setting. Remove it, or use the provider that the file is for"
        )
    return name, value


def _anthropic_tool(function: dict[str, Any]) -> dict[str, Any]:
    tool = {key: value for key, value in function.items() if key != "parameters"}
    return tool | {"input_schema": function.get("parameters", {"type": "object"})}


def _settings(prompt: Prompt) -> Iterator[_Setting]:
    header, suffix = header_of(prompt), prompt.suffix.lower()
    if suffix == ".prompty":
        yield from _of_prompty(header, prompt)
    elif suffix == ".prompt" and prompt.dialect == "handlebars":
        yield from _of_dotprompt(header)
    else:
        yield from _of_any_file(header)


def _of_any_file(header: dict[str, Any]) -> Iterator[_Setting]:
    """GitHub's `.prompt.yml`, and a request saved as it is."""
    yield from _parameters(header.get("modelParameters"))
    for setting in _parameters(header):
        # A list of names is the tools of an editor or a coding agent, which no request holds.
        is_names = setting.name == "tools" and "messages" not in header
        if setting.key == "responseFormat":
            yield _Setting("response_format", setting.key, lambda: _github_format(header))
        elif setting.name in REQUEST_FIELDS and not is_names:
            yield setting


def _github_format(header: dict[str, Any]) -> dict[str, Any]:
    if header["responseFormat"] != "json_schema":
        return {"type": header["responseFormat"]}
    schema = header["jsonSchema"]
    return {"type": "json_schema", "json_schema": json.loads(schema) if isinstance(schema, str) else schema}


def _of_prompty(header: dict[str, Any], prompt: Prompt) -> Iterator[_Setting]:
    header = _with_files(header, {include.name: (include.text, include.path) for include in prompt.includes})
    model = as_mapping(header.get("model"))
    if model.get("api", model.get("apiType", "chat")) not in ("chat", "responses"):
        raise InputError(
            f"{prompt.path}: only a Prompty with `api: chat` can be sent. Use an `application` for it."
        )
    options = dict(as_mapping(model.get("options")))
    for section in (model.get("parameters"), options.pop("additionalProperties", None), options):
        yield from _parameters(section)
    if header.get("tools"):
        yield _Setting("tools", "tools", lambda: _prompty_tools(header["tools"]))
    # In the first version of the format, whose model has a `configuration`, outputs are only a description.
    if header.get("outputs") and not {"api", "configuration", "parameters"} & model.keys():
        yield _Setting("response_format", "outputs", lambda: _prompty_format(header["outputs"]))


def _prompty_tools(tools: Any) -> list[dict[str, Any]]:
    if isinstance(tools, dict):
        tools = [{"name": name, **tool} for name, tool in tools.items()]
    written = []
    for tool in tools:
        if tool.get("kind") != "function" or tool.get("bindings"):
            raise _DefinedInCode(f"only running your code tells what `{tool.get('name')}` sends")
        function = {key: tool[key] for key in ("name", "description", "strict") if tool.get(key)}
        if tool.get("parameters"):
            function["parameters"] = schemas.from_properties(tool["parameters"], strict="strict" in function)
        written.append({"type": "function", "function": function})
    return written


def _prompty_format(outputs: Any) -> dict[str, Any]:
    schema = schemas.from_properties(outputs, strict=True)
    return {
        "type": "json_schema",
        "json_schema": {"name": "structured_output", "strict": True, "schema": schema},
    }


def _of_dotprompt(header: dict[str, Any]) -> Iterator[_Setting]:
    # `version` picks the model, which the config names.
    yield from (setting for setting in _parameters(header.get("config")) if setting.name != "version")
    if header.get("tools"):
        yield _Setting("tools", "tools", _dotprompt_tools)
    if header.get("output"):
        yield _Setting("response_format", "output", lambda: _dotprompt_format(header["output"]))


def _dotprompt_tools() -> None:
    raise _DefinedInCode("these are names of tools that your code defines")


def _dotprompt_format(output: dict[str, Any]) -> dict[str, Any] | None:
    kind = output.get("format", "json" if output.get("schema") else "text")
    if kind == "text":
        return None
    if kind != "json":
        raise ValueError(f"the format `{kind}` cannot be sent. Measure this prompt through an `application`")
    if not output.get("schema"):
        return {"type": "json_object"}
    try:
        schema = schemas.from_picoschema(output["schema"])
    except ValueError as error:
        raise _DefinedInCode(str(error)) from None
    return {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}}


def _parameters(section: Any) -> Iterator[_Setting]:
    for key, value in as_mapping(section).items():
        name = usual_name(str(key))
        if name != "stream":  # it changes how a reply arrives, and not what it says
            yield _Setting(name, str(key), partial(copy.deepcopy, value))


def _with_files(value: Any, files: dict[str, tuple[str, str]]) -> Any:
    """`value` with each `${file:...}` that was read replaced by what the file holds."""
    if isinstance(value, dict):
        return {key: _with_files(each, files) for key, each in value.items()}
    return load_settings(*files[value]) if isinstance(value, str) and value in files else value
