"""Finds traits: what some cases share in their inputs, answers, columns or checks, whatever eval grades them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import filterfalse, islice
from typing import Any

from promptsearch import limits
from promptsearch.config.evals import FIELD_MARK, EvalConfig
from promptsearch.evalset.case import LONGEST_LABEL, Case, label_key, label_positions, part_label
from promptsearch.evalset.cells import as_structure
from promptsearch.evalset.graded_parts import TOOL, graded_answer
from promptsearch.evalset.labels import FEWEST_STOCK, STOCK_SHARE
from promptsearch.evalset.text_traits import MOST_WORDS, NUMBERS, form_of, is_of_a_word, wording_of
from promptsearch.evalset.words import words
from promptsearch.json_text import embedded
from promptsearch.prompt.calls import calls_made
from promptsearch.prompt.prompt import as_text

SET, _EMPTY, _CHECK = " is set", " is empty", "check"
RARE_CHECKS = part_label(_CHECK, "any that few cases share")
"""Each case's check of its own fact is too rare to guard, but checks of style that all share could hide them all."""
_NAMED_VALUE = re.compile(
    r"(?:^|[\n;|,.])[ *#>-]{0,9}(\w[\w -]{0,30})\**[:=\uff1a](?!\d|/)([^\n;|,.(]*)|<(\w+)>([^<]*)(?=</)"
)
"""Such as `Fraud: yes` or `<fraud>yes</fraud>`. A value ends with its first clause."""
_NEGATIVE = re.compile(r"[-\u2212][$€£]?\d")
_NUMBER = re.compile(r"[$€£]?(\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,15})?) ?%?")
_RANGES = ((1, 10), (1, 2), (2, 5), (5, 10), (8, 10))
"""Amounts differ by powers of ten, and the top of a scale of 1, 10 or 100 is where a risk is high."""
_NOT_KNOWN = re.compile(
    r"(?i)\b(?:unknown|unanswerable|no (?:information|answer)|not (?:enough|covered|stated|mentioned|found|specified)"
    r"|(?:can ?not|can['\u2019]t|do(?:es)?(?: not|n['\u2019]t)) (?:say|know|find|answer|mention|tell|be answered))\b"
)
_CELL_LEVELS = 2
"""Enough for the tags in an object such as `metadata`."""


def traits_of(case: Case, evals: Sequence[EvalConfig], columns: Sequence[str]) -> tuple[str, ...]:
    """The traits of the case's answers, of its cells in these columns, and of its own checks."""
    answers = dict.fromkeys(filter(None, (answer_for(case, each) for each in evals)))
    found = [trait for answer in answers for trait in fields_of(answer, like=answer) or ()]
    found += [trait for answer in answers or case.expected[:1] for trait in _ends_of(answer)]
    found += [trait for answer in answers or case.expected[:1] for trait in _kinds_of(answer)]
    found += [trait for answer in answers or case.expected[:1] for trait in wording_of(answer, case)]
    found += form_of(case.subject or case.input)
    found += [trait for column in columns for trait in _of_cell(column, case.row.get(column), _CELL_LEVELS)]
    found += [trait for check in case.checks if check.weight for trait in (check_trait(check), RARE_CHECKS)]
    return tuple(dict.fromkeys(found))


def check_trait(check: EvalConfig) -> str:
    """The trait of the cases that have this check, such as `check = not-icontains: guarantee`."""
    value = "" if check.value is None else f": {label_key(as_text(check.value)[:LONGEST_LABEL])}"
    return part_label(_CHECK, check.label + value)


def answer_for(case: Case, config: EvalConfig) -> str | None:
    """The answer that an eval wants. Code and a judge are given the expected one."""
    if config.kind == "label-set":  # Its items are labels already.
        return None
    return case.answer if config.kind == "python" or config.judged else graded_answer(case, config)


def fields_of(text: str, *, like: str) -> list[str] | None:
    """The traits of a text's fields, read as the answer `like` is written. None if it is not so written."""
    if isinstance(wanted := as_structure(like), dict | list):
        data = wanted if text == like else next(embedded(text, lists=isinstance(wanted, list)), None)
        if calls := calls_made(text):
            data = [{call.name: call.values} for call in calls]
    else:
        named = ((each[1] or each[3], each[2] or each[4] or "") for each in _NAMED_VALUE.finditer(text))
        data = [{label_key(name): value.strip(" *")} for name, value in named] or None
    return None if data is None else list(_fields(data, FIELD_MARK[:-1], limits.NESTING))


def is_among(trait: str, traits: Collection[str]) -> bool:
    """Whether a case or a reply with these traits has this one. A field is empty wherever it is not set."""
    if trait.startswith(FIELD_MARK) and trait.endswith(_EMPTY) and " = " not in trait:
        return trait.removesuffix(_EMPTY) + SET not in traits
    return trait in traits


def traits_to_guard(seen: Sequence[Case], labels: Mapping[str, str]) -> tuple[str, ...]:
    """The traits that many of the seen cases have. `labels` are those that are guarded."""
    counts = Counter(trait for case in seen for trait in case.traits)
    fewest = max(FEWEST_STOCK, STOCK_SHARE * len(seen))
    for trait, count in list(counts.items()):
        if trait.endswith(SET) and " = " not in trait and count >= fewest:
            counts[trait.removesuffix(SET) + _EMPTY] = len(seen) - count
    # A trait of every case says no more than the mean, unless it is graded by itself.
    graded = {name + SET for case in seen for name, _ in case.parts}
    checks = {trait for trait in counts if trait.startswith(part_label(_CHECK, ""))}
    rare = {trait for trait in checks if counts[trait] < fewest}
    counts[RARE_CHECKS] = sum(not rare.isdisjoint(case.traits) for case in seen) if rare else 0
    graded |= {*checks, NUMBERS}
    if any(name == TOOL for case in seen[:1] for name, _ in case.parts):  # Each argument is graded.
        graded.update(trait for trait in counts if trait.endswith(SET))
    common = [
        trait for trait, count in counts.items() if count >= fewest and (count < len(seen) or trait in graded)
    ]
    # A word of most answers sets no class apart.
    common = [trait for trait in common if not is_of_a_word(trait) or 2 * counts[trait] <= len(seen)]
    if not common:
        return ()
    # Each test takes a share of the risk, so the same cases are tested once.
    # But two fields or two checks may fall apart.
    positions, known = trait_positions(seen, common), set(label_positions(seen, labels).values())
    kept = [trait for trait in positions if trait.startswith(FIELD_MARK) or trait in graded]
    known.update(positions[trait] for trait in kept if trait != NUMBERS)
    of_words = sorted(filter(is_of_a_word, positions), key=lambda trait: -len(positions[trait]))
    for trait in (*filterfalse(is_of_a_word, positions), *of_words):
        if positions[trait] not in known and trait != NUMBERS:
            known.add(positions[trait])
            kept.append(trait)
    return (*filterfalse(is_of_a_word, kept), *islice(filter(is_of_a_word, kept), MOST_WORDS))


def trait_positions(cases: Iterable[Case], traits: Collection[str]) -> dict[str, tuple[int, ...]]:
    """By trait, the positions of the cases that have it."""
    positions: dict[str, list[int]] = defaultdict(list)
    for position, case in enumerate(cases if traits else ()):
        own = set(case.traits)
        for trait in traits:
            if not case.awaits_label and is_among(trait, own):
                positions[trait].append(position)
    return {trait: tuple(positions[trait]) for trait in sorted(positions)}


def _fields(data: Any, name: str, levels: int) -> Iterator[str]:
    """Each field that is set, and each short value. The items of a list go by the list's name."""
    if data in (None, "", [], {}) or not levels:
        return
    is_field = name.startswith(FIELD_MARK)
    if is_field:
        yield name + SET
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _fields(value, f"{name}.{key}", levels - 1)
    elif isinstance(data, list):
        for item in data:
            yield from _fields(item, name, levels - 1)
    elif value := _value(data):
        yield part_label(name if is_field else f"{FIELD_MARK}item", value)


def _ends_of(answer: str) -> Iterator[str]:
    """The first and last word of a text, where a verdict or a refusal tends to stand."""
    if not answer.lstrip().startswith(("{", "[{", '["')):
        yield from (part_label("first word", word) for word in words(answer[:LONGEST_LABEL])[:1])
        yield from (part_label("last word", word) for word in words(answer[-LONGEST_LABEL:])[-1:])


def _kinds_of(answer: str) -> Iterator[str]:
    """A number's sign and range, that nothing is known, and the inner parts of an answer like `a | b | c`."""
    if _NEGATIVE.match(answer):
        yield "negative answer"
    elif number := _NUMBER.fullmatch(answer.strip()):
        yield from _ranges_of("answer", Decimal(number[1].replace(",", "")))
    if _NOT_KNOWN.search(answer[:LONGEST_LABEL]):
        yield "no answer is known"
    for place, part in enumerate(answer.split("|")[1:-1] if "\n" not in answer else (), 2):
        if value := _value(part):
            yield part_label(f"part {place}", value)


def _ranges_of(name: str, number: Decimal) -> Iterator[str]:
    """The ranges of `_RANGES` that hold the number, in its own power of ten."""
    unit = Decimal(1).scaleb(number.adjusted())
    for low, high in _RANGES:
        if low * unit <= number < high * unit:
            yield f"{name} from {(low * unit).normalize():f} to under {(high * unit).normalize():f}"


def _of_cell(name: str, cell: Any, levels: int) -> Iterator[str]:
    """The cell's short value and a number's power of ten, or those of its fields and tags."""
    if not isinstance(cell, dict | list | None):
        if value := _value(cell):
            yield part_label(name, value)
        if number := _NUMBER.fullmatch(value):
            yield from islice(_ranges_of(name, Decimal(number[1].replace(",", ""))), 1)
    elif cell and levels:
        for key, each in cell.items() if isinstance(cell, dict) else (("", item) for item in cell):
            yield from _of_cell(f"{name}.{key}".removesuffix("."), each, levels - 1)


def _value(cell: Any) -> str:
    """A short value, however its letter case and decimals are written. A long one is free text."""
    text = as_text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return label_key(text) if len(text) <= LONGEST_LABEL else ""
