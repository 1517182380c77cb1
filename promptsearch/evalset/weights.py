"""How many rows a case stands for: its equal rows, or what a column such as `weight` says."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

from promptsearch.evalset.case import Case
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import plain

COMMON_PART, COMMON_TIMES, MOST_COMMON = 0.02, 3, 20
"""A case is common when it has this part of the rows, and so many times the usual weight. A sample may miss it."""

_ARRIVAL = "(ticket|request|query|querie|search|searche|call|case|occurrence|time)"
_COLUMNS = (
    "weight",
    "sampleweight",
    "count",
    "frequency",
    "freq",
    "occurrences",
    rf"(daily|weekly|monthly|yearly|{_ARRIVAL})+(volume|traffic|frequency)|traffic|hits|timesseen"
    rf"|{_ARRIVAL}sper(day|week|month|year)|(occurrence|duplicate)count",
)
"""Patterns for the plain names, the surest first. A `word_count` or a `price_per_month` is no weight."""


def weight_column(layout: Layout, cases: Sequence[Case]) -> str | None:
    """The column of weights, as it is written. One that is part of the case, as a parcel's weight is, is none."""
    free = [name for name in layout.unused if name not in layout.identity]
    for name in (name for pattern in _COLUMNS for name in free if re.fullmatch(pattern, name)):
        if all(_weight(case, name) is not None for case in cases):
            return layout.names[name]
    return None


def weighted(cases: Iterable[Case], column: str) -> list[Case]:
    """The cases with the weights that the column gives them."""
    return [replace(case, weight=_weight(case, plain(column)) or 0.0) for case in cases]


def weights_by_key(cases: Iterable[Case]) -> dict[str, float]:
    """The summed weight of each distinct case, where that is not 1."""
    totals: dict[str, float] = defaultdict(float)
    for case in cases:
        totals[case.key] += case.weight
    return {key: total for key, total in totals.items() if total != 1}


def commonest(weights: Sequence[float]) -> list[int]:
    """The positions of the common cases, the heaviest first."""
    if not any(weights):
        return []
    least = max(COMMON_PART * math.fsum(weights), COMMON_TIMES * median(weights))
    common = (at for at, weight in enumerate(weights) if weight >= least)
    return sorted(common, key=lambda at: -weights[at])[:MOST_COMMON]


def _weight(case: Case, name: str) -> float | None:
    """The number in the case's cell, if it can be a weight. An empty cell is 1."""
    cell = next((cell for written, cell in case.row.items() if plain(written) == name), None)
    try:
        weight = 1.0 if cell in (None, "") else float(str(cell))
    except ValueError:
        return None
    return weight if 0 <= weight < 1e15 else None
