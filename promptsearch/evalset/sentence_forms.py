"""Finds the texts in which one sentence fills a form, and the rest is free text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from promptsearch.evalset.form_finder import LARGEST_PART
from promptsearch.evalset.forms import filled_forms
from promptsearch.evalset.hashed_words import hashed_words
from promptsearch.evalset.links import without_overlaps
from promptsearch.evalset.overlaps import FEWEST_HOLDERS, sentences_of
from promptsearch.evalset.similar import BLANK, has_words, template_of
from promptsearch.evalset.telling import answer_test

MOST_LETTERS = 2_000_000
"""In a larger file this would take too long."""
OPENING = 10
"""So many words at a text's start count as a sentence too, since a form may lack its full stop."""
OWN_WORDS = 3
"""A form with fewer words that most texts lack is a stock sentence with a topic in it, which a prompt should learn."""
UNCOUNTED = 2
"""So many of a form's texts do not count against chance. A file has many phrases, and some of them agree."""


def with_one_form(texts: Sequence[str], answers: Sequence[tuple[str, ...]]) -> Iterator[list[int]]:
    """Yields the positions of texts whose sentence has one form, if that form tells their answer."""
    if sum(map(len, texts)) > MOST_LETTERS or not any(answers):
        return
    sentences = [sentences_of(text) for text in texts]
    if all(len(each) < 2 for each in sentences):
        return
    tells_answer = answer_test(answers)

    def is_telling(positions: Sequence[int]) -> bool:
        distinct = len({texts[position] for position in positions})
        return distinct >= FEWEST_HOLDERS and tells_answer(positions, distinct - UNCOUNTED)

    def order(positions: Sequence[int]) -> tuple[int, list[str]]:
        return -len(positions), sorted(texts[position] for position in positions)

    openings = [[" ".join(text.split()[:OPENING])] for text in texts]
    # Most forms open their texts, and stand out better where no free text has their words too.
    firsts = [each[:1] for each in sentences]
    found = [form for parts in (firsts, sentences, openings) for form in _forms_in(parts, is_telling)]
    yield from without_overlaps(sorted(found, key=order))


def _forms_in(
    parts: Sequence[Sequence[str]], is_telling: Callable[[Sequence[int]], bool]
) -> Iterator[list[int]]:
    """Given these parts of each text, yields the positions of the texts that have each telling form."""
    holders: dict[str, set[int]] = defaultdict(set)
    by_text = [list(filter(has_words, map(template_of, own))) for own in parts]
    for position, own in enumerate(by_text):
        for template in own:
            holders[template].add(position)
    if not (templates := sorted(holders)):
        return

    def holders_of(form: Sequence[int]) -> list[int]:
        return sorted({position for index in form for position in holders[templates[index]]})

    # A form with a whole text in one gap is a greeting or a footer, which `stock_phrases` deals with.
    forms = filled_forms(hashed_words(templates), tells_answer=lambda form: False)
    uses = Counter(word for own in by_text for word in {word for each in own for word in each.split()})

    def has_own_words(form: Sequence[int]) -> bool:
        fixed = set.intersection(*(set(templates[index].split()) for index in form))
        return sum(uses[word] <= LARGEST_PART * len(parts) for word in fixed - {BLANK}) >= OWN_WORDS

    # Where only numbers are filled in, the form is one template.
    for form in (*forms, *([index] for index in range(len(templates)))):
        if is_telling(positions := holders_of(form)) and has_own_words(form):
            yield positions
