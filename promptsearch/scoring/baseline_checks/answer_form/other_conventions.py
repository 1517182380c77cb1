"""Finds replies that have the evalset's values, but in another unit, precision or order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.graded_parts import items_in
from promptsearch.scoring.baseline_checks.answer_form.finding import AS_ASKED, Finding
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.baseline_checks.answer_form.same_value import days_of, numbers_of
from promptsearch.scoring.baseline_checks.answer_form.wishes import asks_for
from promptsearch.scoring.evals.words import has_words
from promptsearch.target import Target

_ROUNDING = r"(?i)\b(round(ed)?|whole|integers?|nearest)\b"
_CUTTING = r"(?i)truncat|ellips|\b(cut|shorten|characters)\b"
_DOTS = re.compile(r"(\.\.\.|…)\Z")
_IN_DIGITS = re.compile(r"(?<![\d./-])(\d\d?)[./-](\d\d?)[./-](?:\d\d){1,2}(?!\d)")
_IN_WORDS = re.compile(r"(\d\d?)(?:st|nd|rd|th)?(?: of)? ([A-Za-z]{3,})|([A-Za-z]{3,})\.? (\d\d?)(?!\d)")
_ISO_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_MONTHS = 12
_A_SORTING = r"(?i)sorted|alphab|ascending|descending|\bin (the |this )?order\b"
_AN_ORDER = r"(?i)sort|alphab|ascending|\ba.z\b|(?<!any )\border(ed)?\b"
_ANY_ORDER = (
    r"(?i)\b(any|whatever|whichever|arbitrary|no (particular|specific|special)) order\b|\bunordered\b"
    r"|\border (does(n.t| not) matter|is (not important|irrelevant|unimportant|free))"
)


def find_other_conventions(pairs: Sequence[Pair], target: Target) -> Iterator[Finding]:
    """Yields each fixed rule that turns the baseline's replies into the expected answers."""
    prompt = target.live.content
    yield from _other_unit(pairs)
    yield from _rounded(pairs, prompt)
    yield from _cut_short(pairs, prompt)
    yield from _other_order(pairs, prompt)
    yield from _free_order(pairs, prompt)
    yield from _swapped_dates(pairs)


def _other_unit(pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Numbers that are a fixed multiple of the answers, as dollars are of cents."""
    numeric: dict[str, list[Pair]] = defaultdict(list)
    by_ratio: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for pair in pairs:
        given, wanted = numbers_of(pair.reply), numbers_of(pair.answer)
        if not (any(given) and any(wanted)):
            continue
        numeric[pair.field].append(pair)
        # Two amounts that both stand in the input, such as net and gross, are two values, whatever their ratio.
        are_both_given = has_words(pair.case.input, pair.reply) and has_words(pair.case.input, pair.answer)
        if pair.is_mismatch and not (given & wanted or are_both_given):
            ratios = {answer / reply for reply in given for answer in wanted if reply * answer > 0}
            for ratio in sorted({f"{float(each):.4g}" for each in ratios} - {"1"}):
                by_ratio[pair.field, ratio].append(pair)
    for (field, ratio), found in by_ratio.items():
        if 2 * len(found) > len(numeric[field]) and len({pair.reply for pair in found}) >= FEWEST_CASES:
            right = sum(not pair.is_mismatch for pair in numeric[field])
            yield Finding(found, f"which is {ratio} times as much", AS_ASKED, right)


def _rounded(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Amounts that the evalset has as whole numbers, as a spreadsheet shows them, though the input has them exactly."""
    exact = [
        (pair, given)
        for pair in pairs
        if (given := {each for each in numbers_of(pair.reply) if each != int(each)})
        and has_words(pair.case.input, pair.reply)
    ]
    found = [
        pair
        for pair, given in exact
        if pair.is_mismatch
        and any(
            whole == int(whole) and abs(whole - each) < 1
            for whole in numbers_of(pair.answer)
            for each in given
        )
    ]
    if not asks_for(prompt, _ROUNDING):
        right = sum(not pair.is_mismatch for pair, _ in exact)
        yield Finding(found, "which is the same number without its decimals", AS_ASKED, right)


def _cut_short(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Texts of which the evalset has only the start and three dots, as a table's preview has."""
    cut = [
        (pair, _DOTS.sub("", pair.answer)) for pair in pairs if pair.is_mismatch and _DOTS.search(pair.answer)
    ]
    found = [
        pair
        for pair, start in cut
        if start and pair.reply.startswith(start) and len(pair.reply) > len(pair.answer)
    ]
    if not asks_for(prompt, _CUTTING):
        yield Finding(found, "which is the same text, cut short", AS_ASKED)


def _other_order(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Lists that the evalset has sorted. Any other order may be the very thing that is asked."""
    lists = [(pair, items) for pair in pairs if len(items := _items(pair.answer)) > 1]
    if asks_for(prompt, _AN_ORDER) or any(items != sorted(items) for _, items in lists):
        return
    found = [
        pair
        for pair, items in lists
        if pair.is_mismatch and sorted(_items(pair.reply)) == items != _items(pair.reply)
    ]
    # A baseline that keeps the input's order is right wherever that happens to be sorted.
    right = sum(
        not pair.is_mismatch and (at := list(map(pair.case.input.casefold().find, items))) != sorted(at)
        for pair, items in lists
    )
    yield Finding(found, "which is the same items in alphabetical order", AS_ASKED, right)


def _free_order(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Lists that have the right items, where the prompt leaves their order free and the eval does not."""
    if not asks_for(prompt, _ANY_ORDER) or asks_for(re.sub(_ANY_ORDER, "", prompt), _A_SORTING):
        return
    by_field: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        given, wanted = _items(pair.reply), _items(pair.answer)
        if given != wanted and sorted(given) == sorted(wanted):
            by_field[pair.field].append(pair)
    for found in by_field.values():
        # An eval that passes one of these does not mind the order.
        if all(pair.is_mismatch for pair in found):
            yield Finding(found, "which is the same items in another order, as the prompt allows", AS_ASKED)


def _swapped_dates(pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Dates whose day and month a spreadsheet of another country has exchanged, where the day could be a month."""
    written = {(int(a), int(b)) for pair in pairs for a, b in _IN_DIGITS.findall(pair.case.input)}
    # A date such as 25/03 shows in which order the inputs have them all.
    orders = {a > b for a, b in written if max(a, b) > _MONTHS}
    by_field: dict[str, list[Pair]] = defaultdict(list)
    right: Counter[str] = Counter()
    for pair in pairs:
        if not (given := _ISO_DAY.match(pair.reply)):
            continue
        year, month, day = given[1], int(given[2]), int(given[3])
        in_digits = {(int(a), int(b)) for a, b in _IN_DIGITS.findall(pair.case.input)}
        is_read_right = any(
            days_of(" ".join([*each, year])) & days_of(given[0])
            for each in _IN_WORDS.findall(pair.case.input)
        ) or (len(orders) == 1 and ((day, month) if True in orders else (month, day)) in in_digits)
        if is_read_right and month != day <= _MONTHS:
            right[pair.field] += pair.answer.startswith(given[0])
            if pair.is_mismatch and pair.answer.startswith(f"{year}-{day:02}-{month:02}"):
                by_field[pair.field].append(pair)
    for field, found in by_field.items():
        yield Finding(found, "which has the input's day and month exchanged", AS_ASKED, right[field])


def _items(text: str) -> list[str]:
    return [item.strip().casefold() for item in items_in(text)]
