"""Improves the prompts you keep in git, and shows whether the gain is real."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptsearch.api.optimize import aoptimize, optimize
    from promptsearch.api.result import Result, Trial
    from promptsearch.errors import InputError, PromptsearchError, ServiceError

__all__ = ["InputError", "PromptsearchError", "Result", "ServiceError", "Trial", "aoptimize", "optimize"]

# Loaded on first use, so that a command that needs no model imports none of their code.
_MODULES = {
    **dict.fromkeys(("aoptimize", "optimize"), "api.optimize"),
    **dict.fromkeys(("Result", "Trial"), "api.result"),
    **dict.fromkeys(("InputError", "PromptsearchError", "ServiceError"), "errors"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
