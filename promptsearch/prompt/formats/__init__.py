"""The ways a prompt is written in a file, chosen by the file's suffix."""

from promptsearch.prompt.formats.interface import PromptFormat
from promptsearch.prompt.formats.message_list import JsonMessages, YamlMessages
from promptsearch.prompt.formats.prompty import Prompty
from promptsearch.prompt.formats.text import PlainText

_BY_SUFFIX: dict[str, PromptFormat] = {
    ".json": JsonMessages(),
    ".prompty": Prompty(),
    ".yaml": YamlMessages(),
    ".yml": YamlMessages(),
}


def format_of(suffix: str) -> PromptFormat:
    return _BY_SUFFIX.get(suffix.lower(), PlainText())
