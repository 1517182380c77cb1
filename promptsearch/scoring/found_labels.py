"""Tells whether a reply has each label that is only a part of its answer, whatever its other parts score."""

import json
from collections.abc import Iterator, Sequence

from promptsearch.config.evals import BY_OVERLAP, FIELD_MARK, EvalConfig
from promptsearch.evalset.case import SET_ITEM, Case, label_key, part_label
from promptsearch.evalset.graded_parts import (
    BY_FIELD,
    TOOL,
    fields_in,
    graded_answer,
    items_in,
    tools_in,
    values_in,
)
from promptsearch.evalset.text_traits import turning_words
from promptsearch.evalset.traits import RARE_CHECKS, SET, answer_for, check_trait, fields_of, is_among
from promptsearch.json_text import same
from promptsearch.prompt.calls import calls_made
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.evals.extraction import graded_reply
from promptsearch.scoring.evals.label_set import labels_in
from promptsearch.scoring.result import ScoredCase
from promptsearch.stats.intervals import mean
from promptsearch.target import Target


def found_labels(case: Case, repeats: Sequence[ScoredCase], target: Target) -> dict[str, float]:
    """By guarded label, the share of the replies that have it. Any other label goes by the case's score."""
    guarded, found = target.evalset.guarded_labels, dict[str, list[bool]]()
    for result in repeats if case.parts else ():
        for config in target.settings.evals:
            for name, text, is_found in _parts(case, result, config):
                if label := guarded.get(label_key(part_label(name, text.strip()))):
                    found.setdefault(label, []).append(is_found or result.score == 1)
    traits = _found_traits(case, repeats, target) | _found_words(case, repeats, target)
    return traits | {label: mean(each) for label, each in found.items()}


def _found_words(case: Case, repeats: Sequence[ScoredCase], target: Target) -> dict[str, float]:
    """The same for numbers, a negation or a mask, under an eval that counts shared words."""
    if not ((answer := case.answer) and any(each.kind in BY_OVERLAP for each in target.settings.evals)):
        return {}
    own = set(turning_words(answer, answer)).intersection(case.traits, target.evalset.guarded_traits)
    return {
        trait: mean(trait in turning_words(each.output.text, answer) for each in repeats)
        for trait in sorted(own)
    }


def _found_traits(case: Case, repeats: Sequence[ScoredCase], target: Target) -> dict[str, float]:
    """The same for the traits of fields and checks. A judge may accept other words, so its fields go by the score."""
    of_fields = (each for each in target.evalset.guarded_traits if each.startswith(FIELD_MARK))
    own, found = [each for each in of_fields if is_among(each, case.traits)], dict[str, list[float]]()
    for result in repeats:
        for check, score in zip(case.checks, result.checks, strict=False):
            names = (
                each for each in (check_trait(check), RARE_CHECKS) if each in target.evalset.guarded_traits
            )
            if check.weight and (trait := next(names, None)):
                found.setdefault(trait, []).append(score)
    for config in target.settings.evals if own else ():
        if config.judged or not (answer := answer_for(case, config)):
            continue
        if (wanted := fields_of(answer, like=answer)) is None:
            continue
        for result in repeats:
            reply = graded_reply(result.output.text, case, config) if result.output.answered else None
            given = fields_of(reply or "", like=answer)
            wrong = _wrong_fields(reply or "", answer, config)
            for trait in (each for each in own if is_among(each, wanted)):
                is_found = is_among(trait, given or ()) and trait not in wrong
                # An eval may well accept a reply that is written in another way.
                has = result.score if given is None or result.score == 1 else float(is_found)
                found.setdefault(trait, []).append(has)
    return {trait: mean(each) for trait, each in found.items()}


def _wrong_fields(reply: str, answer: str, config: EvalConfig) -> set[str]:
    """The traits such as `$.amount is set` of the fields or arguments whose value is not the answer's."""
    if config.kind == "tool-call":
        return {name + SET for name, _ in _arguments(answer) - _arguments(reply)}
    if config.kind not in BY_FIELD:
        return set()
    given = values_in(reply)
    return {name + SET for name, value in values_in(answer).items() if not same(given.get(name), value)}


def _arguments(text: str) -> set[tuple[str, str]]:
    """Those of each call. An expected one may come from a table, so they are compared as text."""
    return {
        (name, label_key(value))
        for call in calls_made(text)
        for name, value in fields_in(json.dumps({call.name: call.values})).items()
    }


def _parts(case: Case, result: ScoredCase, config: EvalConfig) -> Iterator[tuple[str, str, bool]]:
    if (answer := graded_answer(case, config)) is None:
        return
    reply = (graded_reply(result.output.text, case, config) if result.output.answered else None) or ""
    if config.kind in BY_FIELD:
        given = values_in(reply)
        for name, value in values_in(answer).items():
            yield name, as_text(value), name in given and same(given[name], value)
    elif config.kind == "label-set":
        items = labels_in(reply, wanted := labels_in(answer, {})).keys()
        for item in items_in(answer) if wanted else ():
            yield SET_ITEM, item, labels_in(item, wanted).keys() <= items
    elif config.kind == "tool-call":
        yield from ((TOOL, name, bool(reply) and name in tools_in(reply)) for name in tools_in(answer))
