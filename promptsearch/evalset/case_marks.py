"""Marks of a case: hashes of those parts of it that outlast a new export of its file.

A ledger logs the marks that only one cluster has. When that case is gone, a new one with such a mark is taken for it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.cells import as_word
from promptsearch.evalset.conversations import asked
from promptsearch.evalset.dressing import undressed
from promptsearch.evalset.identity import shown_cells
from promptsearch.evalset.words import runs_of, words

TELLING_LENGTH = 12
"""A shorter cell or line, such as a row number, a date or "Hello", turns up in other cases by chance."""
MOST_CELLS = 12
"""Of a wider row, the longest cells are marked."""
FEWEST_WORDS, END_WORDS = 3, 10
"""A text is known by so many words at each of its ends. A preview has more, and other texts seldom share them."""
MOST_LINES, MIDDLE_WORDS, MOST_SEARCHED = 8, 8, 300
"""So many of its longest lines are known by so many words in their middle, among so many of a new text's first."""
TIED_PART, IN_ONE_CLUSTER = 0.2, 0.9
"""A column ties cases if this part of them share their value, and this part of the values stay in one cluster."""
LONG_VALUE = 20
"""A shorter value, such as `c12`, may name something else in the next export."""
MOST_ANSWERS, AGREEING = 20, 0.8
"""Short values still name the same, if this part of them keep their answer. So many other answers are tried."""

_CUT_SHORT = re.compile(r"\w{0,30}(?:\.\.\.|…)\Z")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。\uff01\uff1f])")


class CaseMarks:
    """The marks of one evalset's cases."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases

    def to_log(self, cases: Sequence[Case]) -> list[list[str]]:
        """For each of these cases, its marks that no other cluster has."""
        columns = _tying_columns(self._cases)
        marks = {case: {*_of_cells(case), *_of_text(case), *_of_ties(case, columns)} for case in self._cases}
        clusters = Counter(
            mark for mark, _ in {(mark, case.cluster) for case in marks for mark in marks[case]}
        )
        return [sorted(mark for mark in marks[case] if clusters[mark] == 1) for case in cases]

    def holders_of(self, logged: set[str], others: Collection[str]) -> set[str]:
        """The hashes of the cases that fit a logged mark. `others` stood beside the marked ones, so are not them."""
        answers = [each for each, _ in Counter(case.label for case in self._cases).most_common(MOST_ANSWERS)]
        found, same_answer, other_answer = set[str](), set[str](), set[str]()
        for case in (case for case in self._cases if case.hash not in others):
            if not logged.isdisjoint([*_of_cells(case), *_fitting_text(case)]):
                found.add(case.hash)
            for column, value in _values(case).items():
                if _tie(column, value, case.label) in logged:
                    (found if len(value) >= LONG_VALUE else same_answer).add(case.hash)
                elif len(value) < LONG_VALUE and any(_tie(column, value, each) in logged for each in answers):
                    other_answer.add(case.hash)
        are_the_same = len(same_answer) >= AGREEING * len(same_answer | other_answer)
        return found | same_answer if are_the_same else found


def _of_cells(case: Case) -> set[str]:
    """Marks that outlast an edit of one cell: of each cell, of all but each, and of all."""
    if len(case.passages) < 2:
        return set()
    texts = {name: normalise(text) for name, text in shown_cells(case).items() if name in case.row}
    longest = sorted(texts, key=lambda name: (-len(texts[name]), name))[:MOST_CELLS]
    cells = [f"{name}={texts[name]}" for name in sorted(longest)]
    telling = [texts[name] for name in longest if len(texts[name]) >= TELLING_LENGTH]
    parts = [cells, *(cells[:gap] + cells[gap + 1 :] for gap in range(len(cells)))]
    joined = ("\n".join(part) for part in parts if len(part) > 1)
    return {short_hash(f"cells:{text}") for text in (*telling, *joined)}


def _of_text(case: Case) -> Iterator[str]:
    """Marks that outlast cutting a text or adding to it: of its ends, and of the parts that it may be cut down to."""
    text = _text(case)
    whole, turns, lines = words(text), asked(case), text.splitlines() or [""]
    yield from _mark("start", whole[:END_WORDS])
    yield from _mark("end", whole[-END_WORDS:])
    longest = sorted(lines, key=len, reverse=True)[:MOST_LINES]
    for own in map(words, longest):
        if len(own) >= MIDDLE_WORDS:
            yield from _mark("middle", own[(len(own) - MIDDLE_WORDS) // 2 :][:MIDDLE_WORDS])
    for part in {
        turns[0],
        turns[-1],
        lines[0],
        lines[-1],
        *longest,
        _SENTENCE_END.split(text, maxsplit=1)[0],
    }:
        if (own := words(part)) != whole:
            yield from _mark("part", own[:END_WORDS])


def _fitting_text(case: Case) -> Iterator[str]:
    """The marks that the case had if it was a longer or a shorter text."""
    whole = words(_text(case))
    yield from _mark("part", whole[:END_WORDS])
    for count in range(FEWEST_WORDS, END_WORDS + 1):
        yield from _mark("start", whole[:count])
        yield from _mark("end", whole[-count:])
    for run in runs_of(whole[:MOST_SEARCHED], MIDDLE_WORDS):
        yield from _mark("middle", run)


def _text(case: Case) -> str:
    return _CUT_SHORT.sub("", undressed(case.subject or case.input))


def _mark(kind: str, own: Sequence[str]) -> Iterator[str]:
    if len(own) >= FEWEST_WORDS and sum(map(len, own)) >= TELLING_LENGTH:
        yield short_hash(f"{kind}:{' '.join(own)}")


def _tying_columns(cases: Sequence[Case]) -> set[str]:
    """The columns whose values are those of a cluster, as a conversation's id or a document is."""
    clusters: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        for column, value in _values(case).items():
            clusters[column][value].append(case.cluster)

    def ties(by_value: Collection[list[str]]) -> bool:
        shared = [each for each in by_value if len(each) > 1]
        kept = [each for each in shared if len(set(each)) == 1]
        return sum(map(len, kept)) >= TIED_PART * len(cases) and len(kept) >= IN_ONE_CLUSTER * len(shared)

    return {column for column in clusters if ties(clusters[column].values())}


def _of_ties(case: Case, columns: Collection[str]) -> Iterator[str]:
    """Marks that outlast replacing a cluster's rows, as when new questions are written for its document."""
    for column, value in _values(case).items() if columns else ():
        # Without an answer, nothing would tell whether a short value has come to name something else.
        if column in columns and (case.label or len(value) >= LONG_VALUE):
            yield _tie(column, value, case.label)


def _tie(column: str, value: str, answer: str | None) -> str:
    return short_hash(f"tie:{column}:{value}:{answer if len(value) < LONG_VALUE else ''}")


def _values(case: Case) -> dict[str, str]:
    """The cells that are neither the case's text nor its answer, nor in a column that is set aside."""
    texts = {name: as_word(cell) for name, cell in case.row.items() if not name.startswith("__")}
    own = (None, "", case.subject or case.input, *case.expected)
    return {name: normalise(text or "") for name, text in texts.items() if text not in own}
