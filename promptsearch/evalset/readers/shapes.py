"""Finds the cases in a JSON or YAML document, and flattens promptfoo's `vars` and `assert`."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from promptsearch.config.evals import FILE
from promptsearch.config.section import as_list
from promptsearch.errors import InputError
from promptsearch.evalset.names import KNOWN_NAMES, SPLIT_NAMES, plain
from promptsearch.evalset.readers.interface import FileRow

# The keys under which a document usually keeps its cases.
_LISTS = ("tests", "cases", "examples", "data", "rows", "samples", "items", "records", "testdata")
_MOST_COMBINATIONS = 100  # lists multiply, so one short test could otherwise make millions of cases
_KEPT_KEYS = ("id", "group", "split", "must_not_regress", "expected", "metadata")


class MappingWithLine(dict[str, Any]):
    """A mapping that knows where it stands in its file."""

    line: int


def document_rows(document: Any, path: str, line: int = 1) -> Iterator[FileRow]:
    """The rows of a whole document that starts on `line`: one case, a list, or a list for each split."""
    settings = document if isinstance(document, dict) else {}
    lists = {name: value for name, value in settings.items() if isinstance(value, list)}
    lists = {name: items for name, items in lists.items() if all(isinstance(item, dict) for item in items)}
    by_split = {name: items for name, items in lists.items() if plain(name) in SPLIT_NAMES}
    named = [items for name, items in lists.items() if plain(name) in _LISTS]
    if len(settings) == 1 and not named and plain(next(iter(settings))) not in KNOWN_NAMES:
        named = list(lists.values())
    if len(named) > 1 or ("tests" in settings and "tests" not in lists):
        raise InputError(f"{path}: expected one list of cases. If they are in another file, name that file.")
    if not (by_split or named or isinstance(document, list)):
        yield from case_rows(document, f"{path}:{line}")
        return
    cases = named[0] if named else document
    for split, items in (by_split or {"": cases}).items():
        for number, item in enumerate(items, 1):
            place = (
                f"{path}:{item.line}"
                if isinstance(item, MappingWithLine)
                else f"{path}: {split or 'case'} {number}"
            )
            for row in case_rows(item, place, settings if named else None):
                yield FileRow(place, {"split": split} | row.cells) if split else row


def case_rows(item: Any, place: str, config: dict[str, Any] | None = None) -> Iterator[FileRow]:
    """The rows of one item, several for some promptfoo tests. `config` is what stands around the list."""
    if not isinstance(item, dict):
        raise InputError(f'{place}: expected a case, such as {{"input": ..., "expected": ...}}.')
    if isinstance(item.get("vars"), dict) or (config and "defaultTest" in config):
        yield from _promptfoo_rows(item, place, config or {})
    else:
        yield FileRow(place, item)


def _promptfoo_rows(test: dict[str, Any], place: str, config: dict[str, Any]) -> Iterator[FileRow]:
    """The rows of a promptfoo test, with the variables and checks of `defaultTest` added."""
    variables: dict[str, Any] = {}
    checks: list[Any] = []
    for each in (config.get("defaultTest") or {}, test):
        if not isinstance(each, dict) or not isinstance(each.get("vars") or {}, dict):
            raise InputError(
                f"{place}: `vars` and `defaultTest` cannot come from another file. Write them here."
            )
        options = each["options"] if isinstance(each.get("options"), dict) else {}
        for name in ("transform", "transformVars", "assertScoringFunction", "prefix", "suffix"):
            if name in each or name in options:
                raise InputError(f"{place}: promptfoo's `{name}` is not supported. Remove it.")
        variables |= each.get("vars") or {}
        checks += as_list(each.get("assert") or [])
    # promptfoo makes one case of each combination of variables that are lists of text.
    choices = {
        name: value if isinstance(value, list) and value and isinstance(value[0], str) else [value]
        for name, value in variables.items()
    }
    if math.prod(map(len, choices.values())) > _MOST_COMBINATIONS:
        raise InputError(
            f"{place}: the lists in `vars` make over {_MOST_COMBINATIONS} cases. Write them out."
        )
    # A test's other keys, such as `description`, get the prefix that hides them from the prompt.
    others = {name: value for name, value in test.items() if name not in ("vars", "assert")}
    rest = {name if name in _KEPT_KEYS else f"__{name}": value for name, value in others.items()}
    for values in itertools.product(*choices.values()):
        if any(isinstance(value, str) and value.startswith(FILE) for value in values):
            raise InputError(f"{place}: a variable cannot be read from `{FILE}`. Put its text in the case.")
        cells = rest | dict(zip(choices, values, strict=True))
        yield FileRow(place, cells | {"assert": [_resolve_ref(check, config, place) for check in checks]})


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
