"""Finds the cases that have a passage in common: questions about one document, and texts that repeat sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.links import without_overlaps
from promptsearch.evalset.names import DOCUMENT_COLUMN, plain
from promptsearch.evalset.similar import SHARED_LETTERS
from promptsearch.evalset.telling import answer_test
from promptsearch.evalset.words import runs_of
from promptsearch.prompt.message import ChatInput
from promptsearch.prompt.prompt import as_text

SHORTEST_DOCUMENT = 200
"""A cell of fewer characters is a title, a category or a stock request."""
FEWEST_DOCUMENTS = 30
"""Fewer documents are the fixed material of the task, as a handbook is, and would make too few clusters."""
SHORTEST_SENTENCE = 20
"""A sentence of fewer characters, such as "Please help me", is anybody's."""
MOST_REPEATS = 8
"""A sentence in more texts is boilerplate, such as a footer. It does not count towards an overlap."""
FEWEST_HOLDERS = 3
"""A sentence in fewer texts tells no answer."""
SHARED_WORDS = 6
"""A text goes on in another if so many of its last words, or more, open that."""
OVERLAP = 1 / 3
"""A text overlaps another that has this part of its sentences, by length."""

# A pattern that opens with one set of characters is searched for several times faster.
_SENTENCE_END = re.compile(r"[.!?\n。\uff01\uff1f](?:(?<![.!?])|\s|$)")


def same_document(cases: Sequence[Case]) -> Iterator[list[int]]:
    """Yields the positions of the cases that are about one document, unless their splits were stated apart."""
    columns: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    # A `context` counts also while the prompt does not show it, so that showing it moves no case.
    names = set[str]().union(*(case.variables for case in cases))
    named = {name for name in names if DOCUMENT_COLUMN.fullmatch(plain(str(name)))}
    for position, case in enumerate(cases):
        for name, cell in case.variables.items():
            is_named = name in named
            if is_named or len(case.passages) > 1:
                text = as_text(cell)
                if len(text) >= SHORTEST_DOCUMENT and (is_named or text in case.passages):
                    columns[name][normalise(text)].append(position)
    for documents in columns.values():
        if len(documents) >= FEWEST_DOCUMENTS:
            yield from (each for each in documents.values() if len({cases[i].split for i in each}) == 1)


def overlapping(texts: Sequence[str], answers: Sequence[tuple[str, ...]]) -> Iterator[list[int]]:
    """Yields positions of texts that overlap, as a message and its copy with a footer do, or chunks of one text.

    One sentence is enough if it always comes with one answer, since a prompt could learn that by heart.
    """
    positions: dict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(texts):
        positions[text].append(position)
    sentences = {text: sentences_of(text) for text in positions}
    holders: dict[str, list[str]] = defaultdict(list)
    for text, each in sentences.items():
        for sentence in each:
            holders[sentence].append(text)
    yield from _with_a_telling_sentence(holders.values(), positions, answers)
    for text in dict.fromkeys(
        text for each in holders.values() if 1 < len(each) <= MOST_REPEATS for text in each
    ):
        own = [sentence for sentence in sentences[text] if len(holders[sentence]) <= MOST_REPEATS]
        shared: Counter[str] = Counter()
        for sentence in own:
            shared.update(dict.fromkeys(holders[sentence], len(sentence)))
        least = max(SHARED_LETTERS, OVERLAP * shared[text])
        yield [position for other in shared if shared[other] >= least for position in positions[other]]


def continuing(cases: Sequence[Case], templates: Sequence[str]) -> Iterator[list[int]]:
    """Yields pairs of long texts of which one ends with the other's start, as a splitter's chunks do."""
    # A splitter that counts characters cuts the first and the last word.
    long = {
        at: each.split()[1:-1]
        for at, each in enumerate(templates)
        if len(each) >= SHORTEST_DOCUMENT and not isinstance(cases[at].variables.get("input"), ChatInput)
    }
    by_start: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for position, own in long.items():
        by_start[tuple(own[:SHARED_WORDS])].append(position)
    for position, own in long.items():
        for at, others in enumerate(map(by_start.get, runs_of(own, SHARED_WORDS))):
            if at and others and len(others) <= MOST_REPEATS:
                yield from ([position, each] for each in others if long[each][: len(own) - at] == own[at:])


def _with_a_telling_sentence(
    holders: Iterable[list[str]], positions: Mapping[str, list[int]], answers: Sequence[tuple[str, ...]]
) -> Iterator[list[int]]:
    """Of the texts that hold each sentence, yields the positions of those that all have one answer."""
    tells_answer = answer_test(answers)
    shared = sorted(sorted(each) for each in holders if len(each) >= FEWEST_HOLDERS)
    found = (
        ([position for text in texts for position in positions[text]], len(texts))
        for texts in sorted(shared, key=len, reverse=True)
    )
    return without_overlaps(same for same, count in found if tells_answer(same, count))


def sentences_of(text: str) -> tuple[str, ...]:
    """The distinct sentences that are long enough to tell texts apart."""
    pieces = (normalise(piece) for piece in _SENTENCE_END.split(text) if len(piece) >= SHORTEST_SENTENCE)
    return tuple(dict.fromkeys(pieces))
