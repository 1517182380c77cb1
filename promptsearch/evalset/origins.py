"""Finds the cases that were made from one original, such as paraphrases, by a column that points at it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.entities import KIND_NAMES, cells_at, entities, entity_keys
from promptsearch.evalset.names import cells_named, plain
from promptsearch.evalset.shared_ids import leading, with_one_answer
from promptsearch.evalset.words import words

HANDFUL, FEW_ROWS = 8, 5
"""A column with only a handful of values, each in more than a few rows, sorts the cases into kinds."""
FILLER_PART = 1 / 8
"""A value that names no case, and has more than this part of them, is one such as "manual" or "original"."""
TEMPLATE_PART = 1 / 3
"""A template's own words are at least this part of its shortest text."""

_RELATION = (
    r"parent((case|row|example|message)?(id|uuid))?|inreplyto(id)?|basedon(id)?"
    r"|(paraphrase|variant|variation|duplicate|translation|augmentation|rewrite|copy)of(id)?"
    r"|(augmented|derived|generated|paraphrased|translated|rewritten|copied)from(id)?"
)
_ORIGINAL = (
    r"(orig|original|origin|source|src|seed|base|root)"
    r"(case|row|example|sample|question|query|prompt|sentence)?(id|uuid|idx|index)"
    r"|(orig|original|seed)(text|input|question|query|prompt|sentence|utterance)?"
    r"|(source|src|english|en)(text|question|sentence)|(text|input|question|query|sentence)(en|english)"
)
_VAGUE = r"source|src|parent"
"""Such a column more often holds a channel or a category."""
_TEMPLATE = r"(template|pattern)(id|idx|index|name|key|number|no)?"
"""Such a column may also name the reply's template, and then its cases share no words."""
_ANY_COLUMN, _RELATION_COLUMN, _VAGUE_COLUMN, _TEMPLATE_COLUMN = (
    re.compile(rf"(.*\.)?({names})")
    for names in (f"{_RELATION}|{_ORIGINAL}|{_VAGUE}|{_TEMPLATE}", _RELATION, _VAGUE, _TEMPLATE)
)
_ID = (
    rf"(?!__|.*({KIND_NAMES})).+(id|idx|index|key|number|no|ref|hash)"
    r"|cluster|family|key|thread|chat|convo?|session|room"
)
"""Any id may be that of an original, unless it names a kind of case. Only its values can tell."""
_TYING_COLUMN = re.compile(rf"{_ANY_COLUMN.pattern}|{_ID}")
_OWN_ID_COLUMN = re.compile(rf"(?!{_ANY_COLUMN.pattern}$).*(id|idx|index)")
_NO_ORIGINAL = ("", "-", "-1", "none", "null", "nan", "na", "n/a", "true", "false", "yes", "no")

_Positions = dict[str, list[int]]
"""The positions of the cases that have each value."""


def origins(cases: Sequence[Case]) -> dict[str, list[list[int]]]:
    """By each column that ties cases to an original, the lists of positions that belong together."""
    written, cells = _cells(_TYING_COLUMN, cases)
    columns = {name: _positions(each) for name, each in cells.items() if _ANY_COLUMN.fullmatch(name)}
    names = _names_of(cases) if columns else []
    families = {written[name]: _families(name, values, names, cases) for name, values in columns.items()}
    for name in sorted(cells.keys() - columns):
        if len({str(cell) for _, cell in cells[name]}) < len(cells[name]):
            families[written[name]] = with_one_answer(cases, _positions(cells[name]).values(), name)
    for column in map(written.__getitem__, filter(_TEMPLATE_COLUMN.fullmatch, columns)):
        families[column] = [each for each in families[column] if _share_words([cases[i] for i in each])]
    for key in entity_keys(cases):
        if not families.get(column := key.path[-1]) and not _TEMPLATE_COLUMN.fullmatch(plain(column)):
            families[column] = entities(cases, key, _positions(cells_at(key, cases)))
    return {column: each for column, each in sorted(families.items()) if each}


def _share_words(cases: Sequence[Case]) -> bool:
    """Whether the cases have a template's words in common."""
    texts = [set(words(case.subject or case.input)) for case in cases]
    return len(set.intersection(*texts)) >= TEMPLATE_PART * min(map(len, texts))


def _families(
    column: str, values: _Positions, names: Sequence[_Positions], cases: Sequence[Case]
) -> list[list[int]]:
    """The cases that share each value, with the case that it names."""
    known = max(names, key=lambda each: len(each.keys() & values))
    named = {value: known[value] for value in values if value in known}
    heads = {value: leading(cases, positions) for value, positions in named.items()}
    own = {position: value for value, positions in values.items() for position in positions}
    is_relation = _RELATION_COLUMN.fullmatch(column) is not None
    if mark := _mark_of_originals(own, heads, is_relation):
        values = {value: positions for value, positions in values.items() if value != mark}
        own = {position: value for position, value in own.items() if value != mark}

    # Sources 1 to 50 are also the ids of 50 rows. Were those originals, they would not point at other rows.
    sure = [value for value in named if not value.isdigit() or heads[value] not in own]
    originals = {*sure, *(value for value in named if own.get(heads[value]) == value)}
    if len(originals) <= len(named) / 2 and not is_relation:
        named = {}
    if len(sure) <= len(values) / 2 and _holds_kinds(column, len(values), len(own), len(cases)):
        return []
    most = max(HANDFUL, FILLER_PART * len(cases))
    families = (
        sorted({*positions, *named.get(value, ())})
        for value, positions in values.items()
        if value in named or len(positions) <= most
    )
    return [family for family in families if len(family) > 1]


def _mark_of_originals(own: Mapping[int, str], heads: Mapping[str, int], is_relation: bool) -> str | None:
    """What the rows that others name have in place of an empty cell, such as "original", or a `parent_id` of 0."""
    marks = {own.get(position, "") for position in heads.values()} - heads.keys()
    if len(marks) != 1:
        return None
    mark = marks.pop()
    return mark if is_relation or not mark.isdigit() else None


def _holds_kinds(column: str, values: int, filled: int, total: int) -> bool:
    """Whether a column with so many values in so many rows says where cases come from, as "web" or "email" do."""
    is_handful = values <= HANDFUL and filled > total / 2
    return filled > FEW_ROWS * values and (is_handful or _VAGUE_COLUMN.fullmatch(column) is not None)


def _names_of(cases: Sequence[Case]) -> list[_Positions]:
    """Each way in which a column may name a case: by its id, by its text, or by a column such as `uid`."""
    columns = _cells(_OWN_ID_COLUMN, cases)[1]
    others = (_positions(columns[name]) for name in sorted(columns))
    return [
        _positions(enumerate(case.id for case in cases)),
        _positions(enumerate(case.subject or case.input for case in cases)),
        *(values for values in others if all(len(positions) == 1 for positions in values.values())),
    ]


def _cells(
    pattern: re.Pattern[str], cases: Sequence[Case]
) -> tuple[Mapping[str, str], Mapping[str, list[tuple[int, object]]]]:
    """For the columns whose plain name matches: how each is written, and its filled cells after their positions."""
    written: dict[str, str] = {}
    cells: dict[str, list[tuple[int, object]]] = defaultdict(list)
    for position, name, cell in cells_named(pattern, cases):
        written.setdefault(plain(name), name)
        cells[plain(name)].append((position, cell))
    return written, cells


def _positions(cells: Iterable[tuple[int, object]]) -> _Positions:
    positions = defaultdict(list)
    for position, cell in cells:
        # pandas writes 12 as 12.0 in a column that has empty cells.
        if (value := normalise(str(cell)).removesuffix(".0")) not in _NO_ORIGINAL:
            positions[value].append(position)
    return dict(positions)
