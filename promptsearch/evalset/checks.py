"""A case's own checks: entries as in `evals`, or promptfoo's `[not-]type[(threshold)][:value]`."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from promptsearch.config.evals import FILE, TYPES, EvalConfig
from promptsearch.config.section import BadKey
from promptsearch.errors import InputError
from promptsearch.evalset.cells import is_empty
from promptsearch.prompt.prompt import as_text

_SHORTHAND = re.compile(r"(not-)?([a-z][a-z0-9-]*)(?:\((\d*\.?\d+)\))?(?::(.*))?", re.DOTALL)
_ALIASES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
# promptfoo's other types. Read as text to equal, they would fail every output without a word.
_UNSUPPORTED = re.compile(
    r"javascript|ruby|webhook|similar|factuality|g-eval|answer-relevance|moderation|classifier|cost|latency"
    r"|bleu|gleu|meteor|rouge-n|perplexity(-score)?|select-best|max-score|guardrails|word-count|finish-reason"
    r"|(is|contains)-(sql|xml|html|refusal)|(is-valid|model-graded|context|trace|tool-call)-[a-z0-9-]+"
)


def read_checks(cell: Any, place: str, *, or_equals: bool) -> list[EvalConfig]:
    """With `or_equals`, as in an `__expected` column, text that names no type is an answer to equal."""
    try:
        if not or_equals and isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
            cell = json.loads(cell)
        entries = cell if isinstance(cell, list) else [cell]
        return [_check(json.dumps(_entry(each, or_equals))) for each in entries if not is_empty(each)]
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        key = cause.key if isinstance(cause, BadKey) else ".".join(map(str, fault["loc"]))
        problem = f"{f'`{key}`: ' if key else ''}{cause or fault['msg']}"
        raise InputError(f"{place}: a check is not valid: {problem}") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{place}: a check is `type: value` text or a JSON object, with one of the types {', '.join(TYPES)}."
        ) from None


def _entry(entry: Any, or_equals: bool) -> dict[str, Any]:
    if isinstance(entry, dict) and not or_equals:
        return {"name" if key == "metric" else key: value for key, value in entry.items()}
    text = as_text(entry).strip()
    if text.startswith(FILE) and re.search(r"\.py(:\w+)?$", text):
        return {"type": "python", "value": text}
    if found := _SHORTHAND.fullmatch(text):
        negation, name, threshold, value = found.groups("")
        kind = _ALIASES.get(name, name)
        if kind in TYPES or _UNSUPPORTED.fullmatch(kind):
            return {"type": negation + kind, "threshold": threshold or None, "value": value.strip() or None}
    if not or_equals:
        raise ValueError
    return {"type": "equals", "value": text}


@lru_cache(maxsize=1024)
def _check(entry: str) -> EvalConfig:
    """Many rows carry the same check, and then share one object."""
    return EvalConfig.model_validate(json.loads(entry))
