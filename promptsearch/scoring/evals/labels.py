"""The closed set of answers of a classification task."""

from collections import Counter
from collections.abc import Iterable

import regex

from promptsearch.evalset.case import Case

LONGEST_LABEL, MOST_LABELS, LONGEST_SCALE = 80, 500, 11
"""Past these, answers are free text or quantities. A scale from 0 to 10 has 11 values."""

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
"""Chinese, Japanese and Thai put no space between words, so a word may end at any of their letters."""
_LETTER = regex.compile(rf"[\w--[{UNSPACED}]]", regex.V1)
_NUMBER = regex.compile(r"-?\d[\d.,]*")


class Labels:
    """A task's labels: its expected answers if they are short and keep recurring, or else none."""

    def __init__(self, cases: Iterable[Case]) -> None:
        counts = Counter(answer.strip() for case in cases for answer in case.expected)
        most = LONGEST_SCALE if all(map(_NUMBER.fullmatch, counts)) else MOST_LABELS
        is_closed = len(counts) <= min(most, counts.total() / 2) and all(
            len(answer) <= LONGEST_LABEL and not answer.startswith(("{", "[")) for answer in counts
        )
        self._by_folded = {label.casefold(): label for label in sorted(counts) if label} if is_closed else {}

    def __bool__(self) -> bool:
        return bool(self._by_folded)

    def named_in(self, text: str, besides: Iterable[str] = ()) -> list[str]:
        """The labels that stand in the text as whole words, in any letter case."""
        text, known = text.casefold(), {answer.strip().casefold() for answer in besides}
        found = []
        # Longest first, so that "not spam" does not also count as "spam".
        for label in sorted(known | self._by_folded.keys(), key=lambda label: (-len(label), label)):
            if label in text and has_words(text, label):
                text = text.replace(label, "\n")
                found.append(label)
        return [self._by_folded[label] for label in found if label not in known]


def has_words(text: str, words: str, *, at_start: bool = False) -> bool:
    """Whether `words` stand whole in the text: 4 is not in 14, 4.5 or -4."""
    start = text.find(words)
    while start == 0 or (start > 0 and not at_start):
        end = start + len(words)
        before, after = text[max(0, start - 2) : start], text[end : end + 2]
        in_word = _joins(before[-1:], words[:1]) or _joins(words[-1:], after[:1])
        in_number = (words[:1].isdigit() and regex.search(r"(\d[.,]|(?<!\w)-)$", before)) or (
            words[-1:].isdigit() and regex.match(r"[.,]\d", after)
        )
        if not (in_word or in_number):
            return True
        start = text.find(words, start + 1)
    return False


def _joins(left: str, right: str) -> bool:
    return bool(_LETTER.match(left) and _LETTER.match(right))
