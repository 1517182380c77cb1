"""Refuses a target whose own code calls the model with other settings, or with another input, than is measured."""

import json
from collections.abc import Mapping
from typing import Any

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.named_labels import names_label
from promptsearch.evalset.names import plain
from promptsearch.evalset.reading import columns_not_sent, recorded_settings
from promptsearch.evalset.unsent import sample_of
from promptsearch.evalset.words import spaced, words
from promptsearch.prompt.message import ChatInput
from promptsearch.prompt.settings import lacking
from promptsearch.prompt.uses.input_steps import LAST_TURN
from promptsearch.prompt.uses.requests import Request
from promptsearch.prompt.uses.string_steps import applied, only_trims
from promptsearch.target import Target

_SAMPLING = ("temperature", "top_p")
"""A new model may well refuse these."""
_NEARLY_ALL = 0.9


def unmeasured_settings(target: Target, *, of_new_model: bool = False) -> dict[str, Any]:
    """What a model's config needs to match production's first call. Nothing if it matches any call."""
    if not (model := target.migrate_to if of_new_model else target.models.task):
        return {}
    has_tools = target.live.tools or any(case.tools for case in target.evalset.seen)
    passed_over = {*(_SAMPLING if of_new_model else ()), *(["tools"] if has_tools else [])}
    needed = [
        lacking(model, {name: value for name, value in settings.items() if name not in passed_over})
        for _, settings in _stated_settings(target)
    ]
    return needed[0] if needed and all(needed) else {}


def _stated_settings(target: Target) -> list[tuple[str, Mapping[str, Any]]]:
    """Those of each call in the code, after its place. Without such calls, those that the evalset's file records."""
    if target.uses and target.uses.requests:
        return [(each.place, each.settings) for each in target.uses.requests]
    return list(recorded_settings(target.evalset).items()) if target.uses else []


def check_settings_are_measured(target: Target) -> None:
    for model, is_new in (("the task model", False), ("`migrate_to`", True)):
        if needed := unmeasured_settings(target, of_new_model=is_new):
            lines = " and ".join(
                f"`{key}: {json.dumps(value, default=str)}`" for key, value in needed.items()
            )
            raise InputError(
                f"{_stated_settings(target)[0][0]}: the call has settings that change the reply, and a gain would be "
                f"measured without them. Set on {model} in {target.project.config_path}: {lines}. Or change the "
                "call. If the model that is measured cannot take them, set `intended: stand_in` on the target."
            )


def check_schema_is_measured(target: Target) -> None:
    """Refuses a call whose schema instructs the model: a prompt could gain by saying what that says already."""
    requests, model = target.uses.requests if target.uses else [], target.migrate_to or target.models.task
    if not (requests and model and all(each.descriptions for each in requests)):
        return
    sent = spaced(f"{target.live.content} {json.dumps(model.options, ensure_ascii=False, default=str)}")
    if all(any(spaced(text) not in sent for text in each.descriptions) for each in requests):
        raise InputError(
            f"{requests[0].place}: the call's schema has descriptions, which the model reads, and a gain would be "
            "measured without them. Give that schema as `response_format` under the task model's `options` in "
            f"{target.project.config_path}, or give the target an `application`. To measure without it, set "
            "`intended: stand_in` on the target."
        )


def check_columns_are_sent(target: Target) -> None:
    """Refuses a column that every call sends under its own name, and the prompt leaves out."""
    requests, cases = target.uses.requests if target.uses else [], sample_of(target.evalset.seen)
    for name in columns_not_sent(target.evalset) if requests and not target.settings.columns.input else ():
        is_sent = all(plain(name) in map(plain, each.headings) for each in requests)
        if is_sent and len({str(case.row.get(name)) for case in cases}) > 1:
            raise InputError(
                f"{requests[0].place}: the call sends `{name}` with the case, and that column would not be sent "
                "here. Add its variable to the prompt, or give the target an `application`. If no answer needs it, "
                "name the column that is the input as `columns.input`."
            )


def check_input_is_whole(target: Target) -> None:
    cases, requests = sample_of(target.evalset.seen), target.uses.requests if target.uses else []
    # A call is followed once for each way that leads to it, and only some of those pass the edit.
    editing = {each.place: each for each in requests if each.edit}
    counts = [sum(_is_changed(case, editing.get(each.place, each)) for case in cases) for each in requests]
    if counts and is_enough_for_a_gain(min(counts), len(cases)) and (edit := editing[requests[0].place].edit):
        step = next((each for each in edit.chain if not only_trims((each,))), edit.chain[0])
        raise InputError(
            f"{step.place}: the code cuts or cleans the input before it sends it, which changes {counts[0]} of "
            f"{len(cases)} tuning and validation cases. A prompt could gain on words that production never sends. "
            "Edit the cases in the same way, or give the target an `application`."
        )


def check_values_are_measured(target: Target) -> None:
    """Refuses a column that has one value, where the code fills the variable with another."""
    cases = sample_of(target.evalset.seen)
    for name in sorted(target.live.variables):
        fixed = target.uses.preparation.fixed_values(name) if target.uses else {}
        measured = {spaced(str(case.variables.get(name))) for case in cases}
        # Where the cases differ, a fixed text in the code is a sample.
        if fixed and len(measured) == 1 and measured.isdisjoint(map(spaced, fixed.values())):
            raise InputError(
                f"{min(fixed)}: the code fills `{name}` with another text than the cases have, so a prompt could "
                "gain by saying what that text says already. Put today's text in the column."
            )


def check_cases_reach_the_model(target: Target) -> None:
    """Refuses cases that the code decides without the prompt, since no prompt can gain on those."""
    cases, rules = sample_of(target.evalset.seen), target.uses.preparation.bypasses if target.uses else ()
    caught = {
        rule.place: {case for case in cases if rule.catches(case.input, case.variables)} for rule in rules
    }
    # What nearly all inputs have is more likely required of them, as in `if "@" not in email`.
    caught = {place: each for place, each in caught.items() if 0 < len(each) < _NEARLY_ALL * len(cases)}
    if is_enough_for_a_gain(count := len(set[Case]().union(*caught.values())), len(cases)):
        raise InputError(
            f"{next(iter(caught))}: the code decides some cases without this prompt. Its test fits "
            f"{count} of {len(cases)} tuning and validation cases, on which a gain would change nothing. Give the "
            "target an `application`, or remove the cases that never reach the model."
        )


def check_labels_are_known(target: Target) -> None:
    """Refuses a label that neither the prompt nor the code knows, where both list the others."""
    labels, cases = target.evalset.labels, sample_of(target.evalset.seen)
    offered = [text for text in labels.values() if names_label(target.live.content, text)]
    if (
        not target.uses
        or "answer_form" in target.settings.intended
        or 2 * len(offered) <= max(2, len(labels))
    ):
        return
    for key, text in labels.items():
        expecting = [case for case in cases if case.label == key]
        # An answer such as `north, south` is made of the labels that are offered.
        is_new = not any(names_label(text, each) for each in offered)
        if (
            is_new
            and is_enough_for_a_gain(len(expecting), len(cases))
            and (place := target.uses.written_out.table_without(text, offered))
        ):
            raise InputError(
                f'{expecting[0].place}: the prompt does not offer the label "{text}", and the code at {place} knows '
                "only the others. A prompt could win by an answer that production cannot use. If the label is "
                "retired, correct or remove its cases. If it is new, add it to the code."
            )


def _is_changed(case: Case, request: Request) -> bool:
    """What is edited is the column of that name, or else the input if the call sends nothing else."""
    if not (edit := request.edit):
        return False
    named = [value for name, value in case.variables.items() if plain(name) == plain(edit.name)]
    texts = named or ([case.variables.get("input", case.input)] if request.has_one_input else [])
    if edit.chain[0].name == LAST_TURN:
        return any(
            isinstance(chat, ChatInput) and sum(turn["role"] == "user" for turn in chat) > 1 for chat in texts
        )
    sent = ((text, applied(edit.chain, text)) for text in texts if isinstance(text, str))
    return any(after is not None and words(after) != words(text) for text, after in sent)
