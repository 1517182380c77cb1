"""Reads the cells that have a meaning of their own: answers, splits, flags, messages and checks.

No message here quotes a cell, since it may be holdout text.
"""

import json
import re
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from promptsearch.config.evals import FILE, TYPES, EvalConfig
from promptsearch.config.section import BadKey
from promptsearch.errors import InputError
from promptsearch.evalset.case import Split
from promptsearch.evalset.names import SPLIT_NAMES, plain
from promptsearch.prompt.message import ROLES, ChatInput
from promptsearch.prompt.prompt import as_text

_YES = ("true", "yes", "y", "x", "1", "1.0")
_NO = ("false", "no", "n", "0", "0.0")
# promptfoo's short form of a check: `[not-]type[(threshold)][:value]`.
_SHORTHAND = re.compile(r"(not-)?([a-z][a-z0-9-]*)(?:\((\d*\.?\d+)\))?(?::(.*))?", re.DOTALL)
_ALIASES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
# promptfoo's other types. Read as text to equal, they would fail every output without a word.
_UNSUPPORTED = re.compile(
    r"javascript|ruby|webhook|similar|factuality|g-eval|answer-relevance|moderation|classifier|cost|latency"
    r"|bleu|gleu|meteor|rouge-n|perplexity(-score)?|select-best|max-score|guardrails|word-count|finish-reason"
    r"|(is|contains)-(sql|xml|html|refusal)|(is-valid|model-graded|context|trace|tool-call)-[a-z0-9-]+"
)


def is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_word(value: object) -> str | None:
    """A cell as trimmed text, or None when it is empty."""
    return None if is_empty(value) else as_text(value).strip()


def as_answers(value: object) -> list[str]:
    """The accepted answers: several for a list of texts or numbers, and one, in JSON, for other structures."""
    is_several = isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)
    items: Any = value if is_several else [value]
    return [word for word in map(as_word, items) if word]


def as_split(value: object, place: str) -> Split | None:
    if (word := as_word(value)) is None:
        return None
    if plain(word) not in SPLIT_NAMES:
        raise InputError(f"{place}: unknown split. Use one of: {', '.join(SPLIT_NAMES)}.")
    return SPLIT_NAMES[plain(word)]


def as_flag(value: object, place: str) -> bool:
    word = (as_word(value) or "no").casefold()
    if word not in (*_YES, *_NO):
        raise InputError(
            f"{place}: `must_not_regress` is neither true nor false. Write one, or leave it empty."
        )
    return word in _YES


def as_chat(value: object, place: str) -> ChatInput | None:
    """The messages, if `value` is a list of them. A table holds that list as JSON text."""
    if isinstance(value, str) and value.startswith("[") and '"role"' in value:
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    if not (isinstance(value, list) and any(isinstance(item, dict) and "role" in item for item in value)):
        return None
    return ChatInput(_turn(item, place) for item in value)


def _turn(item: Any, place: str) -> dict[str, str]:
    fields = item if isinstance(item, dict) else {}
    role, content = str(fields.get("role")).lower(), fields.get("content")
    if isinstance(content, list) and all(
        isinstance(p, dict) and isinstance(p.get("text"), str) for p in content
    ):
        content = "\n".join(part["text"] for part in content)
    if role not in ROLES or not isinstance(content, str | int | float) or fields.get("tool_calls"):
        raise InputError(
            f"{place}: each message needs a `role` ({', '.join(ROLES)}) and a text `content`. "
            "Images and tool calls cannot be sent: leave them out, or measure through an application."
        )
    return {"role": role, "content": as_text(content)}


def read_checks(cell: Any, place: str, *, or_equals: bool) -> list[EvalConfig]:
    """A case's own checks. With `or_equals`, as in `__expected`, text that names no type is an answer."""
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
    """One check, in any of its written forms, as an entry of `evals`."""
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
    """Parses an entry. It is cached so that the many rows with the same check share one object."""
    return EvalConfig.model_validate(json.loads(entry))
