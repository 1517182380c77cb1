"""The algorithms, by their name in `search.algorithm`."""

from __future__ import annotations

from promptsearch.errors import InputError, suggest
from promptsearch.search.algorithms.interface import Algorithm
from promptsearch.search.algorithms.reflect import Reflect
from promptsearch.target import Target

__all__ = ["Algorithm", "algorithm_of"]

_BUILT_IN: dict[str, type[Algorithm]] = {"reflect": Reflect}


def algorithm_of(target: Target) -> type[Algorithm]:
    name, place = target.project.config.search.algorithm, target.project.config_path
    if name not in _BUILT_IN:
        raise InputError(f"{place}: search.algorithm: unknown algorithm `{name}`. {suggest(name, _BUILT_IN)}")
    if target.models.proposer is None and not target.settings.max_examples:
        raise InputError(
            f"{place}: nothing may change the prompt of `{target.name}`. Add `models.proposer` to have its "
            "instructions rewritten, or set `max_examples` on the target."
        )
    return _BUILT_IN[name]
