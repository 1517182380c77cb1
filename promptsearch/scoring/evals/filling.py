"""Fills a case's columns into an eval's value. What a case holds is never read as a template."""

import re
from collections.abc import Mapping
from typing import Any

from promptsearch.config.evals import TEMPLATE_TAG
from promptsearch.evalset.case import Case
from promptsearch.evalset.usage import conversions_in
from promptsearch.prompt.prompt import as_text
from promptsearch.prompt.template import ENGINES, Dollar, Format, Jinja, TemplateEngine, TemplateError
from promptsearch.scoring.evals.interface import Unfit

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+(?:\.\w+)*)\s*\}\}")
_IN_ONE_BRACE = re.compile(r"(?<!\{)(?<!\\[pPN])\{([^\W\d]\w*)[\w.\[\]]*\}(?!\})")
_UNICODE_CLASS = re.compile(r"(\\[pPN])\{([^{}]*)\}")
_VERBATIM = re.compile(r"\{%-?\s*raw\b")
_CANNOT_FILL = (
    "has a value that cannot be filled in with this case. Correct the template, give the case the fields "
    "that it reads, or put literal braces between `{% raw %}` and `{% endraw %}`."
)

Cells = Mapping[str, Any]
Filled = tuple[str, frozenset[str]]
"""The text, and the columns that went into it."""


def whole_cell(text: str, case: Case) -> Any:
    """The cell as it is, a list included, when the text is only its placeholder. Otherwise None."""
    whole = _PLACEHOLDER.fullmatch(text)
    return _look_up(whole[1], _cells(case)) if whole else None


def fill(text: str, case: Case, engine: TemplateEngine, *, as_pattern: bool = False) -> str:
    """Renders the text with the prompt's engine. In a pattern, a column's text stands for itself."""
    if "{" not in text:
        return text
    cells = _cells(case)
    try:
        if TEMPLATE_TAG.search(text):
            filled, names = _fill_tags(text, cells, engine, as_pattern)
        else:
            filled, names = _fill_fields(text, cells, engine, as_pattern)
    except (TemplateError, ValueError):  # its words may quote the case, which may be sealed
        raise Unfit(_CANNOT_FILL) from None
    for found in () if _VERBATIM.search(text) else _IN_ONE_BRACE.finditer(text):
        is_placeholder = found[1] in cells or isinstance(engine, Format)
        if is_placeholder and found[1] not in names:
            raise Unfit(f"would leave `{found[0]}` unfilled. Write `{{{found[0]}}}`.")
    return filled


def _fill_tags(text: str, cells: Cells, engine: TemplateEngine, as_pattern: bool) -> Filled:
    """Fills a text that has double braces or Jinja's tags."""
    has_double_braces = engine.variables("{{name}}")
    if not has_double_braces or ("{%" in text and not isinstance(engine, Jinja)):
        engine = ENGINES["jinja"]  # so that checks can be shared between prompts
    template, values = _with_text_cells(text, cells, as_pattern)
    names = engine.variables(template)
    for name, convert in conversions_in(template, names & cells.keys()).items():
        if isinstance(values[name], str):  # a table holds lists and booleans as text
            values[name] = convert(values[name])
    if isinstance(engine, Jinja):
        try:
            return engine.render(template, values), names
        except TemplateError:
            _require(names, values)
            raise
    # Handlebars and Mustache would write nothing for what is missing.
    _require(names, values)
    if any(path.partition(".")[0] in cells for path in _PLACEHOLDER.findall(template)):
        raise Unfit(_CANNOT_FILL)
    return engine.render(template, values), names


def _fill_fields(text: str, cells: Cells, engine: TemplateEngine, as_pattern: bool) -> Filled:
    """Fills `{name}` or `${name}`, if that is the prompt's syntax. Other braces, as in JSON, are text."""
    template = text
    if isinstance(engine, Format):
        template = engine.repair(_UNICODE_CLASS.sub(r"\1{{\2}}", text), ())
    if not (isinstance(engine, Format | Dollar) and (names := engine.variables(template))):
        return text, frozenset()
    _require(names, cells)
    return engine.render(template, {name: _as_shown(cells[name], as_pattern) for name in names}), names


def _require(names: frozenset[str], cells: Cells) -> None:
    if missing := names - cells.keys():
        raise Unfit(f"uses `{min(missing)}`, and the case has no such column. Add it.") from None


def _cells(case: Case) -> dict[str, Any]:
    given = ({"expected": next(iter(case.expected), None)}, case.row, case.variables)
    return {name: cell for cells in given for name, cell in cells.items() if cell is not None}


def _look_up(path: str, cells: Cells) -> Any:
    found: Any = cells
    for name in [path] if path in cells else path.split("."):
        found = found.get(name) if isinstance(found, Mapping) else None
    return found


def _with_text_cells(text: str, cells: Cells, as_pattern: bool) -> tuple[str, dict[str, Any]]:
    """Gives each plain placeholder its cell as JSON writes it. An engine would write `True` and `['a']`."""
    values = dict(cells)

    def renamed(placeholder: re.Match[str]) -> str:
        if (cell := _look_up(placeholder[1], cells)) is None:
            return placeholder[0]
        name = f"cell_at_{placeholder.start()}"
        values[name] = re.escape(as_text(cell)) if as_pattern else as_text(cell)
        return f"{{{{{name}}}}}"

    return text if _VERBATIM.search(text) else _PLACEHOLDER.sub(renamed, text), values


def _as_shown(cell: Any, as_pattern: bool) -> Any:
    """A number stays one, for a format such as `{price:.2f}`, and an object keeps its fields."""
    if isinstance(cell, dict):
        return {name: _as_shown(field, as_pattern) for name, field in cell.items()}
    if as_pattern:
        return re.escape(as_text(cell))
    return cell if type(cell) in (int, float) else as_text(cell)
