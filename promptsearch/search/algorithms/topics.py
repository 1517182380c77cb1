"""Which cases a text speaks of, going by the rare words that they share."""

import math
from collections import defaultdict
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.matching import words

READ_CHARACTERS = 1200
"""What a case is about shows in its first 200 words."""


class Topics:
    def __init__(self, cases: Sequence[Case]) -> None:
        self._count = len(cases)
        self._cases_with: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            for word in set(words(about(case))):
                self._cases_with[word].append(case)

    def mentioned_by(self, text: str) -> dict[Case, float]:
        """Weighs how strongly a text speaks of each case. One that it shares no word with has the weight 0."""
        weights: dict[Case, float] = defaultdict(float)
        for word in dict.fromkeys(words(text)):
            if len(cases := self._cases_with.get(word, ())) > 1:
                for case in cases:
                    weights[case] += math.log(self._count / len(cases)) ** 2
        return weights


def about(case: Case) -> str:
    return " ".join([case.input[:READ_CHARACTERS], *(answer[:READ_CHARACTERS] for answer in case.expected)])
