"""A case's own tools, and the earlier calls and results in its chat. No message here quotes the case."""

from collections.abc import Iterable, Sequence
from typing import Any

from promptsearch.errors import InputError
from promptsearch.evalset.cells import as_structure, is_empty
from promptsearch.evalset.names import plain
from promptsearch.evalset.readers.interface import FileRow
from promptsearch.prompt.message import AnyMessage, RichMessage
from promptsearch.prompt.tools import Tool, read_tools

TOOLS_COLUMN = "tools"


def has_own_tools(rows: Iterable[FileRow], used: Iterable[str]) -> bool:
    """Whether a `tools` column defines tools. One that the prompt shows, or that lists words, is a variable."""
    if TOOLS_COLUMN in map(plain, used):
        return False
    cells = (cell for row in rows for name, cell in row.cells.items() if plain(name) == TOOLS_COLUMN)
    lists = (value for value in map(as_structure, cells) if isinstance(value, list))
    return any(isinstance(item, dict) for items in lists for item in items)


def own_tools(cell: Any, place: str) -> tuple[Tool, ...] | None:
    """The tools in a case's cell, or None if it is empty."""
    try:
        return None if is_empty(cell) else read_tools(as_structure(cell))
    except ValueError as error:
        raise InputError(f"{place}: in `tools`, {error}.") from None


def with_results_matched(turns: Sequence[AnyMessage], place: str) -> list[AnyMessage]:
    """Gives each call and its result an id that every provider takes. Logs repeat ids, or have none."""
    unmatched = InputError(
        f"{place}: each earlier tool call needs arguments in JSON and its result right after it, and each "
        "result its call. Add what is missing, or end the chat with the call that is expected."
    )
    matched: list[AnyMessage] = []
    waiting: dict[str, str] = {}  # each call's logged id, by its new one
    count = 0
    for turn in turns:
        if bool(waiting) != (turn.role == "tool"):
            raise unmatched
        if isinstance(turn, RichMessage) and turn.calls:
            if not all(call.is_complete for call in turn.calls):
                raise unmatched
            calls = tuple(call._replace(id=f"call{n:05}") for n, call in enumerate(turn.calls, count))
            waiting = {new.id: old.id for new, old in zip(calls, turn.calls, strict=True)}
            count += len(calls)
            matched.append(turn._replace(calls=calls))
        elif isinstance(turn, RichMessage):
            answered = [new for new, old in waiting.items() if turn.call_id in ("", old) or not old]
            if not answered:
                raise unmatched
            del waiting[answered[0]]
            matched.append(turn._replace(call_id=answered[0]))
        else:
            matched.append(turn)
    if waiting:
        raise unmatched
    return matched
