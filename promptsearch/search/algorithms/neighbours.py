"""Which cases are alike. An edit that fixes or breaks one case is best tested on the cases most like it."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from promptsearch.evalset.case import Case
from promptsearch.matching import words

WORDS_READ = 200
CLOSE = 0.75


class Neighbours:
    """By shared words and a shared expected answer, the rarer the weightier."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases
        self._marks = {
            case: sorted({*words(case.input[:4000])[:WORDS_READ], f"={case.expected}"}) for case in cases
        }
        self._holders: dict[str, list[Case]] = defaultdict(list)
        for case, marks in self._marks.items():
            for mark in marks:
                self._holders[mark].append(case)
        self._nearest: dict[Case, list[Case]] = {}

    def of(self, case: Case) -> list[Case]:
        """All other cases, the nearest first."""
        if case not in self._nearest:
            likeness = self._likeness([case])
            self._nearest[case] = sorted(
                (c for c in self._cases if c is not case), key=lambda c: -likeness[c]
            )
        return self._nearest[case]

    def around(self, cases: Sequence[Case]) -> list[Case]:
        """The cases that have what these have in common: an estimate of how far their cause reaches."""
        likeness = self._likeness(cases)
        bar = CLOSE * math.fsum(likeness[case] for case in cases) / len(cases)
        return [case for case in self._cases if case in cases or likeness[case] >= bar > 0]

    def mentioned_by(self, text: str) -> dict[Case, float]:
        """How strongly a passage speaks of each case."""
        return self._weigh(dict.fromkeys(words(text), 1.0))

    def _likeness(self, cases: Sequence[Case]) -> dict[Case, float]:
        counts = Counter(mark for case in cases for mark in self._marks[case])
        return self._weigh({mark: n / len(cases) for mark, n in counts.items() if n > 1 or len(cases) == 1})

    def _weigh(self, shares: Mapping[str, float]) -> dict[Case, float]:
        likeness: dict[Case, float] = defaultdict(float)
        for mark, share in shares.items():
            if len(holders := self._holders.get(mark, ())) > 1:
                weight = (share * math.log(len(self._cases) / len(holders))) ** 2
                for case in holders:
                    likeness[case] += weight
        return likeness
