"""Finds what a case itself asks, when its input also holds examples, earlier turns or retrieved text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.excerpts import FEWEST_WORDS, MOST_SHARING, Words
from promptsearch.prompt.message import ChatInput

MOSTLY_OWN = 2 / 3
"""Cases ask at one end of their texts when this part of them have something of their own there."""
DEEPEST_FRAME = 8
"""So many stock pieces may stand between what is asked and that end."""

_BREAK = re.compile(r'\n|\\n|:\s|：|</?\w+>|",\s')
"""What sets a piece apart: a line's end, a heading, a tag or the end of a JSON string."""


def own_parts(cases: Sequence[Case], words: Callable[[str], Words]) -> list[tuple[Case, Words]]:
    """A chat's last question, and of a text in several pieces the first or last that is the case's own."""
    turns: dict[Case, Words] = {}
    pieces: dict[Case, list[Words]] = {}
    for case in cases:
        if (text := _last_question(case)) is not None:
            turns[case] = words(text)
        if len(split := _BREAK.split(text or case.subject or case.input)) > 1:
            pieces[case] = [each for each in map(words, split) if len(each) >= FEWEST_WORDS]
    uses = Counter(piece for each in pieces.values() for piece in set(each))
    last, first = (_own(_ends({case: each[::step] for case, each in pieces.items()})) for step in (1, -1))
    # Examples and retrieved text recur from case to case, and what is asked does not.
    asked = max(last, first, key=lambda ends: sum(1 + (uses[each] == 1) for each in ends.values()))
    is_usual = len(asked) >= MOSTLY_OWN * sum(map(bool, pieces.values()))
    return [*_own(turns).items(), *(asked.items() if is_usual else ())]


def _last_question(case: Case) -> str | None:
    """The last turn of the user, if the case is a chat."""
    chat = case.variables.get("input")
    if not isinstance(chat, ChatInput):
        return None
    return next((turn.content for turn in reversed(chat.turns) if turn.role == "user"), None)


def _ends(pieces: Mapping[Case, list[Words]]) -> dict[Case, Words]:
    """Each case's last piece before those with which many cases close."""
    for _ in range(DEEPEST_FRAME):
        closings = Counter(each[-1] for each in pieces.values() if each)
        if max(closings.values(), default=0) <= MOST_SHARING:
            break
        pieces = {
            case: each[:-1] if closings[each[-1]] > MOST_SHARING else each
            for case, each in pieces.items()
            if each
        }
    return {case: each[-1] for case, each in pieces.items() if each}


def _own(parts: Mapping[Case, Words]) -> dict[Case, Words]:
    """The parts less the stock phrases, which many cases have, or cases with different answers."""
    sharing: dict[Words, list[Case]] = defaultdict(list)
    for case, part in parts.items():
        sharing[part].append(case)
    return {
        case: part
        for part, same in sharing.items()
        if len({case.cluster for case in same}) <= MOST_SHARING
        and len({case.expected for case in same} - {()}) <= 1
        for case in same
    }
