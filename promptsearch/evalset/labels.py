"""Finds the labels of the seen cases: the kinds of answer that a better mean may not hide a loss on."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from promptsearch.evalset.case import (
    LONGEST_LABEL,
    LONGEST_SCALE,
    MOST_LABELS,
    SET_ITEM,
    Case,
    label_key,
    part_label,
)

STOCK_SHARE, FEWEST_STOCK = 0.05, 5
"""Among free answers, one with this part of the cases, and this many, is a stock answer and no coincidence."""

_NUMBER = re.compile(r"-?\d[\d.,]*")


def closed_labels(seen: Sequence[Case]) -> dict[str, str]:
    """The expected answers are labels if they are short and keep recurring."""
    by_answer = {answer: case for case in seen if (answer := case.answer)}
    written = {label: answer.strip() for answer, case in by_answer.items() if (label := case.label)}
    answered = sum(bool(case.expected or case.answer) for case in seen)
    return written if _is_closed(written, answered) else {}


def labels_to_guard(seen: Sequence[Case], closed: Mapping[str, str]) -> Mapping[str, str]:
    """The `closed` set of whole answers, or else the closed sets among the graded parts, and the stock answers."""
    # Where answers are sets, one label is spread over many of them, and each alone is too rare to test.
    has_sets = any(sum(name == SET_ITEM for name, _ in case.parts) > 1 for case in seen)
    if closed and not has_sets:
        return closed
    if has_sets:
        return _part_labels(seen) or closed
    return _part_labels(seen) | _stock_answers(seen)


def _part_labels(seen: Sequence[Case]) -> dict[str, str]:
    """Each part of the answers is a set of labels if its values are short and keep recurring."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for case in seen:
        for name, text in case.parts:
            values[name][text] += 1
    written = (
        part_label(name, text)
        for name, counts in values.items()
        if _is_closed(set(map(label_key, counts)), counts.total())
        for text, count in counts.items()
        if count < len(seen)  # What every case has, such as a shared check, sets none apart.
    )
    return {label_key(label): label for label in written}


def _stock_answers(seen: Sequence[Case]) -> dict[str, str]:
    """The answers that keep recurring among free ones, such as "I don't know"."""
    answers = [answer.strip() for case in seen if (answer := dict(case.parts).get("", case.answer))]
    phrases = [
        answer
        for answer in answers
        if len(answer) <= LONGEST_LABEL
        and not answer.startswith(("{", "["))
        and not _NUMBER.fullmatch(answer)
    ]
    counts = Counter(map(label_key, phrases))
    least = max(FEWEST_STOCK, STOCK_SHARE * len(seen))
    stock = {key for key, count in counts.items() if key and least <= count < len(seen)}
    return {key: phrase for phrase in phrases if (key := label_key(phrase)) in stock}


def _is_closed(labels: Collection[str], answered: int) -> bool:
    are_numbers = all(map(_NUMBER.fullmatch, labels))
    most = min(LONGEST_SCALE if are_numbers else MOST_LABELS, answered / 2)
    return 1 < len(labels) <= most and all(len(label) <= LONGEST_LABEL for label in labels)
