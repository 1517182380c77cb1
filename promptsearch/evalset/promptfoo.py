"""Turns promptfoo's tests into flat rows: it adds `defaultTest`, follows `file://` and expands lists."""

import itertools
import math
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from promptsearch.config.evals import FILE
from promptsearch.config.project import Project
from promptsearch.config.section import as_list
from promptsearch.errors import InputError
from promptsearch.evalset.cells import is_empty
from promptsearch.evalset.images import FILE_NAME
from promptsearch.evalset.names import plain
from promptsearch.evalset.omissions import Omissions
from promptsearch.evalset.readers import read_rows
from promptsearch.evalset.readers.interface import FileRow, ReadOptions
from promptsearch.evalset.request_settings import provider_settings
from promptsearch.files import read_text
from promptsearch.prompt.prompt import as_text

_MOST_COMBINATIONS = 100  # lists multiply, so one short test could otherwise make millions of cases
_DEFAULT_EDITS = 5  # promptfoo's threshold for a `levenshtein` assertion that states none
_KEPT_KEYS = ("id", "group", "split", "must_not_regress", "expected", "metadata")
# What would change a test's request or verdict in promptfoo, and is not built here.
_CONFIG_LACKS = ("scenarios", "extensions", "nunjucksFilters", "redteam")
_TEST_LACKS = ("threshold", "provider", "providers", "prompts", "providerOutput", "assertScoringFunction")
_COLUMN_LACKS = ("__prefix", "__suffix", "__threshold", "__providerOutput")
# The options that are read, or change no result. `provider` is the judge, which search.yaml names.
_HARMLESS_OPTIONS = ("disableDefaultAsserts", "disableVarExpansion", "provider", "runSerially", "repeat")
_TEXT_SUFFIXES = re.compile(r"\.(txt|md|mdx|rst|html?|xml|json|jsonl|csv|tsv|sql|log|eml|j2)$", re.IGNORECASE)


class PromptfooTests:
    """Reads one evalset file. Rows that are not promptfoo's pass through as they are."""

    def __init__(self, project: Project, path: str, options: ReadOptions, omissions: Omissions) -> None:
        self._project, self._path, self._options, self._omissions = project, path, options, omissions
        self._defaults: dict[str, Any] | None = None
        self.files = {path: None}
        """Every file that was read, in order."""
        self.settings: dict[str, Any] = {}
        """What the config's provider sends with each test."""

    def rows(self) -> Iterator[FileRow]:
        for row in read_rows(self._project.tree, self._path, self._options):
            if row.promptfoo is None:
                self._note_columns(row)
                yield row
            elif FILE in row.cells:
                for inner in self._rows_in(row.cells[FILE], row.place):
                    yield from self._flattened(self._as_test(inner), inner.place, row.promptfoo)
            else:
                yield from self._flattened(row.cells, row.place, row.promptfoo)

    def _as_test(self, row: FileRow) -> dict[str, Any]:
        """A row of a file that `tests` names. In a table, the ordinary columns are the variables."""
        if FILE in row.cells:
            raise InputError(f"{row.place}: this file of tests names another. List both in {self._path}.")
        if row.promptfoo is not None or "assert" in row.cells:
            return row.cells
        self._note_columns(row)
        special = {name: cell for name, cell in row.cells.items() if name.startswith("__")}
        return special | {"vars": {name: cell for name, cell in row.cells.items() if name not in special}}

    def _note_columns(self, row: FileRow) -> None:
        for name in _COLUMN_LACKS:
            if not is_empty(row.cells.get(name)):
                self._omissions.add(name, row.place)

    def _flattened(self, test: dict[str, Any], place: str, config: Mapping[str, Any]) -> Iterator[FileRow]:
        defaults = self._default_test(config)
        own_options = self._mapping(test.get("options"), place)
        options = self._mapping(defaults.get("options"), place) | own_options
        lacking = [name for name in (*_TEST_LACKS, "transform") if name in test or name in defaults]
        for name in (*lacking, *(name for name in options if name not in _HARMLESS_OPTIONS)):
            self._omissions.add(name, place)

        shared = [] if own_options.get("disableDefaultAsserts") else as_list(defaults.get("assert") or [])
        checks = [self._check(each, config, place) for each in (*shared, *as_list(test.get("assert") or []))]
        variables = self._mapping(defaults.get("vars"), place) | self._mapping(test.get("vars"), place)
        # A test's other keys, such as `description`, get the prefix that hides them from the prompt.
        rest = {
            name if name in _KEPT_KEYS or name.startswith("__") else f"__{name}": value
            for name, value in test.items()
            if name not in ("vars", "assert")
        }
        for chosen in _combinations(variables, place, expand=not options.get("disableVarExpansion")):
            values = _cross_filled({name: self._value(value, place) for name, value in chosen.items()})
            yield FileRow(place, rest | values | {"assert": checks}, {"variables": tuple(values)})

    def _default_test(self, config: Mapping[str, Any]) -> dict[str, Any]:
        if self._defaults is None:
            self._defaults = self._mapping(config.get("defaultTest"), self._path)
            self.settings = provider_settings(config)
            for name in filter(config.get, _CONFIG_LACKS):
                self._omissions.add(name, self._path)
        return self._defaults

    def _mapping(self, value: Any, place: str) -> dict[str, Any]:
        """A mapping that is written out, or is the content of the file that `value` names."""
        if isinstance(value, str):
            rows = list(self._rows_in(value, place))
            value = rows[0].cells if len(rows) == 1 else rows
        if not isinstance(value, dict | None):
            raise InputError(f"{place}: `vars`, `options` and `defaultTest` each hold `key: value` lines.")
        return value or {}

    def _check(self, check: Any, config: Mapping[str, Any], place: str) -> Any:
        check = _resolve_ref(check, config, place)
        if not isinstance(check, dict):
            return check
        if str(check.get("type")).endswith("levenshtein"):
            check = {"threshold": _DEFAULT_EDITS} | check
        if isinstance(value := check.get("value"), str) and value.startswith(FILE):
            # promptfoo starts from its config's folder, and an eval from that of search.yaml.
            start = posixpath.dirname(self._project.config_path) or "."
            check = check | {"value": FILE + posixpath.relpath(self._resolved(value), start)}
        return check

    def _value(self, value: Any, place: str) -> Any:
        """A variable's value, which may be the text of a file."""
        if not (isinstance(value, str) and value.startswith(FILE)):
            return value
        path = self._resolved(value)
        if FILE_NAME.fullmatch(path):
            return value  # it is read with the case's other images
        if not _TEXT_SUFFIXES.search(path) or self._project.tree.size(path) is None:
            raise InputError(
                f"{place}: a variable's `{FILE}` must name one text file or image that is committed, and not "
                "a PDF, YAML, a script or a pattern. Put its text in the case."
            )
        self.files[path] = None
        return read_text(self._project.tree, path).strip()

    def _rows_in(self, reference: str, place: str) -> Iterator[FileRow]:
        if re.search(r"^(?!file)\w+://|\.(py|[cm]?[jt]s)(:\w+)?$", reference):
            raise InputError(
                f"{place}: tests cannot come from a script or an address. Save them as a file, and commit it."
            )
        pattern, _, sheet = self._resolved(reference).partition("#")
        for path in self._matching(pattern) or [pattern]:
            self.files[path] = None
            yield from read_rows(self._project.tree, path, self._options._replace(sheet=sheet or None))

    def _matching(self, pattern: str) -> list[str]:
        if "*" not in pattern:
            return []
        files = self._project.tree.files(posixpath.dirname(pattern.partition("*")[0]) or ".")
        if "**" not in pattern:
            files = [path for path in files if path.count("/") == pattern.count("/")]
        return [path for path in files if fnmatchcase(path, pattern.replace("**/", "*"))]

    def _resolved(self, reference: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self._path), reference.removeprefix(FILE)))
        if path.startswith(("/", "../")):
            raise InputError(f"{self._path}: a `{FILE}` path leads out of the repository. Copy that file in.")
        return path


def variables_of(rows: Iterable[FileRow]) -> set[str] | None:
    """The columns that are promptfoo's variables, or None when these rows are not tests with assertions."""
    variables: set[str] = set()
    has_assertions = False
    for row in rows:
        written = [as_text(cell) for name, cell in row.cells.items() if name.startswith("__expected")]
        has_assertions = has_assertions or bool(written or (row.promptfoo and row.cells["assert"]))
        if row.promptfoo is not None:
            variables.update(row.promptfoo["variables"])
        elif written:
            # In a table on its own, `expected` means what it says, unless an assertion reads it.
            is_read = any(re.search(r"\{\{\s*expected\b", text) for text in written)
            variables.update(name for name in row.cells if is_read or plain(name) != "expected")
    return set(map(plain, variables)) if has_assertions else None


def _combinations(variables: dict[str, Any], place: str, *, expand: bool) -> Iterator[dict[str, Any]]:
    """promptfoo makes one case of each combination of the variables that are lists of text."""
    choices = {
        name: value if expand and isinstance(value, list) and value and isinstance(value[0], str) else [value]
        for name, value in variables.items()
    }
    if math.prod(map(len, choices.values())) > _MOST_COMBINATIONS:
        raise InputError(
            f"{place}: the lists in `vars` make over {_MOST_COMBINATIONS} cases. Write them out."
        )
    return (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))


def _cross_filled(variables: dict[str, Any]) -> dict[str, Any]:
    """Fills `{{name}}` in one variable from another, once. Nothing else in a case is read as a template."""

    def filling(found: re.Match[str]) -> str:
        return as_text(variables[found[1]]) if found[1] in variables else found[0]

    return {
        name: re.sub(r"\{\{\s*(\w+)\s*\}\}", filling, value) if isinstance(value, str) else value
        for name, value in variables.items()
    }


def _resolve_ref(check: Any, config: Any, place: str) -> Any:
    """The check itself, or the one in this file that its `$ref` points at."""
    if not (isinstance(check, dict) and "$ref" in check):
        return check
    for key in str(check["$ref"]).removeprefix("#/").split("/"):
        if not (isinstance(config, dict) and key in config):
            raise InputError(
                f"{place}: a `$ref` points at nothing in this file. Write the check in its place."
            )
        config = config[key]
    return config
