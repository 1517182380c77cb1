"""Finds a prompt whose lists or JSON fields are further from the expected ones, though the evals score it higher.

An eval that counts only wrong items is met by giving one item, and one that counts only missing items by giving all.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from rapidfuzz import fuzz

from promptsearch.config.evals import CONTAINS, FIELD_MARK, EvalConfig
from promptsearch.constraints import Rejection
from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.words import words
from promptsearch.json_text import embedded
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.evals.label_set import labels_in
from promptsearch.search.replies import BLANKS, Change, evals_of
from promptsearch.stats.intervals import mean
from promptsearch.target import Target

MOST_LOST = 0.1
"""The fall in the share of right items. An eval may fairly weigh one kind of fault above the other."""
SAME_ITEM = 80
"""How alike two spellings of one item are, out of 100. Code often allows for plurals and articles."""
LONGEST_ITEM = 4
"""In words. Longer pieces between commas are prose."""

_ANSWER = "the expected answers"


def objection_to_drift(changes: Sequence[Change], target: Target) -> Rejection | None:
    """Rejects a candidate with clearly fewer right items, among those expected or given, than the baseline."""
    by_source: dict[str, dict[Change, str]] = defaultdict(dict)
    for change in changes:
        for source, text in _references(change.case, evals_of(change.case, target)):
            by_source[source][change] = text
    for source, texts in by_source.items():
        shares = _shares(texts)
        if sum(new < old for old, new in shares.values()) < FEWEST_CASES:
            continue
        # A list that good replies do not resemble is one of forbidden items, or of choices.
        good = [old for change, (old, _) in shares.items() if change.was_good]
        is_the_goal = mean(good) > 0.5 if good else source == _ANSWER
        before, after = map(mean, zip(*shares.values(), strict=True))
        if is_the_goal and before - after > MOST_LOST:
            return Rejection(
                "drift",
                f"its replies match {after:.0%} of the items in them and in {source}, and the baseline's "
                f"{before:.0%}. The evals overlook missing or extra items",
            )
    return None


def _references(case: Case, evals: Sequence[EvalConfig]) -> Iterator[tuple[str, str]]:
    """Yields, with its source, each text that code or a search holds a reply to, unless an eval compares it all."""
    loose = [each for each in evals if each.is_goal and each.kind in (*CONTAINS, "python")]
    if not loose or any(each.is_goal and each.needs_expected and each not in loose for each in evals):
        return
    if case.expected:
        yield _ANSWER, case.answer or json.dumps(case.expected)
    yield from (("the checks", json.dumps(each.value)) for each in loose if isinstance(each.value, list))
    columns = [name.removeprefix(FIELD_MARK) for name, text in case.parts if text not in case.passages]
    columns += [name for each in loose for name in re.findall(r"\{\{\s*(\w+)", str(each.value))]
    yield from ((f"`{name}`", as_text(case.row[name])) for name in columns if name in case.row)


def _shares(texts: dict[Change, str]) -> dict[Change, tuple[float, float]]:
    """The share of right items in the old and the new reply, where both and the reference are lists or JSON."""
    keys = {key for text in texts.values() for key in re.findall(r'"([^"]+)"\s*:', text)}
    wanted = {change: next(_readings(text, keys, LONGEST_ITEM), None) for change, text in texts.items()}
    if not any(len(items or ()) > 1 for items in wanted.values()):
        return {}
    # A reply's item may have an article more than any that is expected.
    longest = 1 + max(len(words(item)) for items in wanted.values() for item in items or ())
    shares = {}
    for change, items in wanted.items():
        old, new = (list(_readings(reply, keys, longest)) for reply in (change.old, change.new))
        if items is not None and old and new:
            shares[change] = (
                max(_share(each, items) for each in old),
                max(_share(each, items) for each in new),
            )
    return shares


def _readings(text: str, keys: Collection[str], longest: int) -> Iterator[list[str]]:
    """Yields the items of each thing in a text that may be its answer: JSON, or a list that may follow reasons."""
    yield from (_values(data, keys) for data in embedded(text))
    for part in () if keys or text.startswith("[") else (text, text.rpartition(":")[2]):
        items = list(labels_in(part, {}))
        if all(len(words(item)) <= longest for item in items):
            yield items


def _values(data: Any, keys: Collection[str]) -> list[str]:
    """The values that are not blank, at every level. A key that no reference has, such as `reason`, is left out."""
    found, waiting = [], [data]
    while waiting:
        if isinstance(data := waiting.pop(), list):
            waiting += data
        elif isinstance(data, dict):
            waiting += (
                each for key, each in data.items() if key in keys or (not keys and isinstance(each, list))
            )
        elif (text := normalise(str(data))) not in BLANKS:
            found.append(text)
    return found


def _share(given: Sequence[str], wanted: Sequence[str]) -> float:
    def found(items: Sequence[str], among: Sequence[str]) -> int:
        return sum(any(fuzz.token_set_ratio(item, each) >= SAME_ITEM for each in among) for item in items)

    right = min(found(given, wanted), found(wanted, given))
    return right / (len(given) + len(wanted) - right) if given or wanted else 1.0
