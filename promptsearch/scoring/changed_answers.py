"""Stops a search whose baseline loses its points because an export has changed the expected answers."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from promptsearch.errors import InputError
from promptsearch.evalset.cells import as_structure
from promptsearch.scoring.evals.interface import quoted
from promptsearch.scoring.pairs import Pair, is_enough_for_a_gain
from promptsearch.target import Target

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_SAVED_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d*[1-9])?(E\+\d\d)?")
_AMOUNT = re.compile(r"(-?)[$€£¥₹]? ?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?) ?[$€£¥₹]?")
_ASKS_FOR_AMOUNTS = (
    r"(?im)(?:^|[.!?]\s)(?:(?!\b(?:no|not|without|never|omit|drop|strip|remove|plain|bare)\b|n't|[.!?]\s).)*"
    r"(?:[$€£¥₹]|\d,\d{3}|\bsymbol|\bsigns?\b|\bcommas?\b|\bseparator)"
)
"""A sentence that speaks of symbols or separators, with no denial before them."""
_END_MARK = re.compile(r"\s*(<\|\w+\|>|</s>|<eos>|\bEND\b|###)")


def _is_local_date(reply: str, answer: str) -> bool:
    with suppress(ValueError):
        day = date.fromisoformat(reply)
        if re.match(r"\d{4}-", answer):  # Here the same numbers in another order are another day.
            return answer.startswith(f"{reply} 00:00")
        numbers = [int(each) for each in re.findall(r"\d+", answer)]
        years = (day.year, day.year % 100)
        return any(sorted(numbers[:3]) == sorted([year, day.month, day.day]) for year in years)
    return False


def _is_saved_number(reply: str, answer: str) -> bool:
    """Whether the reply has lost its zeros or its plus, or was rounded to a power of ten."""
    if not (_NUMBER.fullmatch(reply) and _SAVED_NUMBER.fullmatch(answer)):
        return False
    if "." in reply and "." not in answer:  # Models do write 12.0 for 12, and a prompt can cure that.
        return False
    return Decimal(answer) == Decimal(f"{Decimal(reply):.5E}" if "E" in answer else reply)


def _is_formatted_amount(reply: str, answer: str) -> bool:
    """Whether the reply has gained a currency's symbol, or commas between its thousands."""
    if _NUMBER.fullmatch(answer) or not (_NUMBER.fullmatch(reply) and (found := _AMOUNT.fullmatch(answer))):
        return False
    sign = -1 if found[1] else 1
    return Decimal(reply) == sign * Decimal(found[2].replace(",", ""))


def _is_misread(reply: str, answer: str) -> bool:
    return any(
        reply.encode(errors="replace").decode(each, "replace") == answer for each in ("cp1252", "latin-1")
    )


def _is_python_object(reply: str, answer: str) -> bool:
    with suppress(ValueError, RecursionError):
        return (
            "'" in answer
            and isinstance(data := json.loads(reply), dict | list)
            and data == as_structure(answer)
        )
    return False


def _is_in_python_list(reply: str, answer: str) -> bool:
    return answer.startswith("['") and isinstance(items := as_structure(answer), list) and reply in items


def _has_end_mark(reply: str, answer: str) -> bool:
    return answer.startswith(reply) and _END_MARK.fullmatch(answer, len(reply)) is not None


class _Change(NamedTuple):
    is_made: Callable[[str, str], bool]
    """Whether it turns a reply into an answer."""
    by: str
    unless: str | None = None
    """A prompt that matches this pattern asks for the file's form, so giving that form is a real gain."""
    only_if: str = ""
    """A pattern that the prompt must match, where it has to ask for the reply's form."""
    cure: str = "Restore the answers, or ask for this form in the prompt"


_CHANGES = (
    _Change(_is_local_date, "a spreadsheet writes dates", only_if=r"(?i)yyyy-mm-dd|\biso\b|\d{4}-\d\d-\d\d"),
    _Change(_is_saved_number, "a spreadsheet writes numbers", unless=r"(?i)\bzero|\binteger|scientific"),
    _Change(_is_formatted_amount, "a spreadsheet shows amounts", unless=_ASKS_FOR_AMOUNTS),
    _Change(_is_misread, "UTF-8 looks in another encoding", cure="Restore the answers"),
    _Change(
        _is_python_object,
        "Python prints it",
        unless=r"(?i)python|single quot",
        cure="Write the answers as JSON",
    ),
    _Change(
        _is_in_python_list,
        "Python prints a list",
        unless=r"(?i)python|\blist|\barray",
        cure="If any one item is right, write `evalset: {file: ..., lists: alternatives}`",
    ),
    _Change(_has_end_mark, "a training file ends it", unless=r"<\|\w+\|>|</s>|<eos>|\bEND\b"),
)


def check_answers_are_unchanged(pairs: Sequence[Pair], target: Target) -> None:
    """Raises InputError when the baseline's replies are the expected answers as they were before an export."""
    prompt, cases = target.live.content, len(target.evalset.validation)
    for change in _CHANGES:
        found = [pair for pair in pairs if pair.is_mismatch and change.is_made(pair.reply, pair.answer)]
        count = len({pair.case for pair in found})
        if not is_enough_for_a_gain(count, cases):
            continue
        if re.search(change.only_if, prompt) and not (change.unless and re.search(change.unless, prompt)):
            first = found[0]
            raise InputError(
                f"{first.case.place}: the baseline replies {quoted(first.reply)}, and the evalset has "
                f"{quoted(first.answer)}, which is how {change.by}. It fails {count} of {cases} validation cases "
                f"so, and a search would reward any prompt that writes the same, better or not. {change.cure}."
            )
