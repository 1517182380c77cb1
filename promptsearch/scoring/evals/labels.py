"""The closed set of answers of a classification task."""

from collections import Counter
from collections.abc import Iterable

import regex

from promptsearch.evalset.case import Case
from promptsearch.scoring.evals.words import folded, has_words

LONGEST_LABEL, MOST_LABELS, LONGEST_SCALE = 80, 500, 11
"""Past these, answers are free text or quantities. A scale from 0 to 10 has 11 values."""

_NUMBER = regex.compile(r"-?\d[\d.,]*")


class Labels:
    """A task's labels: its expected answers if they are short and keep recurring, or else none."""

    def __init__(self, cases: Iterable[Case]) -> None:
        counts = Counter(answer.strip() for case in cases for answer in case.expected)
        most = LONGEST_SCALE if all(map(_NUMBER.fullmatch, counts)) else MOST_LABELS
        is_closed = len(counts) <= min(most, counts.total() / 2) and all(
            len(answer) <= LONGEST_LABEL and not answer.startswith(("{", "[")) for answer in counts
        )
        self._by_folded = {_key(label): label for label in sorted(counts) if label} if is_closed else {}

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
                    text = regex.sub(regex.escape(key), "\n", text, flags=regex.IGNORECASE | regex.FULLCASE)
        return [labels[key] for key in found if key not in known]


def _key(label: str) -> str:
    return folded(label.strip(), any_case=True)
