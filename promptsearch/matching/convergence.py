"""Convergent instructions: new ones that several seeds reached on their own, in whatever words."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

from promptsearch.matching.words import words
from promptsearch.prompt.blocks import fold, split_blocks
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.terms import Convergent

ALIKE = 0.7
STEM = 5
"""Letters kept of each word, so that `refund` meets `refunds` and `refunded`."""
_FILLER = frozenset(
    words(
        "a about an and any anything are as asks at be by for from goes if in into is it its of on or please "
        "should so that the their them then these they this to use when whenever which with you your "
        "always answer choose classify concerns label mentions message output pick reply respond route send"
    )
)
_NEGATIONS = frozenset(words("no not never nor without avoid t"))


def convergent_blocks(
    proposed: Prompt, baseline: Prompt, winners: Mapping[int, Prompt]
) -> tuple[Convergent, ...]:
    """Errs towards finding too few: a false match would claim support that is not there."""
    ours = _new_blocks(proposed, baseline)
    theirs = {seed: _new_blocks(winner, baseline) for seed, winner in winners.items()}
    # A word that one prompt repeats in many rules is their pattern, and says little about any one of them.
    spread: Counter[str] = Counter()
    for blocks in (ours, *theirs.values()):
        spread |= Counter(term for terms in blocks.values() for term in terms)
    labels = {word[:STEM] for word in words(baseline.instructions)}
    found = (
        Convergent(
            text=text,
            seeds=tuple(
                seed
                for seed, blocks in sorted(theirs.items())
                if any(_agree(terms, other, spread, labels) for other in blocks.values())
            ),
        )
        for text, terms in ours.items()
    )
    return tuple(each for each in found if len(each.seeds) > 1)


def _new_blocks(prompt: Prompt, baseline: Prompt) -> dict[str, frozenset[str]]:
    """Each new block with its terms. Of a reworded block only the words that are new to it count."""
    old, known = split_blocks(baseline.instructions), fold(baseline.content)
    kept = set(map(fold, split_blocks(prompt.instructions)))
    gone = [_terms(block) for block in old if fold(block) not in kept]
    new = {}
    for block in (each for each in split_blocks(prompt.instructions) if fold(each) not in known):
        terms = _terms(block)
        new[block] = terms.difference(*(source for source in gone if len(source & terms) > len(source) / 2))
    return {block: terms for block, terms in new.items() if terms}


def _terms(block: str) -> frozenset[str]:
    return frozenset(
        "not" if word in _NEGATIONS else word[:STEM] for word in words(block) if word not in _FILLER
    )


def _agree(one: frozenset[str], other: frozenset[str], spread: Counter[str], labels: set[str]) -> bool:
    """Two rules that each name something of the baseline's that the other lacks, such as a label, differ."""
    if ("not" in one) != ("not" in other) or ((one - other) & labels and (other - one) & labels):
        return False
    if len(one - other) == len(other - one) == 1:  # the same sentence about another thing
        return False
    shared, ours, theirs = (
        math.fsum(spread[t] ** -0.5 for t in terms) for terms in (one & other, one, other)
    )
    return 2 * shared / (ours + theirs) >= ALIKE
