"""Finds the variants of one item, as `Trail Runner - Blue / Small` and `Trail Runner - Red / Large` are."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from promptsearch.evalset.entities import FEWEST_ENTITIES, MOST_ROWS
from promptsearch.evalset.similar import BLANK

LONGEST, MOST_TEXTS = 12, 10_000
"""An item's name has at most so many words. Among more names, hardly any word would be one item's own."""
FEWEST_WORDS, OWN_PART = 2, 1 / 3
"""Fewer words of its own, or a smaller part of the text, are a keyword in a stock request: a prompt should learn it."""
WIDESPREAD = 0.2
"""A file lists items if this part of its texts are variants."""


def variants(templates: Sequence[str], answers: Sequence[tuple[str, ...]]) -> list[list[int]]:
    """The positions of short texts that have one answer, and differ only in words that many others have too."""
    short = {each for each in templates if each.count(" ") < LONGEST}
    if len(short) > MOST_TEXTS:
        return []
    uses = Counter(word for each in short for word in set(each.split()))
    by_item: dict[tuple[frozenset[str], tuple[str, ...]], list[int]] = defaultdict(list)
    for position, template in enumerate(templates):
        words = template.split() if template in short else ()
        if own := frozenset(word for word in words if uses[word] <= MOST_ROWS and word != BLANK):
            by_item[own, answers[position]].append(position)

    def is_clear(own: frozenset[str], positions: Sequence[int]) -> bool:
        texts = {templates[position] for position in positions}
        size = sum(each.count(" ") + 1 for each in texts) / len(texts)
        return len(texts) > 1 and len(own) >= max(FEWEST_WORDS, OWN_PART * size)

    clear = [each for (own, _), each in by_item.items() if is_clear(own, each)]
    is_list = len(clear) >= FEWEST_ENTITIES and sum(map(len, clear)) >= WIDESPREAD * len(templates)
    return list(by_item.values()) if is_list else []
