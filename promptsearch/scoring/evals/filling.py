"""Fills a case's columns into an eval's value. What a case holds is never read as a template."""

import re
from collections.abc import Mapping
from typing import Any

from promptsearch.config.evals import TEMPLATE_TAG
from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import as_text
from promptsearch.prompt.template import ENGINES, TemplateEngine, TemplateError
from promptsearch.scoring.evals.interface import Unfit

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+(?:\.\w+)*)\s*\}\}")
_IN_ONE_BRACE = re.compile(r"(?<!\{)(?<!\\[pPN])\{([^\W\d]\w*)[\w.\[\]]*\}(?!\})")
_UNICODE_CLASS = re.compile(r"(\\[pPN])\{([^{}]*)\}")
_VERBATIM = re.compile(r"\{%-?\s*raw\b")


def whole_cell(text: str, case: Case) -> Any:
    """The cell as it is, a list included, when the text is only its placeholder. Otherwise None."""
    whole = _PLACEHOLDER.fullmatch(text)
    return _look_up(whole[1], _cells(case)) if whole else None


def fill(text: str, case: Case, engine: TemplateEngine, *, as_pattern: bool = False) -> str:
    """Renders the text with the prompt's engine. In a pattern, a column's text stands for itself."""
    if "{" not in text and "$" not in text:
        return text
    cells = _cells(case)
    if TEMPLATE_TAG.search(text):
        # `{{name}}` is understood beside every prompt, so that checks can be shared between prompts.
        engine = engine if _has_double_braces(engine) else ENGINES["jinja"]
        template, values = _with_text_cells(text, cells, as_pattern)
    elif _has_double_braces(engine):
        template, values = "", {}
    else:
        template = engine.repair(_UNICODE_CLASS.sub(r"\1{{\2}}", text), ())
        values = {name: _as_shown(cell, as_pattern) for name, cell in cells.items()}

    names: frozenset[str] = frozenset()
    try:
        names = engine.variables(template)
        filled = engine.render(template, values) if names or TEMPLATE_TAG.search(text) else text
    except TemplateError:  # its words may quote the case, which may be sealed
        if missing := names - values.keys():
            raise Unfit(f"uses `{min(missing)}`, and the case has no such column. Add it.") from None
        raise Unfit(
            "has a value that cannot be filled in with this case. Correct the template, give the case the "
            "fields that it reads, or put literal braces between `{% raw %}` and `{% endraw %}`."
        ) from None
    for found in () if _VERBATIM.search(text) else _IN_ONE_BRACE.finditer(text):
        if found[1] in cells and found[1] not in names:
            raise Unfit(f"would leave `{found[0]}` unfilled. Write `{{{found[0]}}}`.")
    return filled


def _cells(case: Case) -> dict[str, Any]:
    given = ({"expected": next(iter(case.expected), None)}, case.row, case.variables)
    return {name: cell for cells in given for name, cell in cells.items() if cell is not None}


def _look_up(path: str, cells: Mapping[str, Any]) -> Any:
    found: Any = cells
    for name in [path] if path in cells else path.split("."):
        found = found.get(name) if isinstance(found, Mapping) else None
    return found


def _with_text_cells(text: str, cells: Mapping[str, Any], as_pattern: bool) -> tuple[str, dict[str, Any]]:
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
    """A number stays one, for a format such as `{price:.2f}`."""
    if as_pattern:
        return re.escape(as_text(cell))
    return cell if type(cell) in (int, float) else as_text(cell)


def _has_double_braces(engine: TemplateEngine) -> bool:
    return bool(engine.variables("{{name}}"))
