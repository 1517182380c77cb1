"""Sets the baseline's replies beside the expected answers as the evals see both: whole, and part by part."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from promptsearch.config.evals import CASE_CHECKS, CONTAINS, EvalConfig
from promptsearch.evalset.case import ANSWER_CHECKS, SET_ITEM, Case
from promptsearch.evalset.graded_parts import fields_in, graded_answer
from promptsearch.scoring.evals.extraction import graded_reply
from promptsearch.scoring.evals.label_set import labels_in
from promptsearch.scoring.result import ScoredCase
from promptsearch.target import Target


class Pair(NamedTuple):
    case: Case
    field: str
    """Empty for all that the eval grades."""
    reply: str
    answer: str
    is_mismatch: bool
    """They differ, and the case fails an eval that may have compared them."""
    is_strict: bool
    """That eval also holds against a reply what it says beside the answer."""


def pairs_in(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> Iterator[Pair]:
    """Yields pairs for each case's first reply: for what is graded, its fields, and the items of its set."""
    for case, (first, *_) in results.items():
        failed: dict[tuple[str, str, str], list[EvalConfig]] = {}
        for label, config, answer in _comparisons(case, target):
            if label not in first.grades or (reply := graded_reply(first.output.text, case, config)) is None:
                continue
            is_set = config.kind == "label-set" or target.settings.evalset.lists == "set"
            for part in _parts(reply, answer, is_set):
                failed.setdefault(part, []).extend([config] if first.grades[label].score < 1 else [])
        for (field, reply, answer), evals in failed.items():
            is_strict = any(each.kind not in (*CONTAINS, "python") for each in evals)
            yield Pair(case, field, reply, answer, bool(evals) and reply != answer, is_strict)


def _comparisons(case: Case, target: Target) -> Iterator[tuple[str, EvalConfig, str]]:
    """Yields each eval that wants one answer of the case, with the label of its grade and that answer."""
    for each in target.settings.evals:
        answer = case.answer if each.kind == "python" else graded_answer(case, each)
        if answer and not each.judged:
            yield each.label, each, answer
    for check in case.checks:
        if case.answer and (check.type in ANSWER_CHECKS or check.needs_expected):
            yield CASE_CHECKS, check, graded_answer(case, check) or case.answer


def _parts(reply: str, answer: str, is_set: bool) -> Iterator[tuple[str, str, str]]:
    yield "", reply, answer
    replies = fields_in(reply)
    yield from ((name, replies[name], text) for name, text in fields_in(answer).items() if name in replies)
    if is_set:
        wanted = labels_in(answer, {})
        given = labels_in(reply, wanted)
        missing = [item for key, item in wanted.items() if key not in given]
        for key, item in given.items():
            # A set has no order, so an item that it should not have stands for the nearest that it lacks.
            nearest = max(((fuzz.ratio(item, each), each) for each in missing), default=(0, ""))[1]
            yield (SET_ITEM, wanted[key], wanted[key]) if key in wanted else (SET_ITEM, item, nearest)
