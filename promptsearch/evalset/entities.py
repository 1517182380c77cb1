"""Finds the columns and header lines that tie cases to one entity, such as a sender or a file, by their data."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from promptsearch.evalset.case import Case, short_hash
from promptsearch.evalset.names import ANSWERS, OUTPUTS, plain
from promptsearch.evalset.shared_ids import AGREEING, LARGEST_PART, LETTERED, MANY_FAMILIES, SMALL_FAMILY
from promptsearch.evalset.words import words

FEWEST_ENTITIES, MOST_ROWS = 20, 12
"""Fewer values, or more rows to a value, are those of a category. Addresses and codes may have more rows."""
LONGEST_VALUE = 200
"""A longer cell is a document, which has rules of its own."""
ROWS_LOOKED_AT, SAMPLE = 3000, 200
"""So many rows and values show what a column is, however large the file."""
BEYOND_CHANCE = 0.5
"""Rows belong together when they go this part of the way from chance to full agreement."""
FEWEST_BY_CHANCE = 8
"""Agreement shows nothing unless chance would have divided so many values."""

KIND_NAMES = r"label|intent|categor|class|topic|type"
"""A fine category has the same data as an entity, and only its name tells them apart."""
_KIND_COLUMN = re.compile(rf"^__|{KIND_NAMES}|lang|locale")
ENTITY_NAMES = r"account|acct|customer|client|user|member|sender|phone|order|ticket|session|request|id"
"""A number of such a name says who or which, and not how much."""
_ENTITY_NAME = re.compile(rf"\b({ENTITY_NAMES}|from) ?(id|number|no|name)?$")
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{2,4})?")
_ADDRESS_OR_CODE = re.compile(r"[\d@/\\]")
_NUMBER = re.compile(r"[\W\d]+")
_LAST_PART = re.compile(rf"(\S+?)(?:[-_/#:.][^\W_]+/?|{LETTERED})")
"""A value such as `doc12-3`, `12a` or `call.txt#chunk3`, whose last part tells one entity's rows apart."""
DEEPEST_FIELD = 3
_HEADER = re.compile(
    r"(?:^|[|\[])(?:user: )?[ \t*#>-]{0,9}(?!assistant:)([^\W\d][\w .#-]{0,29})\**[:\uff1a](?!//)[ \t*]*([^\n|\]]+)",
    re.MULTILINE,
)
"""A line such as `From: a@b.example`, also in Markdown, in brackets, between bars or at the start of a chat."""
_REFERENCE = re.compile(
    r"\b(ticket|case|incident|issue|order|invoice|booking|claim|ref)"
    r"(?: ?(?:id|number|no\.?))?[ #]{1,3}([a-z]*-?\d{3,})",
    re.IGNORECASE,
)
"""A number such as `Ticket #48100`, which is read as a header line wherever it stands."""
_REPLY = re.compile(r"\A(?:(?:re|fwd?|aw|wg|sv|tr)(?:\[\d+\])? ?:\s*)+", re.IGNORECASE)
"""What mail programs put before the subject of a reply."""
_ADDRESS = re.compile(r"<(\S+@\S+)>")
_QUANTITY = re.compile(r"\W*\d")
HEADER_REACH, MOST_HEADERS = 1000, 12
"""Header lines stand within so many characters of an input's start or end. Only the commonest are tried."""

Families = Sequence[Sequence[Case]]


class Key(NamedTuple):
    """Where a row may name its entity."""

    path: tuple[str, ...]
    """A column's name, and then those of fields if it holds objects, as `metadata` does."""
    is_stem: bool
    """Whether the value's last part is left off."""
    is_header: bool
    """Whether the path is the name of a line in the input, with its colon."""


def entity_keys(cases: Sequence[Case]) -> list[Key]:
    """The places that may name entities, by a quick look at some rows: they have many values, and some recur."""
    sample = sorted(cases, key=attrgetter("key"))[:ROWS_LOOKED_AT]
    places = {(path, False) for case in sample for path in _paths_in(case.row, DEEPEST_FIELD)}
    lines = Counter(name for case in sample[:SAMPLE] for name in _headers(case) if _may_be_entity(name[:-1]))
    places |= {((name,), True) for name, count in lines.most_common(MOST_HEADERS) if count >= FEWEST_ENTITIES}
    found = []
    for key in (Key(path, stem, header) for path, header in sorted(places) for stem in (False, True)):
        cells = [cell for _, cell in cells_at(key, sample)]
        if FEWEST_ENTITIES <= len(set(cells)) < len(cells):
            found.append(key)
    return found


def cells_at(key: Key, cases: Sequence[Case]) -> Iterator[tuple[int, object]]:
    """Yields each text or number at a place, also in a list of tags, after its case's position."""
    for position, case in enumerate(cases):
        cell: object = _headers(case) if key.is_header else case.row
        # A subject may be a bare first line, which only a reply makes look like a header.
        if key.path == ("re:",) and (_REPLY.match(case.input) or "re:" not in _headers(case)):
            cell = {"re:": case.input.partition("\n")[0]}
        for name in key.path:
            cell = cell.get(name) if isinstance(cell, Mapping) else None
        for value in cell if isinstance(cell, list) else [cell]:
            if not key.is_stem and isinstance(value, str | int | float):
                yield position, _REPLY.sub("", value) if isinstance(value, str) and ":" in value else value
            elif (
                isinstance(value, str)
                and len(value) < LONGEST_VALUE
                and (parts := _LAST_PART.fullmatch(value))
            ):
                yield position, parts[1]


def _headers(case: Case) -> dict[str, str]:
    """The first value of each name in the input's header lines. A later one is that of a quoted message."""
    text = case.input
    if len(text) > 2 * HEADER_REACH:
        text = f"{text[:HEADER_REACH]}\n{text[-HEADER_REACH:]}"
    numbers = {f"{name.casefold()}-id:": number for name, number in reversed(_REFERENCE.findall(text))}
    return numbers | {
        f"{name.casefold()}:": address[1] if (address := _ADDRESS.search(value)) else value.strip()
        for name, value in reversed(_HEADER.findall(text))
    }


def _paths_in(cells: Mapping[str, object], levels: int) -> Iterator[tuple[str, ...]]:
    for name, cell in cells.items():
        if not _may_be_entity(name):
            continue
        if not isinstance(cell, Mapping):
            yield (name,)
        elif levels > 1:
            yield from ((name, *path) for path in _paths_in(cell, levels - 1))


@lru_cache(maxsize=1024)
def _may_be_entity(name: object) -> bool:
    return (
        isinstance(name, str)
        and plain(name) not in ANSWERS | OUTPUTS
        and not _KIND_COLUMN.search(plain(name))
    )


def entities(cases: Sequence[Case], key: Key, by_value: dict[str, list[int]]) -> list[list[int]]:
    """The positions that share a value, if there are many values, each on a few rows that belong together."""
    most = max(SMALL_FAMILY, LARGEST_PART * len(cases))
    shared = {
        value: each
        for value, each in by_value.items()
        if 1 < len(each) <= most and len(value) < LONGEST_VALUE
    }
    if len(shared) < FEWEST_ENTITIES or all(map(_LANGUAGE_CODE.fullmatch, shared)):
        return []
    positions = [*chain.from_iterable(shared.values())]
    if len(set(positions)) < len(positions):  # A row belongs to one entity, so this list holds other things.
        return []
    are_codes = len(shared) >= MANY_FAMILIES and all(map(_ADDRESS_OR_CODE.search, shared))
    if not are_codes and len(positions) > MOST_ROWS * len(shared):
        return []
    sample = {
        value: sorted((cases[i] for i in shared[value]), key=attrgetter("key"))[:MOST_ROWS]
        for value in sorted(shared, key=short_hash)[:SAMPLE]
    }
    # A number that the model is shown, such as an age, may decide the answer by a general rule.
    is_named = _ENTITY_NAME.search(" ".join(words(key.path[-1]))) is not None
    if not is_named and all(
        _QUANTITY.match(value)
        if key.is_header
        else _NUMBER.fullmatch(value) and value in words(each[0].input)
        for value, each in sample.items()
    ):
        return []
    # Rows that are a cluster already say nothing about the column.
    families = [each for each in sample.values() if len({case.hash for case in each}) > 1]
    if len(families) < FEWEST_ENTITIES or _is_code_for_answer(families):
        return []
    # A prompt can learn an entity by heart only if the input shows which it is, and that decides the answer.
    has_answers = any(_answer(case) for case in chain.from_iterable(families))
    # The input shows every header line, so without answers only a line's name speaks for it.
    decides = _share_answers(families) if has_answers else is_named or not key.is_header
    return list(shared.values()) if decides and (key.is_header or _share_words(families)) else []


def _answer(case: Case) -> Hashable:
    return case.expected or case.answer


def _is_code_for_answer(families: Families) -> bool:
    """Whether each value stands for an answer of its own, as a label's number or its stock reply does."""
    usual = [Counter(map(_answer, each)).most_common(1)[0] for each in families]
    return len({answer for answer, count in usual if count > 1}) >= AGREEING * len(families)


def _share_answers(families: Families) -> bool:
    """Whether two rows of one value expect the same answer far more often than any two rows do."""
    answered = [each for family in families if len(each := list(filter(None, map(_answer, family)))) > 1]
    if not answered:
        return False
    by_chance = len(answered) * _differing([*chain.from_iterable(answered)])
    return by_chance >= FEWEST_BY_CHANCE and sum(map(_differing, answered)) <= (1 - BEYOND_CHANCE) * by_chance


def _differing(answers: Sequence[Hashable]) -> float:
    """The part of all pairs that differ."""
    equal = sum(count * (count - 1) for count in Counter(answers).values())
    return 1 - equal / (len(answers) * (len(answers) - 1))


def _share_words(families: Families) -> bool:
    """Whether all rows of a value have a word that few others have, far more often than rows dealt at random."""
    known = {case: set(words(case.input)) for case in chain.from_iterable(families)}
    uses = Counter(chain.from_iterable(known.values()))

    def has_own_word(family: Sequence[Case]) -> bool:
        return any(
            uses[word] <= 2 * len(family) for word in set.intersection(*map(known.__getitem__, family))
        )

    shuffled = iter(sorted(known, key=attrgetter("key")))
    by_chance = sum(has_own_word([*islice(shuffled, len(each))]) for each in families)
    return sum(map(has_own_word, families)) - by_chance >= BEYOND_CHANCE * len(families)
