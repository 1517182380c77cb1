"""What tells a case from others, whichever of its columns a prompt shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.dressing import undressed
from promptsearch.evalset.names import plain
from promptsearch.prompt.message import INSTRUCTING_ROLES, ChatInput
from promptsearch.prompt.prompt import as_text

MOST_COMBINED = 5
"""The most cells of which `aliases` tries every subset. Each one more doubles their number."""
FEWEST_SUBJECTS, MOST_CASES_A_SUBJECT = 10, 5
"""A column with fewer values, or that repeats them more, holds a stock request such as "Summarise this"."""
AGREEING = 0.9
"""A text decides the answer when this part of its cases agree. The rest allows for wrong labels."""
ID_WORDS = 2
"""A rewording nearly always keeps one of a text's two longest words, and another text rarely has one."""

MOST_LINES, SHORTEST_PIECE = 20, 12
"""Lines tried from each end of a text, and the letters below which one is a stock phrase such as "Hello"."""

_HEADING = re.compile(r"^[^\W\d_]{1,12}: ")
_BACKGROUND = re.compile(r"context|document|passage|retriev|source|chunk|history|note", re.IGNORECASE)
_ASIDE = re.compile(
    r"notes?$|remark|todo|reviewe[rd]|annotator|label+e[rd]|checked|approved|verified|updated|modified|edited"
    r"|owner|assignee|review(comment|status|date)"
)


def identified(cases: Sequence[Case]) -> list[Case]:
    """Gives each case of several columns the hash of its subject: the one column that the case is about."""
    cases = _without_asides(cases)
    shown = {case: shown_cells(case) for case in cases if len(case.passages) > 1 and not case.images}
    values: dict[str, set[str]] = defaultdict(set)
    for cells in shown.values():
        for name, text in cells.items():
            values[name].add(text)
    enough = _enough_subjects(len(shown))

    def length(name: str) -> float:
        return sum(map(len, values[name])) / len(values[name])

    def preference(name: str) -> tuple[bool, bool, float, str]:
        return name == "input", not _BACKGROUND.search(name), length(name), name

    column = max((name for name in values if len(values[name]) >= enough), key=preference, default="")
    if column:
        # In a mail merge it is the name or the order number that varies, and the repeated text that is answered.
        longer = (name for name in values if length(name) > length(column) and not _BACKGROUND.search(name))
        texts = (name for name in longer if len(values[name]) >= FEWEST_SUBJECTS and _decides(name, shown))
        column = max((column, *texts), key=preference)
    return [_about(case, shown.get(case, {}).get(column)) for case in cases]


def is_aside(column: str) -> bool:
    """Whether the name is that of a column in which people keep track of a row, such as `reviewer`."""
    return _ASIDE.search(plain(column)) is not None


def _without_asides(cases: Sequence[Case]) -> Sequence[Case]:
    """An application gets every column, but its case is not known by a note, unless nothing else tells it."""
    kept = {
        case: sorted((text for name, text in shown_cells(case).items() if not is_aside(name)), key=normalise)
        for case in cases
        if case.is_given_whole
    }
    if len(set(map(tuple, kept.values()))) < _enough_subjects(len(kept)):
        return cases
    return [
        _about(replace(case, passages=tuple(cells)), "\n".join(cells)) if (cells := kept.get(case)) else case
        for case in cases
    ]


def _enough_subjects(cases: int) -> float:
    return min(cases, max(FEWEST_SUBJECTS, cases / MOST_CASES_A_SUBJECT))


def _decides(column: str, shown: Mapping[Case, Mapping[str, str]]) -> bool:
    """Whether cases with the same text in this column mostly expect the same answer."""
    answers: dict[str | None, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for case, cells in shown.items():
        answers[cells.get(column)][case.expected] += 1
    return sum(max(each.values()) for each in answers.values()) >= AGREEING * len(shown)


def _about(case: Case, subject: str | None) -> Case:
    return replace(case, subject=subject, hash=short_hash(normalise(subject))) if subject else case


def aliases(case: Case) -> set[str]:
    """Every hash that a ledger may know the case by. Version 1 hashed whichever cells the prompt showed."""
    others = (text for text in map(_cell_text, case.variables.values()) if text != case.id)
    cells = list(filter(None, dict.fromkeys(map(normalise, (*case.passages, *others)))))
    first = sorted(cells[:MOST_COMBINED])
    subsets = (" ".join(each) for size in range(2, len(first) + 1) for each in combinations(first, size))
    return {
        case.hash,
        *map(short_hash, {*map(normalise, (case.input, undressed(case.input))), *cells, *subsets}),
    }


def piece_hashes(case: Case) -> set[str]:
    """The hashes that the case may have had before lines were added to it, as a body is to a subject."""
    lines = list(filter(None, map(normalise, (case.subject or case.input).splitlines())))
    pieces = {*lines[:MOST_LINES], *lines[-MOST_LINES:]}
    for cut in range(1, min(len(lines), MOST_LINES)):
        pieces.update(map(" ".join, (lines[:cut], lines[cut:], lines[:-cut], lines[-cut:])))
    pieces |= {_HEADING.sub("", piece) for piece in pieces}
    return {short_hash(piece) for piece in pieces if len(piece) >= SHORTEST_PIECE}


def id_hashes(case: Case, version: int) -> list[str]:
    """What a ledger of this version logs of the id. With a word of the text, a reused id matches nothing."""
    if version == 1:
        return [short_hash(f"id:{case.id}")]
    words = sorted(set(re.findall(r"\w+", normalise(case.subject or case.input))))
    longest = sorted(words, key=len)[-ID_WORDS:]
    return [short_hash(f"id:{case.id}:{word}") for word in longest]


def shown_cells(case: Case) -> dict[str, str]:
    """The case's passages, by their columns."""
    texts = {name: _cell_text(value) for name, value in case.variables.items()}
    return {name: text for name, text in texts.items() if text in case.passages}


def _cell_text(value: object) -> str:
    if isinstance(value, ChatInput):
        value = ChatInput(turn for turn in value if turn["role"] not in INSTRUCTING_ROLES)
    return "" if value is None else as_text(value)
