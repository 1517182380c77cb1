"""Tells a model that a project only offers, as in a UI's list, from one that it sets."""

import re
from functools import cache, cached_property

from promptsearch.prompt.uses.model_names import OTHER_JOB
from promptsearch.prompt.uses.production import Production

_NAME = r"(?:models|options|choices|model_?(?:list|names|ids))[\"']?"
_ITEMS = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
_MENU = re.compile(
    rf"(?im){_NAME}(?:: [\w.<>\[\] ]{{1,60}})?\s*[:=][\s{{]*{_ITEMS}"  # `MODELS: Model[] = [...]`
    rf"|(?:select|dropdown|radio)\w*\([^()\[\]]*{_ITEMS}"  # `selectbox("Model", [...])`
    rf"|{_NAME}:(?:\s*\n *- (?:(?:id|value): )?\S+$(?:\n +(?:label|name|title|description):.*)*)+"  # YAML
    r"|<\w*(?:option|item)\b[^<>]*>"  # `<option value="...">`
)
_MENU_FILE = re.compile(r"(?i)(models|options|choices)\.json$")
_VARIABLE = r"([A-Z_]*(?:MODEL|DEPLOYMENT)\w*)"
_READ = re.compile(rf"(?:environ|[gG]etenv|\benv|\bENV)(?:\.get)?\W{{1,2}}{_VARIABLE}")
_LISTED = re.compile(rf"(?m)^{_VARIABLE}=")
"""A settings class reads its variables without naming them, but `.env.example` lists them."""


class Menus:
    """The lists of models to choose from."""

    def __init__(self, files: Production) -> None:
        self._files = files
        self._lines = cache(self._read_lines)

    def only_offer(self, name: str, place: str) -> bool:
        """Whether the name stands in a menu there. Unless the environment gives the model, a menu may be its source."""
        path, _, line = place.rpartition(":")
        whole, rest = ("".join(lines[int(line) - 1 : int(line)]) for lines in self._lines(path))
        return name in whole and name not in rest and self._is_set_by_environment

    def _read_lines(self, path: str) -> tuple[list[str], list[str]]:
        """The lines of a file, with its menus and without them."""
        text = self._files.live_text(path)
        is_all_menu = _MENU_FILE.search(path) and text.lstrip().startswith("[")
        rest = "" if is_all_menu else _MENU.sub(lambda found: "\n" * found[0].count("\n"), text)
        return text.split("\n"), rest.split("\n")

    @cached_property
    def _is_set_by_environment(self) -> bool:
        variables = (
            name
            for path in self._files.with_settings
            for name in (_LISTED if ".env" in path else _READ).findall(self._files.live_text(path))
        )
        return not all(map(OTHER_JOB.search, variables))
