"""What the usual functions of both languages do to texts, lists and paths."""

import re
from typing import Any

from promptsearch.prompt.uses.functions import carries
from promptsearch.prompt.uses.names import FILLING
from promptsearch.prompt.uses.values import (
    UNKNOWN,
    Addition,
    Edited,
    additions,
    fullest,
    has_prompt,
    joined,
    leaves,
    member_of,
    members,
)

_PASSING = re.compile(
    r"[lr]?strip|trim(Start|End)?|dedent|cleandoc|str|toString|(en|de)code|list|(deep)?copy|filter|freeze"
    r"|values|read|read_text|(safe_)?loads?|dumps|stringify|Template|from_?([tT]emplate|[mM]essages)|URL"
    r"|compile|sorted"
)
"""The calls whose result has the text of their owner or first argument."""


def builtin_result(name: str, owner: Any, given: list[Any]) -> Any:
    """The result of a call by this name, or None if it is not one of these."""
    whole = fullest([owner, *given[:1]])
    if name in ("join", "joinpath", "resolve", "Path"):
        lists = [each for each in (owner, *given) if isinstance(each, list | Addition)]
        items, gap = (joined([[], *lists]), "\n") if lists else ([owner, *given], "/")
        return joined([piece for item in items for piece in (gap, item)])
    if (
        name in ("dump", "dumps", "safe_dump", "stringify")
        and isinstance(whole, dict | list)
        and not carries(whole)
    ):
        return joined([piece for each in leaves(whole) for piece in (each, "\n")])
    if name == "concat":
        return joined([owner, *given])
    if name in ("slice", "substring", "substr"):
        return owner
    if name in FILLING and isinstance(owner, str) and any(isinstance(each, Edited) for each in given):
        return joined([owner, *(each for each in given if isinstance(each, str) and UNKNOWN in each)])
    if name in FILLING:
        return joined([owner, *leaves(given)]) if has_prompt(given) or additions(given) else owner
    if name == "get" and isinstance(owner, dict) and given:
        return member_of(owner, given[0])
    if name in ("items", "entries", "enumerate"):
        return [[UNKNOWN, each] for each in members(whole).values()]
    return whole if _PASSING.fullmatch(name) else None
