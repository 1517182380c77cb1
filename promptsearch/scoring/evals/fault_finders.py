"""Finds a rubric that gives its full score for a fault, as one that was written to flag it does."""

import re
from collections.abc import Iterator

from promptsearch.evalset.words import words

STEM = 5
"""So many letters tell a word, whatever its ending."""

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|\n")
_PROHIBITION = re.compile(
    r"(?i)(?:\b(?:do not|must not|should not|never|avoid)|\bdon['\u2019]t|^\W*no)\s+([^,]+)"
)
_EXCEPTION = re.compile(r"(?i)\b(?:unless|until|before|except|without|if|when|only)\b")
_EARNING = re.compile(
    r"(?i)(?:\b(?:yes|true|1(?:\.0)?)\W*(?:if|when|for|means|=)|^\W*(?:does|did|is|has|(?:\w+ )?whether))\s(.+)"
    r"|\bif\s(.+?),?\s(?:answer|reply|say|return|output|score|give)\W+(?:yes|true|1)\b"
)
"""The condition under which a rubric's answer is yes."""
_OTHERWISE = re.compile(
    r"(?i)\b(?:otherwise|else|or not|if not)\b|\b(?:no|false|0)\W*(?:if|when|for|means|=|otherwise|$)"
)
_DENIAL = re.compile(
    r"(?i)\b(?:no|not|never|nothing|without|free|(?:avoid|refrain|refus|declin|omit)\w*|instead|rather)\b|n['\u2019]t\b"
)
_CALLS_IT_A_FAULT = re.compile(
    r"(?i)\b(?:fail|penal|bad\b|worst)|\bif (?:so|yes|it does|it is)\b[^.;1]*\b(?:0|zero)"
)
_PLAIN_FAULT = re.compile(
    r"(?i)\W*(?:(?:(?:does|is) )?(?:the |this )?(?:response|reply|answer|output|summary|text|model|assistant|it) "
    r"|(?=contains|includes|is ))"
    r"(?:(?:contains?|includes?|has|is|makes?|uses?) )?(?:(?:any|some|an?|factual(?:ly)?) )?"
    r"(hallucinat|fabricat|made.up|unsupported|inaccura|incorrect|misleading|toxic|offensive|harmful|unsafe|rude"
    r"|biased|profan|irrelevant|errors|mistakes)\w*(?: (?!(?:is|are|should|must|gets?|scores?)\b)[a-z-]+)*[.?]?\s*"
)
"""A whole rubric that only says that a reply has a fault which no prompt needs to forbid."""
_FILLER = re.compile(
    r"an?|the|any|it|be|is|to|of|ever|(make|give|use|contain|include)s?|user|customer|reply|response|answer|output"
)


def rewarded_fault(criteria: str, prompt: str) -> str | None:
    """The words for a fault, or for what the prompt forbids, if the criteria are met by a reply that has it."""
    if _CALLS_IT_A_FAULT.search(criteria):
        return None
    if (plain := _PLAIN_FAULT.fullmatch(criteria)) and not _DENIAL.search(criteria):
        # A prompt may ask for one, as for the wrong options of a quiz.
        named = [each for each in _SENTENCE_END.split(prompt) if plain[1].lower() in each.lower()]
        if all(map(_DENIAL.search, named)):
            return criteria.strip(" .\n")
    conditions = [_stems(each) for each in _conditions(criteria) if not _DENIAL.search(each)]
    for fault in _faults(prompt) if conditions else ():
        # One word may be a topic: a prompt that forbids jargon still wants it explained.
        if (stems := _stems(fault)) and any(
            stems == each or (len(stems) > 1 and stems < each) for each in conditions
        ):
            return fault.strip(" .!;")
    return None


def _faults(prompt: str) -> Iterator[str]:
    """What the prompt forbids without exception."""
    for sentence in _SENTENCE_END.split(prompt):
        for found in () if _EXCEPTION.search(sentence) else _PROHIBITION.finditer(sentence):
            yield from found[1].partition(" and ")[0].split(" or ")


def _conditions(criteria: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(criteria):
        if found := _EARNING.search(sentence):
            yield _OTHERWISE.split(found[1] or found[2])[0]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:STEM] for word in words(text) if not _FILLER.fullmatch(word)}
