"""The closed set of answers of a classification task."""

from collections import Counter
from collections.abc import Iterable
from typing import Self

import regex

from promptsearch.evalset.case import LONGEST_LABEL, LONGEST_SCALE, MOST_LABELS, Case
from promptsearch.scoring.evals.words import folded, has_words

SHORTEST_STEM = 3
"""A shorter label, such as `no` or `A`, starts other words by chance."""

_NUMBER = regex.compile(r"-?\d[\d.,]*")
_BETWEEN_LABELS = regex.compile(r"[\n,;/|]| or ")
_ANY_CASE = regex.IGNORECASE | regex.FULLCASE


class Labels:
    """A task's labels: its expected answers if they are short and keep recurring, or else none."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._by_folded = _closed_set(answer for case in cases for answer in case.expected)
        self._exclusive: list[set[str]] = []

    @classmethod
    def among(cls, *groups: Iterable[str]) -> Self:
        """The labels of each group of answers that has any."""
        labels, sets = cls(()), [_closed_set(answers) for answers in groups]
        labels._by_folded = {key: label for each in sets for key, label in each.items()}
        # Groups that share labels are the items of a set, of which a reply may have several.
        if len(labels._by_folded) == sum(map(len, sets)):
            labels._exclusive = [set(each) for each in sets]
        return labels

    def __contains__(self, text: str) -> bool:
        return _key(text) in self._by_folded

    def __bool__(self) -> bool:
        return bool(self._by_folded)

    def named_in(self, text: str, besides: Iterable[str] = ()) -> list[str]:
        """The labels that stand in the text as whole words, in any letter case."""
        known = {_key(answer): answer.strip() for answer in besides}
        labels, text, found = known | self._by_folded, folded(text), []
        searched = _key(text)
        # Longest first, so that "not spam" does not also count as "spam".
        for key in sorted(labels, key=lambda key: (-len(key), key)):
            if key in searched and has_words(text, labels[key], any_case=True):
                found.append(key)
                if len(key) > 1:
                    text = regex.sub(regex.escape(key), "\n", text, flags=_ANY_CASE)
        return [labels[key] for key in found if key not in known]

    def without_longer(self, text: str, label: str, besides: Iterable[str]) -> str:
        """The text with dots for each other label that holds this one, as "not spam" does "spam"."""
        text, accepted = folded(text), set(map(_key, besides))
        for key in sorted(self._holders(label), key=len, reverse=True):
            if key not in accepted:
                pattern = r"[\s*_-]+".join(map(regex.escape, regex.split(r"(?<=\w)[ _-](?=\w)", key)))
                text = regex.sub(rf"(?<![a-z\d]){pattern}(?![a-z\d])", " … ", text, flags=_ANY_CASE)
        return text

    def may_be_stem(self, label: str) -> bool:
        """Whether a word that starts with the label still gives it, as "refunds" does "refund"."""
        is_word = len(label) >= SHORTEST_STEM and label[-1].isalpha()
        return is_word and not self._holders(label)

    def are_all_of(self, text: str, rivals_of: str) -> bool:
        """Whether the text only lists answers to the question that a label answers, as "yes or no" does."""
        items = {_key(item).strip(".") for item in _BETWEEN_LABELS.split(text)} - {""}
        return len(items) > 1 and any({*items, _key(rivals_of)} <= each for each in self._exclusive)

    def _holders(self, label: str) -> list[str]:
        inner = _key(label)
        return [key for key in self._by_folded if inner in key and inner != key]


def _closed_set(answers: Iterable[str]) -> dict[str, str]:
    counts = Counter(map(str.strip, answers))
    most = LONGEST_SCALE if all(map(_NUMBER.fullmatch, counts)) else MOST_LABELS
    is_closed = len(counts) <= min(most, counts.total() / 2) and all(
        len(answer) <= LONGEST_LABEL and not answer.startswith(("{", "[")) for answer in counts
    )
    return {_key(label): label for label in sorted(counts) if label} if is_closed else {}


def _key(label: str) -> str:
    return folded(label.strip(), any_case=True)
