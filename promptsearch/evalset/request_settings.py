"""Finds the settings that an evalset's file records for its requests: in logged rows, or in promptfoo's provider."""

from collections.abc import Mapping, Sequence
from typing import Any

from promptsearch.config.evals import FILE
from promptsearch.config.section import as_list
from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import as_structure, is_empty

_DECIDING = ("response_format", "tool_choice", "parallel_tool_calls", "reasoning_effort", "stop")
"""Each can settle what a prompt would otherwise gain by. A log's `temperature` is often only a default."""


def logged_settings(cases: Sequence[Case]) -> dict[str, Any]:
    """Those that all rows of logged chats have alike. One that differs might quote a case."""
    chats = [case.row for case in cases if "messages" in case.row]
    shared = {name: chats[0].get(name) for name in _DECIDING if chats}
    return _stated(
        {name: value for name, value in shared.items() if all(row.get(name) == value for row in chats)}
    )


def provider_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a promptfoo config's provider, if it has just one."""
    match as_list(config.get("providers") or []):
        case [{"config": dict(settings)}]:
            return _stated(settings)
    return {}


def _stated(settings: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: settings.get(name) for name in _DECIDING}
    return {
        name: as_structure(value)
        for name, value in given.items()
        if not (is_empty(value) or FILE in str(value))
    }
