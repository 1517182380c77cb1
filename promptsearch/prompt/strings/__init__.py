"""A prompt that is one string in a larger file. It is found by parsing, never by running the file."""

from __future__ import annotations

from promptsearch.prompt.strings.interface import StringHolder
from promptsearch.prompt.strings.python_source import PythonSource
from promptsearch.prompt.strings.yaml_source import YamlSource

HOLDERS: dict[str, StringHolder] = {".py": PythonSource(), ".yaml": YamlSource(), ".yml": YamlSource()}
