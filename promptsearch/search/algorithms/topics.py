"""Which cases a text speaks of, going by the rare words that they share."""

import math
from collections import defaultdict
from collections.abc import Sequence

from promptsearch.evalset.case import Case
from promptsearch.matching import words

READ_CHARACTERS = 1200
"""What a case is about shows in its first 200 words."""
LEAST_WEIGHT = 6.0
"""About that of two words which each stand in one case of six. Less is shared by chance."""
CLOSE = 0.75
"""The part of the strongest weight from which a case counts as one of the same kind."""
MOST_CLOSE = 12
"""So many show whether a rule does what it was written for."""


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

    def closest_to(self, text: str, besides: str) -> list[Case]:
        """Finds the cases that a text is about, by the words that it has and `besides` lacks. There may be none."""
        old = set(words(besides))
        weights = self.mentioned_by(" ".join(word for word in words(text) if word not in old))
        strongest = max(weights.values(), default=0.0)
        if strongest < LEAST_WEIGHT:
            return []
        close = [case for case, weight in weights.items() if weight >= CLOSE * strongest]
        return sorted(close, key=lambda case: -weights[case])[:MOST_CLOSE]


def about(case: Case) -> str:
    return " ".join([case.input[:READ_CHARACTERS], *(answer[:READ_CHARACTERS] for answer in case.expected)])
