"""An evalset from Python values, split by count: a hash could leave a split of a handful of cases empty."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from promptsearch.config.evalset import Splits
from promptsearch.digests import digest_data
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, Split, normalise, short_hash
from promptsearch.evalset.grouping import group_cases
from promptsearch.evalset.needed_columns import unsent_part
from promptsearch.evalset.splits import Evalset, split_cases
from promptsearch.evalset.unsent import sample_of

Item = str | Sequence[Any] | Mapping[str, Any]
"""An input, an (input, expected) pair, or a dict with `input` and optionally `expected` and `group`."""

LEAST_CASES, LEAST_CASES_TO_HOLD_OUT, LEAST_HELD_OUT = 2, 30, 10
_ALL_FOR_THE_SEARCH = Splits(tuning=0.5, validation=0.5, holdout=0)


def evalset_of(
    items: Iterable[Item], criteria: str | None, lists: str | None = None, *, has_scorer: bool = False
) -> Evalset:
    """Splits the items. `lists` says what a list of expected answers means. Only a scorer gets their other keys."""
    if lists not in (None, "alternatives", "set"):
        raise InputError('lists: give "alternatives" or "set".')
    if isinstance(items, str | bytes | PathLike | Mapping) or not isinstance(items, Iterable):
        raise InputError("evalset: give a list of (input, expected) pairs, of dicts, or of inputs.")
    cases = [_case(item, f"evalset[{index}]", criteria, lists) for index, item in enumerate(items)]
    if not has_scorer:
        _check_is_sent(cases)
    clusters = group_cases(sorted(cases, key=lambda case: case.key)).clusters
    if len(clusters) < LEAST_CASES:
        raise InputError(
            f"evalset: it needs {LEAST_CASES} different inputs or groups, and has {len(clusters)}. Add cases."
        )
    shares = Splits() if len(clusters) >= LEAST_CASES_TO_HOLD_OUT else _ALL_FOR_THE_SEARCH
    evalset = split_cases(_dealt(clusters, shares), shares)
    if not evalset.validation:
        raise InputError("evalset: every group repeats the inputs of another. Add cases that differ.")
    return evalset


def _check_is_sent(cases: Sequence[Case]) -> None:
    """Refuses a key such as `context`, without which a prompt that guesses would win."""
    sample = sample_of(cases)
    for name in dict.fromkeys(str(name) for case in sample for name in case.row):
        if name not in ("input", "expected") and (part := unsent_part(name, sample)):
            raise InputError(
                f"evalset: `{part}` looks like part of the case, and only `input` is sent. Put it into `input`. "
                "If the model does not need it, take that key out."
            )


def _dealt(clusters: Iterable[list[Case]], shares: Splits) -> Iterable[Case]:
    """Each cluster goes to the split that is furthest below its share. Sorting spreads each answer over all."""
    counts: dict[Split, int] = {"tuning": 0, "validation": 0, "holdout": 0}
    ordered = sorted(clusters, key=lambda cases: (cases[0].expected, cases[0].cluster))
    for dealt, cases in enumerate(ordered, 1):
        split = max(counts, key=lambda name: getattr(shares, name) * dealt - counts[name])
        counts[split] += 1
        yield from (replace(case, split=split) for case in cases)


def _case(item: Item, place: str, criteria: str | None, lists: str | None) -> Case:
    row = _row(item, place)
    text, answers = _text(row["input"]), row.get("expected")
    accepted = answers if isinstance(answers, list | tuple) else [answers]
    if lists == "set" and isinstance(answers, list | tuple):
        accepted = [answers]
    elif lists is None and len(accepted) > 1:
        raise InputError(
            f"{place}: the expected answer is a list. Is any one item right, or only all of them together? "
            'Give `lists="alternatives"` or `lists="set"`.'
        )
    expected = tuple(filter(None, (_text(answer) for answer in accepted if answer is not None)))
    return Case(
        key=digest_data([text, expected, _text(row)]),
        hash=short_hash(normalise(text)),
        input=text,
        variables={"input": text},
        expected=expected,
        row={**row, "criteria": criteria} if criteria else row,
        place=place,
        group=None if row.get("group") is None else _text(row["group"]),
    )


def _row(item: Item, place: str) -> dict[str, Any]:
    if isinstance(item, str):
        item = {"input": item}
    elif isinstance(item, Sequence) and len(item) == 2:
        item = {"input": item[0], "expected": item[1]}
    if not isinstance(item, Mapping) or item.get("input") is None:
        raise InputError(f'{place}: give (input, expected), {{"input": ..., "expected": ...}}, or an input.')
    return {"expected": None, **item}


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
