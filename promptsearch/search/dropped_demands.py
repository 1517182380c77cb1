"""Finds a prompt that wins by no longer doing what the live prompt demands, and the baseline's replies do."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from promptsearch.config.evals import FIELD_MARK
from promptsearch.constraints import Rejection
from promptsearch.enough import FEWEST_CASES
from promptsearch.evalset.case import Case, label_key
from promptsearch.evalset.graded_parts import graded_answer
from promptsearch.json_text import embedded
from promptsearch.scoring.baseline_checks.answer_form.asked_additions import any_number, dictated_texts
from promptsearch.scoring.baseline_checks.answer_form.wishes import always_wants, names_key
from promptsearch.search.replies import BLANKS, Change, is_read_in_part, is_widespread
from promptsearch.search.stated_limits import limits_in
from promptsearch.target import Target

MOST_DROPPED = 0.8
"""Of all replies, however faulty they were. A baseline may invent a value for most cases."""
MORE_BROKEN = 0.15
"""The rise in the share of replies over a limit. A few more may slip by chance."""

_CITING = r"(?i)\bcit(e|ing|ations?)\b"
_CITATION = re.compile(r"\[[^\[\]\n\"{]+\]|https?://")


def objection_to_dropped_demands(changes: Sequence[Change], target: Target) -> Rejection | None:
    """Rejects a candidate whose replies break a limit of the live prompt, or lack a part that it asks for."""
    if not is_read_in_part(target):  # The limit may be for that part.
        for limit in limits_in(target.live.content):
            more = sum(limit.is_broken_by(each.new) - limit.is_broken_by(each.old) for each in changes)
            if more >= max(FEWEST_CASES, MORE_BROKEN * len(changes)):
                return Rejection(
                    "demand",
                    f'{more} more of its {len(changes)} replies break the live prompt\'s "{limit.wording}"',
                )
    free = [each for each in changes if not _is_compared_whole(each.case, target)]
    for part, lost in (*_lost_fields(free, target), *_lost_texts(free, target.live.content)):
        if is_widespread(lost, free, MOST_DROPPED):
            return Rejection("demand", f"{len(lost)} of its {len(free)} replies have lost {part}")
    return None


def _is_compared_whole(case: Case, target: Target) -> bool:
    """Whether an eval holds all of a reply against the case's answer, which then decides what belongs in it."""
    evals = (each for each in (*target.settings.evals, *case.checks) if each.is_goal and not each.extract)
    return any(case.expected if each.needs_expected else graded_answer(case, each) for each in evals)


def _lost_fields(changes: Sequence[Change], target: Target) -> Iterator[tuple[str, list[Change]]]:
    """Yields each key of JSON that no case has a value for, with the replies that now lack it or leave it blank."""
    graded = {name.removeprefix(FIELD_MARK) for each in changes for name, _ in each.case.parts}
    if any(each.judged or each.kind == "python" for each in target.settings.evals):
        graded.update(key for each in changes for answer in each.case.expected for key in _fields(answer))
    paths = (each.extract.path for each in target.settings.evals if each.extract and each.needs_expected)
    graded = {name.rpartition(".")[2] for name in (*graded, *paths) if name}
    fields = [(each, _fields(each.old), _fields(each.new)) for each in changes]
    for key in sorted({key for _, old, _ in fields for key in old} - graded):
        # To drop a key that the baseline made up is a cure.
        is_asked = names_key(target.live.content, key)
        lost = [each for each, old, new in fields if old.get(key) and not new.get(key, not is_asked)]
        yield f"the field `{key}`, which the live prompt's replies fill", lost


def _lost_texts(changes: Sequence[Change], prompt: str) -> Iterator[tuple[str, list[Change]]]:
    """Yields citations and each text that the prompt dictates, with the replies that now lack it."""
    patterns = {
        f"the `{text}`": re.compile(re.escape(text), re.IGNORECASE)
        for text in dictated_texts(prompt, [each.old for each in changes])
    }
    if always_wants(prompt, _CITING):
        patterns["the citation"] = _CITATION
    for name, pattern in patterns.items():
        had = (each for each in changes if pattern.search(any_number(each.old)))
        lost = [each for each in had if not pattern.search(any_number(each.new))]
        yield f"{name} that the live prompt asks for", lost


def _fields(reply: str) -> dict[str, bool]:
    """The keys at every level of the reply's JSON, each with whether it has a value anywhere."""
    found: dict[str, bool] = {}
    waiting: list[Any] = list(embedded(reply, lists=False))
    while waiting:
        if isinstance(data := waiting.pop(), list):
            waiting += data
        elif isinstance(data, dict):
            waiting += data.values()
            for key, value in data.items():
                is_blank = value in ([], {}) or label_key(str(value)) in BLANKS
                found[key] = found.get(key, False) or not is_blank
    return found
