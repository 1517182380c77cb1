"""What a prompt file holds beside its messages: front matter, or the keys beside `messages`."""

import re
from collections.abc import Iterator
from typing import Any

from promptsearch import yaml_document
from promptsearch.errors import InputError
from promptsearch.prompt.formats.message_list import system_key
from promptsearch.prompt.formats.role_marks import split_header
from promptsearch.prompt.formats.text import split_front_matter
from promptsearch.prompt.prompt import Prompt
from promptsearch.prompt.strings import json_string

# Your own code may read any other key, so only these are known to leave a reply as it is.
_DESCRIPTIVE = re.compile(
    r"(?:(?:display|prompt|last)[_-]?)?"
    r"(?:name|title|id|description|summary|version|revision|author|owner|maintainer|team|tag|label|category|status"
    r"|licen[cs]e|note|comment|changelog|date|created|updated|modified|edited|reviewed|metadata)s?(?:[_-]?(?:at|by|on))?",
    re.IGNORECASE,
)
_TEST_DATA = ("sample", "testData", "evaluators")
_SETTING_WORD = re.compile(r"model|temperature|token|top_?[pk]|param|config|option", re.IGNORECASE)
_MODEL_NAME = re.compile(r"model(?:\.(?:id|name|configuration\.(?:name|model|azure_deployment)))?")


def header_of(prompt: Prompt) -> dict[str, Any]:
    """The front matter, or the keys beside `messages`."""
    suffix = prompt.suffix.lower()
    is_prompt_file = suffix in (".prompty", ".prompt")
    if suffix in (".json", ".yaml", ".yml"):
        header = load_settings(prompt.text, prompt.path, is_json=suffix == ".json")
    else:
        try:
            header = load_settings(_front_matter(prompt), prompt.path)
        except InputError:
            if is_prompt_file:
                raise
            return {}  # elsewhere front matter need not be YAML
    return yaml_document.as_mapping(header)


def load_settings(text: str, path: str, *, is_json: bool = False) -> Any:
    """Reads JSON or YAML."""
    if is_json or path.endswith(".json"):
        return json_string.load(text, path)
    node = yaml_document.compose(text, path)
    return yaml_document.construct(node, path) if node else None


def changed_settings(text: Prompt, original: Prompt) -> dict[str, Any]:
    """By dotted key, the new value of each key that differs and may change a reply. A removed one has None."""
    old, new = _stated(original), _stated(text)
    return {
        key: new.get(key) for key in old | new if old.get(key) != new.get(key) and not is_descriptive(key)
    }


def stated_beside(prompt: Prompt) -> dict[str, Any]:
    """The header, less the messages that are sent and any test data."""
    # Front matter that is no YAML is taken line by line.
    header = header_of(prompt) or dict(re.findall(r"(?m)^\s*([\w.-]+) *:(.*)", _front_matter(prompt)))
    sent = ("messages", "system") if system_key(header) else ("messages",)
    return {key: value for key, value in header.items() if key not in (*sent, *_TEST_DATA)}


def names_model(key: str) -> bool:
    """Whether a dotted key holds a model's name."""
    return _MODEL_NAME.fullmatch(key) is not None


def is_model(stated: object, model: str) -> bool:
    """Whether a file names this model, with or without its provider, as in `openai/gpt-6-luna`."""
    return f"/{stated}".endswith(f"/{model}")


def _front_matter(prompt: Prompt) -> str:
    split = split_header if prompt.suffix.lower() in (".prompty", ".prompt") else split_front_matter
    return split(prompt.text)[0].rstrip().removesuffix("---")


def _stated(prompt: Prompt) -> dict[str, Any]:
    return dict(_leaves(stated_beside(prompt), ""))


def _leaves(section: dict[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def is_descriptive(key: str) -> bool:
    """Whether a dotted key only tells people about the prompt."""
    top, _, rest = key.partition(".")
    return _DESCRIPTIVE.fullmatch(top) is not None and not _SETTING_WORD.search(rest)
