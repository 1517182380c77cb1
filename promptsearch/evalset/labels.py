"""Finds the labels of the seen cases: the kinds of answer that a better mean may not hide a loss on."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from promptsearch.config.evals import FIELD_MARK
from promptsearch.evalset.case import (
    LONGEST_LABEL,
    LONGEST_SCALE,
    MOST_LABELS,
    SET_ITEM,
    Case,
    label_key,
    label_positions,
    part_label,
)

STOCK_SHARE, FEWEST_STOCK = 0.05, 5
"""Among free answers, one with this part of the cases, and this many, is a stock answer and no coincidence."""
STOCK_VALUE_SHARE = 0.2
"""The same for a number or for JSON, such as 0 or `[]`. Small numbers do recur by coincidence."""

_NUMBER = re.compile(r"-?\d[\d.,]*")


def closed_labels(seen: Sequence[Case]) -> dict[str, str]:
    """The expected answers are labels if they are short and keep recurring."""
    by_answer = {answer: case for case in seen if (answer := case.answer)}
    written = {label: answer.strip() for answer, case in by_answer.items() if (label := case.label)}
    answered = sum(bool(case.expected or case.answer) for case in seen)
    return written if _is_closed(written, answered) else {}


def labels_to_guard(seen: Sequence[Case], closed: Mapping[str, str]) -> Mapping[str, str]:
    """The `closed` set of whole answers or else the stock answers, and the closed sets among the graded parts."""
    parts = _part_labels(seen)
    # Where answers are sets, one label is spread over many of them, and each alone is too rare to test.
    if any(sum(name == SET_ITEM for name, _ in case.parts) > 1 for case in seen):
        return parts or closed
    if not closed:
        return parts | _stock_answers(seen)
    # A part adds nothing where its cases are those of one whole answer, unless other fields can hide its loss.
    has_fields = any(len(case.parts) > 1 and (case.answer or "").startswith("{") for case in seen)
    known = set(label_positions(seen, closed).values()) if parts and not has_fields else set()
    fields = {key: label for key, label in parts.items() if label.startswith(FIELD_MARK)}
    new = (label for label, positions in label_positions(seen, fields).items() if positions not in known)
    return {**closed, **{label_key(label): label for label in new}}


def _part_labels(seen: Sequence[Case]) -> dict[str, str]:
    """Each part of the answers is a set of labels if its values are short and keep recurring."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for case in seen:
        for name, text in case.parts:
            values[name][text] += 1
    written = (
        part_label(name, text)
        for name, counts in values.items()
        # One value is enough for a part that only some cases have, such as `escalate: true`.
        if _is_closed(set(map(label_key, counts)), counts.total(), fewest=1 if name else 2)
        for text, count in counts.items()
        if count < len(seen)  # What every case has, such as a shared check, sets none apart.
    )
    return {label_key(label): label for label in written}


def _stock_answers(seen: Sequence[Case]) -> dict[str, str]:
    """The answers that keep recurring among free ones, such as "I don't know"."""
    answers = [answer.strip() for case in seen if (answer := dict(case.parts).get("", case.answer))]
    counts = Counter(label_key(answer) for answer in answers if len(answer) <= LONGEST_LABEL)

    def is_stock(key: str) -> bool:
        share = STOCK_VALUE_SHARE if key.startswith(("{", "[")) or _NUMBER.fullmatch(key) else STOCK_SHARE
        return max(FEWEST_STOCK, share * len(seen)) <= counts[key] < len(seen)

    return {key: answer for answer in answers if (key := label_key(answer)) and is_stock(key)}


def _is_closed(labels: Collection[str], answered: int, fewest: int = 2) -> bool:
    are_numbers = all(map(_NUMBER.fullmatch, labels))
    most = min(LONGEST_SCALE if are_numbers else MOST_LABELS, answered / 2)
    return fewest <= len(labels) <= most and all(len(label) <= LONGEST_LABEL for label in labels)
