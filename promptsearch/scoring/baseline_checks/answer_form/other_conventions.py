"""Finds replies that have the evalset's values, but in another unit, precision, order or JSON type."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.graded_parts import items_in
from promptsearch.scoring.baseline_checks.answer_form.finding import Finding
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.baseline_checks.answer_form.same_value import numbers_of
from promptsearch.scoring.baseline_checks.answer_form.wishes import asks_for
from promptsearch.scoring.evals.words import has_words
from promptsearch.target import Target

_CURE = "Write the answers as the prompt asks"
_TYPES = {
    "null": r"\bnull\b",
    "an empty string": r'\b(empty|blank)\b|""',
    "no key": r"\b(omit|leave out|skip|only the keys)\b",
    "a string": r"\b(strings?|quoted?|quotes)\b",
    "a number": r"\b(numbers?|numeric|integers?|int|floats?)\b",
}
"""How a prompt asks for each type."""
_EMPTY = ("null", "an empty string", "no key")
_ROUNDING = r"(?i)\b(round(ed)?|whole|integers?|nearest)\b"
_CUTTING = r"(?i)truncat|ellips|\b(cut|shorten|characters)\b"
_DOTS = re.compile(r"(\.\.\.|…)\Z")
_A_SORTING = r"(?i)sorted|alphab|ascending|descending|\bin (the |this )?order\b"
_AN_ORDER = r"(?i)sort|alphab|ascending|\ba.z\b|(?<!any )\border(ed)?\b"
_ANY_ORDER = (
    r"(?i)\b(any|whatever|whichever|arbitrary|no (particular|specific|special)) order\b|\bunordered\b"
    r"|\border (does(n.t| not) matter|is (not important|irrelevant|unimportant|free))"
)


def find_other_conventions(pairs: Sequence[Pair], target: Target) -> Iterator[Finding]:
    """Yields each fixed rule that turns the baseline's replies into the expected answers."""
    prompt = target.live.content
    yield from _other_unit(pairs)
    yield from _rounded(pairs, prompt)
    yield from _cut_short(pairs, prompt)
    yield from _other_order(pairs, prompt)
    yield from _free_order(pairs, prompt)
    yield from _other_types(pairs, prompt)


def _other_unit(pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Numbers that are a fixed multiple of the answers, as dollars are of cents."""
    numeric: dict[str, list[Pair]] = defaultdict(list)
    by_ratio: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for pair in pairs:
        given, wanted = numbers_of(pair.reply), numbers_of(pair.answer)
        if not (any(given) and any(wanted)):
            continue
        numeric[pair.field].append(pair)
        # Two amounts that both stand in the input, such as net and gross, are two values, whatever their ratio.
        are_both_given = has_words(pair.case.input, pair.reply) and has_words(pair.case.input, pair.answer)
        if pair.is_mismatch and not (given & wanted or are_both_given):
            ratios = {answer / reply for reply in given for answer in wanted if reply * answer > 0}
            for ratio in sorted({f"{float(each):.4g}" for each in ratios} - {"1"}):
                by_ratio[pair.field, ratio].append(pair)
    for (field, ratio), found in by_ratio.items():
        if 2 * len(found) > len(numeric[field]) and len({pair.reply for pair in found}) >= FEWEST_CASES:
            right = sum(not pair.is_mismatch for pair in numeric[field])
            yield Finding(found, f"which is {ratio} times as much", _CURE, right)


def _rounded(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Amounts that the evalset has as whole numbers, as a spreadsheet shows them, though the input has them exactly."""
    exact = [
        (pair, given)
        for pair in pairs
        if (given := {each for each in numbers_of(pair.reply) if each != int(each)})
        and has_words(pair.case.input, pair.reply)
    ]
    found = [
        pair
        for pair, given in exact
        if pair.is_mismatch
        and any(
            whole == int(whole) and abs(whole - each) < 1
            for whole in numbers_of(pair.answer)
            for each in given
        )
    ]
    if not asks_for(prompt, _ROUNDING):
        right = sum(not pair.is_mismatch for pair, _ in exact)
        yield Finding(found, "which is the same number without its decimals", _CURE, right)


def _cut_short(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Texts of which the evalset has only the start and three dots, as a table's preview has."""
    cut = [
        (pair, _DOTS.sub("", pair.answer)) for pair in pairs if pair.is_mismatch and _DOTS.search(pair.answer)
    ]
    found = [
        pair
        for pair, start in cut
        if start and pair.reply.startswith(start) and len(pair.reply) > len(pair.answer)
    ]
    if not asks_for(prompt, _CUTTING):
        yield Finding(found, "which is the same text, cut short", _CURE)


def _other_order(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Lists that the evalset has sorted. Any other order may be the very thing that is asked."""
    lists = [(pair, items) for pair in pairs if len(items := _items(pair.answer)) > 1]
    if asks_for(prompt, _AN_ORDER) or any(items != sorted(items) for _, items in lists):
        return
    found = [
        pair
        for pair, items in lists
        if pair.is_mismatch and sorted(_items(pair.reply)) == items != _items(pair.reply)
    ]
    # A baseline that keeps the input's order is right wherever that happens to be sorted.
    right = sum(
        not pair.is_mismatch and (at := list(map(pair.case.input.casefold().find, items))) != sorted(at)
        for pair, items in lists
    )
    yield Finding(found, "which is the same items in alphabetical order", _CURE, right)


def _free_order(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Lists that have the right items, where the prompt leaves their order free and the eval does not."""
    if not asks_for(prompt, _ANY_ORDER) or asks_for(re.sub(_ANY_ORDER, "", prompt), _A_SORTING):
        return
    by_field: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        given, wanted = _items(pair.reply), _items(pair.answer)
        if given != wanted and sorted(given) == sorted(wanted):
            by_field[pair.field].append(pair)
    for found in by_field.values():
        # An eval that passes one of these does not mind the order.
        if all(pair.is_mismatch for pair in found):
            yield Finding(found, "which is the same items in another order, as the prompt allows", _CURE)


def _other_types(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """JSON with the type that the prompt asks for, where the evalset has the same value as another."""
    changed: dict[tuple[str, str, str], list[Pair]] = defaultdict(list)
    kept: dict[tuple[str, str], int] = defaultdict(int)
    for pair in pairs:
        reply, answer = as_structure(pair.reply), as_structure(pair.answer)
        if pair.field or not (isinstance(reply, dict) and isinstance(answer, dict)):
            continue
        for key in {**reply, **answer}:
            ours, theirs = _type_at(reply, key), _type_at(answer, key)
            is_same = (ours in _EMPTY and theirs in _EMPTY) or numbers_of(str(reply.get(key))) & numbers_of(
                str(answer.get(key))
            )
            if ours == theirs:
                kept[key, theirs] += 1
            elif ours and theirs and is_same and pair.is_mismatch:
                changed[key, ours, theirs].append(pair)
    for (key, ours, theirs), found in changed.items():
        if asks_for(prompt, f"(?i){_TYPES[ours]}") and not asks_for(prompt, f"(?i){_TYPES[theirs]}"):
            # An eval that passes some of these does not mind the type, and fails the others for another reason.
            right = kept[key, theirs] + _passed(pairs, key, ours, theirs)
            yield Finding(found, f"which is the same JSON with {theirs} for {ours} in `{key}`", _CURE, right)


def _passed(pairs: Sequence[Pair], key: str, ours: str, theirs: str) -> int:
    passed = (map(as_structure, (p.reply, p.answer)) for p in pairs if not p.field and not p.is_mismatch)
    return sum([_type_at(each, key) for each in both] == [ours, theirs] for both in passed)


def _type_at(data: Any, key: str) -> str:
    """The name of a field's type, or nothing for a type that has no other way to hold its value."""
    if not isinstance(data, dict):
        return ""
    if key not in data:
        return "no key"
    if isinstance(value := data[key], str):
        return "a string" if value else "an empty string"
    return "null" if value is None else "a number" if numbers_of(str(value)) else ""


def _items(text: str) -> list[str]:
    return [item.strip().casefold() for item in items_in(text)]
