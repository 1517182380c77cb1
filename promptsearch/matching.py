"""What two texts have in common: passages copied from a case, and rules that several seeds share."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.words import spaced, words
from promptsearch.prompt.blocks import fold, split_blocks
from promptsearch.prompt.prompt import Prompt
from promptsearch.records.terms import Convergent

PASSAGE_WORDS = 8
"""So many words in a row are rarely shared by chance."""
WHOLE_CASE_WORDS = 5
"""A shorter case counts when all of it is quoted. Below this it may be an ordinary phrase."""
FEW_PHRASES = 5
"""So many short cases may stand in honest definitions, by chance or as their wording. More are a table."""
FEWEST_LETTERS = 3
"""A case such as "7" or "ok" is nobody's text, and a general rule can hardly avoid it."""

_IDENTIFIER = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\d(?:[ -]?\d){5,}")
_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ÿ]+"
FULL_NAME = re.compile(rf"(?=\b({_CAPITALISED} {_CAPITALISED})\b)")
ALIKE = 0.7
"""The share of terms that two rules must have in common. It is high, as a false match claims support."""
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


def copied_passage(instructions: str, baseline: str, cases: Iterable[Case]) -> str | None:
    """A passage of a case that is new in `instructions`. It would overfit, or publish someone's data."""
    new = _passages(instructions, WHOLE_CASE_WORDS) - _passages(baseline, WHOLE_CASE_WORDS)
    if not new:
        return None
    return next((min(shared) for case in cases if (shared := new & _case_passages(case.input))), None)


def copied_short_cases(instructions: str, baseline: str, cases: Collection[Case]) -> list[str]:
    """The short cases that are new in `instructions`, if they make a lookup table or one names a person."""
    quoted = _short_cases_in(instructions, baseline, cases)
    names = set(FULL_NAME.findall(instructions)) - set(FULL_NAME.findall(baseline))
    if named := [text for text in quoted.values() if names.intersection(FULL_NAME.findall(text))]:
        return named
    # With many labels, a phrase for each is still a list of definitions.
    labels = Counter(case.label for case in cases if case.label)
    allowed = max(FEW_PHRASES, sum(count > 1 for count in labels.values()))
    return list(quoted.values()) if len(quoted) > allowed else []


def _short_cases_in(instructions: str, baseline: str, cases: Collection[Case]) -> dict[str, str]:
    """By their words, the short cases that are quoted whole. One that other cases contain is a keyword."""
    texts = {_spaced(text): text for text in (case.subject or case.input for case in cases)}
    new, old = _spaced(instructions), _spaced(baseline)
    return {
        phrase: text
        for phrase, text in texts.items()
        if len(phrase.split()) < WHOLE_CASE_WORDS
        and len(phrase.strip()) >= FEWEST_LETTERS
        and phrase in new
        and phrase not in old
        and sum(phrase in other for other in texts) == 1
    }


_spaced = lru_cache(maxsize=4096)(spaced)


@lru_cache(maxsize=4096)
def _case_passages(text: str) -> frozenset[str]:
    length = len(words(text))
    return _passages(text, max(WHOLE_CASE_WORDS, min(length, PASSAGE_WORDS)), exact=True)


def _passages(text: str, shortest: int, *, exact: bool = False) -> frozenset[str]:
    """Runs of words, from `shortest` up to a passage, and anything that identifies a person or an order."""
    found = words(text)
    sizes = [shortest] if exact else range(shortest, PASSAGE_WORDS + 1)
    runs = (" ".join(found[i : i + size]) for size in sizes for i in range(len(found) - size + 1))
    return frozenset((*runs, *_IDENTIFIER.findall(normalise(text))))


def convergent_blocks(
    proposed: Prompt, baseline: Prompt, winners: Mapping[int, Prompt]
) -> tuple[Convergent, ...]:
    """The new blocks of `proposed` that several seeds' winners reached on their own, in any words."""
    ours = _new_blocks(proposed, baseline)
    theirs = {seed: _new_blocks(winner, baseline) for seed, winner in winners.items()}
    # A word that one prompt repeats in many rules is their pattern, and says little about any one of them.
    repeats: Counter[str] = Counter()
    for blocks in (ours, *theirs.values()):
        repeats |= Counter(term for terms in blocks.values() for term in terms)
    labels = {word[:STEM] for word in words(baseline.instructions)}
    found = []
    for text, terms in ours.items():
        seeds = tuple(
            seed
            for seed, blocks in sorted(theirs.items())
            if any(_agree(terms, other, repeats, labels) for other in blocks.values())
        )
        if len(seeds) > 1:
            found.append(Convergent(text=text, seeds=seeds))
    return tuple(found)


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


def _agree(one: frozenset[str], other: frozenset[str], repeats: Counter[str], labels: set[str]) -> bool:
    """Whether two rules say the same. They differ if only one negates, or each names another label."""
    if ("not" in one) != ("not" in other) or ((one - other) & labels and (other - one) & labels):
        return False
    if len(one - other) == len(other - one) == 1:  # the same sentence about another thing
        return False
    shared, ours, theirs = (
        math.fsum(repeats[t] ** -0.5 for t in terms) for terms in (one & other, one, other)
    )
    return 2 * shared / (ours + theirs) >= ALIKE
