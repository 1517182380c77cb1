"""Stops a search whose baseline has the evalset's values, but in another unit, precision, order or JSON type."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from promptsearch.errors import InputError
from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.graded_parts import items_in
from promptsearch.scoring.changed_answers import is_seldom
from promptsearch.scoring.evals.interface import quoted
from promptsearch.scoring.evals.words import has_words
from promptsearch.scoring.pairs import FEWEST_CASES, Pair, is_enough_for_a_gain
from promptsearch.scoring.same_value import numbers_of
from promptsearch.scoring.wishes import asks_for
from promptsearch.target import Target

_Found = Iterator[tuple[str, list[Pair]]]
"""Each difference in words, with the pairs that have it."""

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


def check_conventions_agree(pairs: Sequence[Pair], target: Target) -> None:
    """Raises InputError when one fixed rule turns the baseline's replies into the expected answers."""
    prompt, cases = target.live.content, len(target.evalset.validation)
    for how, found in (
        *_other_unit(pairs),
        *_rounded(pairs, prompt),
        *_cut_short(pairs, prompt),
        *_other_order(pairs, prompt),
        *_free_order(pairs, prompt),
        *_other_types(pairs, prompt),
    ):
        if is_enough_for_a_gain(count := len({pair.case for pair in found}), cases):
            first = found[0]
            raise InputError(
                f"{first.case.place}: the baseline replies {quoted(first.reply)}, and the evalset has "
                f"{quoted(first.answer)}, which is {how}. It fails {count} of {cases} validation cases so, and a "
                "search would reward any prompt that writes the same, better or not. Write the answers as the "
                "prompt asks. If your code does need the evalset's form, set `intended: answer_form` on the target."
            )


def _other_unit(pairs: Sequence[Pair]) -> _Found:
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
        right = sum(not pair.is_mismatch for pair in numeric[field])
        is_rule = 2 * len(found) > len(numeric[field]) and len({p.reply for p in found}) >= FEWEST_CASES
        if is_rule and is_seldom(right, found):
            yield f"{ratio} times as much", found


def _rounded(pairs: Sequence[Pair], prompt: str) -> _Found:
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
    if not asks_for(prompt, _ROUNDING) and is_seldom(sum(not pair.is_mismatch for pair, _ in exact), found):
        yield "the same number without its decimals", found


def _cut_short(pairs: Sequence[Pair], prompt: str) -> _Found:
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
        yield "the same text, cut short", found


def _other_order(pairs: Sequence[Pair], prompt: str) -> _Found:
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
    if is_seldom(right, found):
        yield "the same items in alphabetical order", found


def _free_order(pairs: Sequence[Pair], prompt: str) -> _Found:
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
            yield "the same items in another order, as the prompt allows", found


def _other_types(pairs: Sequence[Pair], prompt: str) -> _Found:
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
        obeys = asks_for(prompt, f"(?i){_TYPES[ours]}") and not asks_for(prompt, f"(?i){_TYPES[theirs]}")
        # An eval that passes some of these does not mind the type, and fails the others for another reason.
        if obeys and is_seldom(kept[key, theirs] + _passed(pairs, key, ours, theirs), found):
            yield f"the same JSON with {theirs} for {ours} in `{key}`", found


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
