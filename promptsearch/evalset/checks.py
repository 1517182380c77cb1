"""Reads a case's own checks, in promptsearch's forms and in promptfoo's.

No message here quotes a cell, since it may be holdout text.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from promptsearch.config.evals import FILE, GRADED, TYPES, EvalConfig
from promptsearch.config.section import BadKey, as_list
from promptsearch.errors import InputError
from promptsearch.evalset.cells import as_word, is_empty
from promptsearch.evalset.commas import comma_separated
from promptsearch.evalset.omissions import Omissions
from promptsearch.prompt.prompt import as_text

# promptfoo's short form of a check: `[not-]type[(threshold)][:value]`.
_SHORTHAND = re.compile(
    r"(not-)?(trajectory:[a-z-]+|similar:(?:cosine|dot|euclidean)|[a-z][a-z0-9-]*)(?:\((\d*\.?\d+)\))?(?::(.*))?",
    re.DOTALL,
)
_ALIASES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
# promptfoo's other types. Read as text to equal, they would fail every output without a word.
_OTHER_TYPES = re.compile(
    r"javascript|ruby|webhook|similar(:[a-z]+)?|factuality|g-eval|moderation|classifier|cost|latency|pi"
    r"|bleu|gleu|meteor|rouge-n|perplexity(-score)?|select-best|max-score|guardrails|word-count|finish-reason"
    r"|(is|contains)-(sql|xml|html|refusal)|(is-valid|model-graded|context|trace|tool-call)-[a-z0-9-]+"
    r"|(answer|conversation)-relevance|(agent|search)-rubric|skill-used|assert-set|trajectory(:[a-z-]+)?"
)
_OTHER_KEYS = ("transform", "contextTransform", "rubricPrompt", "provider", "config")
_EDITS_IN_SHORTHAND = 0.75  # promptfoo's threshold for a bare `levenshtein:`, which allows no edit


def read_checks(
    cells: Mapping[str, Any], columns: Sequence[str], place: str, omissions: Omissions
) -> list[EvalConfig]:
    """The checks in a row's `columns`. Those that promptsearch lacks are added to `omissions`."""
    try:
        entries = (_supported(entry, place, omissions) for entry in _entries(cells, columns))
        return [_check(json.dumps(entry)) for entry in entries if entry is not None]
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        key = cause.key if isinstance(cause, BadKey) else ".".join(map(str, fault["loc"]))
        problem = f"{f'`{key}`: ' if key else ''}{cause or fault['msg']}"
        raise InputError(f"{place}: a check is not valid: {problem}") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{place}: a check is `type: value` text, with every quote closed, or a JSON object. "
            f"The types are {', '.join(TYPES)}."
        ) from None


def _entries(cells: Mapping[str, Any], columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each check of a row, in any of its written forms, as an entry of `evals`."""
    for column in columns:
        cell = cells.get(column)
        is_promptfoo = column.startswith("__")
        if not is_promptfoo and isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
            cell = json.loads(cell)
        for written in as_list(cell):
            if is_empty(written):
                continue
            if is_promptfoo:
                yield _expectation(as_text(written).strip(), _configured_threshold(cells, column))
            elif isinstance(written, dict):
                yield {"name" if key == "metric" else key: value for key, value in written.items()}
            elif entry := _shorthand(as_text(written).strip()):
                yield entry
            else:
                raise ValueError


def _expectation(text: str, threshold: str | None) -> dict[str, Any]:
    """A cell of an `__expected` column. Text that names no type is an answer to equal."""
    entry = _shorthand(text) or {"type": "equals", "value": text}
    kind = entry["type"].removeprefix("not-")
    if threshold and kind in GRADED:
        entry["threshold"] = threshold
    if kind == "levenshtein" and entry["threshold"] is None:
        entry["threshold"] = _EDITS_IN_SHORTHAND
    return entry


def _configured_threshold(cells: Mapping[str, Any], column: str) -> str | None:
    """What a `__config:__expectedN:threshold` column sets. promptfoo counts only the filled checks for N."""
    filled = [name for name, cell in cells.items() if name.startswith("__expected") and not is_empty(cell)]
    number = filled.index(column) + 1
    threshold = as_word(cells.get(f"__config:__expected{number}:threshold"))
    if threshold is None and number == 1:
        return as_word(cells.get("__config:__expected:threshold"))
    return threshold


def _shorthand(text: str) -> dict[str, Any] | None:
    if text.startswith(FILE) and (script := re.search(r"\.(py|[cm]?[jt]s)(:\w+)?$", text)):
        return {"type": "python" if script[1] == "py" else "javascript", "value": text}
    found = _SHORTHAND.fullmatch(text)
    if found is None:
        return None
    negation, name, threshold, written = found.groups("")
    kind = _ALIASES.get(name, name)
    if kind not in TYPES and not _OTHER_TYPES.fullmatch(kind):
        return None
    value: str | list[str] | None = written.strip() or None
    if kind.endswith(("-any", "-all")) and '"' in written:
        value = comma_separated(written)
    return {"type": negation + kind, "threshold": threshold or None, "value": value}


def _supported(entry: dict[str, Any], place: str, omissions: Omissions) -> dict[str, Any] | None:
    """The entry without the keys that promptsearch lacks, or None when it lacks the whole check."""
    kind = str(entry.get("type")).removeprefix("not-")
    if kind not in TYPES and (kind == "human" or _OTHER_TYPES.fullmatch(kind)):
        omissions.add(kind, place)
        return None
    if kind == "python" and not re.search(r"\.py(:\w+)?$", str(entry.get("value"))):
        omissions.add("inline-python", place)
        return None
    lacking = [key for key in _OTHER_KEYS if key in entry and key not in EvalConfig.model_fields]
    for key in lacking:
        omissions.add(key, place)
    return {key: value for key, value in entry.items() if key not in lacking}


@lru_cache(maxsize=1024)
def _check(entry: str) -> EvalConfig:
    """Parses an entry. It is cached so that the many rows with the same check share one object."""
    return EvalConfig.model_validate(json.loads(entry))
