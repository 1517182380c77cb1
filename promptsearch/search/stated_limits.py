"""Reads the limits that a prompt sets on every reply, where they can be checked by counting or searching."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from promptsearch.evalset.graded_parts import fields_in
from promptsearch.search.replies import BETWEEN_TURNS

_NUMBERS = {"one": 1, "a single": 1, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10, "twenty": 20}
_UNITS = {"word": r"\S*\w\S*", "char": r"(?s).", "sentence": r"\w[.!?]+\s+(?=[A-Z])|\S\s*\Z"}
"""Each matches once for each unit of a text."""
_AMOUNT = rf"(\d{{1,5}}|{'|'.join(_NUMBERS)})[ -]({'|'.join(_UNITS)})(?:acter)?s?\b"
_LENGTH = re.compile(
    r"(?i)\b(?:at most|(?:no|not|never)\b[\w ]{0,12} (?:more than|longer than|exceed)|under|within|up to"
    rf"|(?:fewer|less) than|max(?:imum|\.)?(?: of|:)?|(?:limit|keep)[\w ]{{0,20}} to) {_AMOUNT}"
    rf"|\b{_AMOUNT} (?:or (?:fewer|less)|at most|max|limit)"
)
_KINDS = {
    r"e-?mail address|emails\b": r"[\w.+-]+@[\w-]+\.\w",
    r"phone number": r"(?<![\w-])(?:\+\d[\d ()-]{7,}\d|\(?\d{3,5}\)?[ .-]\d{3}[ .-]?\d{3,4})\b",
    r"\b(?:urls?|links)\b": r"https?://|\bwww\.",
    r"emoji": "[\U0001f300-\U0001faff\u2600-\u27bf]",
    r"markdown": r"(?m)\*\*\w|^#+ |^```",
    r"exclamation": r"!",
}
"""What a prompt may forbid by name, and how it shows in a reply."""
_PROHIBITION = re.compile(
    r"(?i)(?:(?:\bnever|\bnot|n['\u2019]t) (?:include|use|mention|say|give|reveal|share|output|write|add|show|repeat)"
    r"|^\W*(?:no|avoid|omit|leave out))\b((?:(?!\b(?:but|instead|just|use)\b).)+)"
)
_QUOTED = re.compile(r"""\s*(?:the (?:word|phrase)s? )?["\u201c]([^"\u201d]+?)[.,]?["\u201d]""")
_NOT_FOR_ALL = re.compile(
    r"(?i)\b(if|when|unless|except|other than|besides|outside|each(?! (reply|answer|response))|per|that (is|are))\b"
)


class Limit(NamedTuple):
    wording: str
    """As the prompt has it."""
    pattern: str
    most: int = 0
    """How often a reply may match."""

    def is_broken_by(self, reply: str) -> bool:
        """In JSON, each value is held to it, and in a conversation each turn."""
        texts = fields_in(reply).values() or [turn.strip() for turn in reply.split(BETWEEN_TURNS)]
        return any(len(re.findall(self.pattern, text)) > self.most for text in texts)


def limits_in(prompt: str) -> Iterator[Limit]:
    """Yields each limit on length, and each prohibition, that has no condition or exception."""
    sentences = [each for each in re.split(r"(?<=[.!?;])\s|\n", prompt) if not _NOT_FOR_ALL.search(each)]
    for sentence in sentences:
        for found in _LENGTH.finditer(sentence):
            number, unit = (each.lower() for each in found.groups() if each)
            yield Limit(found[0], _UNITS[unit], _NUMBERS.get(number) or int(number))
        if ban := _PROHIBITION.search(sentence):
            wording = ban[0].strip(" .;-*")
            yield from (
                Limit(wording, shown) for name, shown in _KINDS.items() if re.search(name, ban[1].lower())
            )
            if quoted := _QUOTED.match(ban[1]):
                yield Limit(wording, rf"(?i)(?<!\w){re.escape(quoted[1])}(?!\w)")
