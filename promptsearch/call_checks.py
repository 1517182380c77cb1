"""Refuses a target whose own code calls the model with other settings, or with less of the input, than is measured."""

import json
from typing import Any

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.names import plain
from promptsearch.prompt.settings import lacking, with_file_settings
from promptsearch.prompt.uses.requests import Request
from promptsearch.target import Target


def unmeasured_settings(target: Target) -> dict[str, Any]:
    """What the task model's config needs to match the code's first call. Nothing if it matches any call."""
    if not (target.uses and (model := target.models.task)):
        return {}
    model = with_file_settings(model, target.prompt, target.project.config_path)
    has_tools = target.live.tools or any(case.tools for case in target.evalset.seen)
    needed = [
        lacking(
            model, {name: value for name, value in each.settings.items() if name != "tools" or not has_tools}
        )
        for each in target.uses.requests
    ]
    return needed[0] if needed and all(needed) else {}


def check_settings_are_measured(target: Target) -> None:
    if target.uses and (needed := unmeasured_settings(target)):
        lines = " and ".join(f"`{key}: {json.dumps(value, default=str)}`" for key, value in needed.items())
        raise InputError(
            f"{target.uses.requests[0].place}: the call has settings that change the reply, and a gain would be "
            f"measured without them. Set on the task model in {target.project.config_path}: {lines}. Or change the "
            "call. If the model that is measured cannot take them, set `intended: stand_in` on the target."
        )


def check_input_is_whole(target: Target) -> None:
    cases, requests = target.evalset.seen, target.uses.requests if target.uses else []
    # A call is followed once for each way that leads to it, and only some of those pass the cut.
    cutting = {each.place: each for each in requests if each.limit}
    counts = [sum(_is_cut(case, cutting.get(each.place, each)) for case in cases) for each in requests]
    if (
        counts
        and is_enough_for_a_gain(min(counts), len(cases))
        and (limit := cutting[requests[0].place].limit)
    ):
        raise InputError(
            f"{limit.place}: the code sends only the first {limit.characters} characters, and {counts[0]} tuning "
            "and validation cases are longer. Cut the cases in the same way, or raise the limit in the code, or "
            "give the target an `application`."
        )


def _is_cut(case: Case, request: Request) -> bool:
    """What is cut is the column of that name, or else the input if the call sends nothing else."""
    if not (limit := request.limit):
        return False
    named = [value for name, value in case.variables.items() if plain(name) == plain(limit.name)]
    texts = named or ([case.variables.get("input", case.input)] if request.has_one_input else [])
    return any(isinstance(text, str) and len(text) > limit.characters for text in texts)
