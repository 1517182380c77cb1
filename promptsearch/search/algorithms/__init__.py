"""The algorithms, by their name in `search.algorithm`."""

import importlib.util
import inspect

from promptsearch import user_code
from promptsearch.errors import InputError, suggest
from promptsearch.search.algorithms.examples import Examples
from promptsearch.search.algorithms.gepa import Gepa
from promptsearch.search.algorithms.interface import Algorithm
from promptsearch.search.algorithms.reflect import Reflect
from promptsearch.search.algorithms.rewrite import Rewrite
from promptsearch.target import Target

__all__ = ["Algorithm", "algorithm_of"]

_BUILT_IN: dict[str, type[Algorithm]] = {
    "reflect": Reflect,
    "rewrite": Rewrite,
    "examples": Examples,
    "gepa": Gepa,
}


def algorithm_of(target: Target, *, has_proposer: bool = True) -> type[Algorithm]:
    name = target.project.config.search.algorithm
    place = f"{target.project.config_path}: search.algorithm"
    if ".py:" in name:
        own: type[Algorithm] = user_code.load(target.project, name)
        if not inspect.iscoroutinefunction(getattr(own, "search", None)):
            raise InputError(
                f"{place}: `{name}` is no algorithm. Give the class `async def search(self, search)`."
            )
        return own
    if name not in _BUILT_IN:
        raise InputError(f"{place}: unknown algorithm `{name}`. {suggest(name, _BUILT_IN)}")
    if target.rule.objective == "cost" and name != "reflect":
        raise InputError(f"{place}: `{name}` does not shorten prompts. For `objective: cost`, use `reflect`.")
    if len(target.settings.prompts) > 1 and name != "reflect":
        raise InputError(
            f"{place}: `{name}` edits just one prompt. For the `prompts` of `{target.name}`, use `reflect`."
        )
    can_rewrite = has_proposer and name != "examples"
    can_choose = target.settings.max_examples and name in ("reflect", "examples")
    if not (can_rewrite or can_choose or (name == "reflect" and target.rule.tolerance is not None)):
        cures = {"reflect": "Add `models.proposer`, or set `max_examples`", "examples": "Set `max_examples`"}
        raise InputError(
            f"{place}: `{name}` has no way to change the prompt of `{target.name}`. "
            f"{cures.get(name, 'Add `models.proposer`')}."
        )
    if name == "gepa" and not importlib.util.find_spec("gepa"):
        raise InputError(f'{place}: `gepa` is an optional extra. In a clone, run `pip install ".[gepa]"`.')
    return _BUILT_IN[name]
