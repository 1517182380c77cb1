"""Finds the cases that their ids tie together, such as the translations of one text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from promptsearch.evalset.case import Case

AGREEING = 0.9
"""Rows with one id are versions of one case when this part of such families agree on the answer."""
COMMONEST_ANSWER = 2 / 3
"""When one answer has more of the cases, rows agree on it by chance."""
SMALL_FAMILY, MANY_FAMILIES, LARGEST_PART = 8, 30, 1 / 8
"""Fewer families that are not small are kinds of case, as subcategories are. So is one with this part of the cases."""
FEWEST_BY_CHANCE = 4
"""Agreement shows nothing unless chance would have divided so many families."""

_OF_AN_INPUT = re.compile(r"question|query|prompt|problem|item|sample|example|faq|qid|cluster|family")

_NUMBERED_PART = re.compile(
    r"(.{0,80}\d\D{0,20}?)[\W_](?:t|turn|msg|step|chunk|aug|para|paraphrase|var|variant)[\W_]?\d{1,3}",
    re.IGNORECASE,
)
LETTERED = r"(?<=\d)[ (_.-]?[a-zA-Z]\)?"
"""The end of an id such as `12a` or `12(b)`."""
_LETTERED_ID = re.compile(rf"(.{{1,20}}){LETTERED}")
_FIRST_NUMBER = re.compile(r"\D*(\d+).*")
"""What ids such as `q12-de`, `de_12` and `12.3` have in common."""


def sharing_an_id(cases: Sequence[Case]) -> Iterator[list[int]]:
    """Yields lists of positions that have one id, or ids such as `c12_turn_1` and `c12_turn_2`."""
    ids = {position: case.id for position, case in enumerate(cases) if case.id}
    yield from _by_stem(ids, _NUMBERED_PART)
    # A letter may as well be a digit of a hexadecimal number, so the answers must bear it out.
    yield from with_one_answer(cases, _by_stem(ids, _LETTERED_ID), "family")
    if worded := {position: id_ for position, id_ in ids.items() if not id_.isdigit()}:
        yield from with_one_answer(cases, _by_stem(worded, _FIRST_NUMBER), "family")
    if len(set(ids.values())) < len(ids):
        yield from _versions(cases)


def _by_stem(ids: Mapping[int, str], pattern: re.Pattern[str]) -> Iterable[list[int]]:
    """The positions of the ids in which the pattern finds one stem, with the id that is just that stem."""
    by_stem: dict[str, list[int]] = defaultdict(list)
    for position, id_ in ids.items():
        if found := pattern.fullmatch(id_):
            by_stem[found[1]].append(position)
    for position, id_ in ids.items() if by_stem else ():
        if id_ in by_stem:
            by_stem[id_].append(position)
    return by_stem.values()


def small_families(families: Iterable[list[int]], total: int) -> list[list[int]]:
    """Those that are too small a part of `total` cases to be a kind of case."""
    return [each for each in families if len(each) <= max(SMALL_FAMILY, LARGEST_PART * total)]


def of_one_test(cases: Sequence[Case]) -> list[list[int]]:
    """The cases that a list in one of promptfoo's tests has made, unless they are so many as to be a kind of case."""
    by_place: dict[str, list[int]] = defaultdict(list)
    for position, case in enumerate(cases):
        if case.checks:
            by_place[case.place].append(position)
    tests = [each for each in by_place.values() if len(each) > 1]
    are_kinds = len(by_place) < MANY_FAMILIES and sum(map(len, tests)) > SMALL_FAMILY * len(tests)
    return [] if are_kinds else tests


def with_one_answer(cases: Sequence[Case], by_id: Iterable[list[int]], column: str) -> list[list[int]]:
    """The rows that share a value of a further id column, if they share their answer as rewordings do."""
    ids = small_families(by_id, len(cases))
    families = [each for each in ids if len(each) > 1]
    if not families or (
        len(families) < MANY_FAMILIES and sum(map(len, families)) > SMALL_FAMILY * len(families)
    ):
        return []
    answers = [case.expected or case.answer for case in cases]
    divided = sum(len({answers[i] for i in family}) > 1 for family in families)
    counts = Counter(answers)

    def answer_of(family: list[int]) -> tuple[str, ...] | str | None:
        return answers[leading(cases, family)]

    # A column with one value for each answer, such as `queue_id`, is a code for it.
    is_code = len(set(map(answer_of, ids))) >= AGREEING * len(ids) and not _OF_AN_INPUT.search(column)
    by_chance = sum(1 - (counts[answer_of(each)] / len(cases)) ** (len(each) - 1) for each in families)
    agree = by_chance >= FEWEST_BY_CHANCE and divided <= (1 - AGREEING) * by_chance
    return families if agree and not is_code else []


def leading(cases: Sequence[Case], positions: Sequence[int]) -> int:
    """The position that stands for all of these, whatever the order of the rows."""
    return min(positions, key=lambda position: cases[position].key)


def _versions(cases: Sequence[Case]) -> list[list[int]]:
    """The rows with one id, unless the numbering merely starts again, as in exports that were put together."""
    by_id: dict[object, list[int]] = defaultdict(list)
    for position, case in enumerate(cases):
        if case.id:
            by_id[case.id, case.split].append(position)
    families = [family for family in by_id.values() if len(family) > 1]
    agreeing = [family for family in families if len({cases[i].expected for i in family}) == 1]
    is_chance = max(Counter(case.expected for case in cases).values()) > COMMONEST_ANSWER * len(cases)
    return [] if is_chance or len(agreeing) < AGREEING * len(families) else families
