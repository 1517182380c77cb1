"""Stops a run whose own code or pattern takes one label for another, as `"valid" in "invalid"` does.

A prompt that always gave the label that passes for both would win, and every recall would be wrong.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, permutations

from promptsearch import terminal
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, label_key
from promptsearch.models.tab import Tab
from promptsearch.scoring.evals.build import build_eval
from promptsearch.scoring.evals.interface import Eval
from promptsearch.scoring.evals.labels import Labels
from promptsearch.scoring.read_log import without_log_files
from promptsearch.target import Target

MOST_PAIRS = 10
"""An eval may be slow, or call a service."""

_AROUND_A_PATTERN = re.compile(r"^(\(\?\w+\)|\\b|\^)+|(\\b|\$)+$")
_Example = tuple[str, Case]
"""A label, and a case that expects it."""


async def check_labels_are_told_apart(target: Target, functions: Mapping[str, Eval]) -> None:
    """Tries labels of which one holds the other as replies. `functions` are the API's evals. No model is called."""
    for pair in islice(_nested_pairs(target), MOST_PAIRS):
        for (label, case), (other, its_case) in permutations(pair):
            for name, ours, theirs in _own_evals(case, its_case, target, functions):
                # An eval that passes each for the other counts them as one, or checks something else.
                if await _passes(ours, other, label, case) and not await _passes(
                    theirs, label, other, its_case
                ):
                    raise InputError(
                        f'{case.place}: `{name}` passes the reply "{other}" where "{label}" is expected, so a prompt '
                        "would gain by always giving that. Make it compare whole labels, or use `icontains`."
                    )


def _nested_pairs(target: Target) -> Iterator[tuple[_Example, _Example]]:
    """Each label that stands inside another, among the answers or in a column or check that the evals grade by."""
    by_source = defaultdict[str, list[_Example]](list)
    for case in target.evalset.seen:
        for source, text in (("expected", case.answer or ""), *case.parts):
            by_source[source].append((_AROUND_A_PATTERN.sub("", text.strip()), case))
    for examples in by_source.values():
        if Labels.among(label for label, _ in examples):
            firsts = {label_key(label): (label, case) for label, case in reversed(examples) if label}
            yield from ((firsts[a], firsts[b]) for a, b in permutations(sorted(firsts), 2) if a in b)


def _own_evals(
    case: Case, other: Case, target: Target, functions: Mapping[str, Eval]
) -> Iterator[tuple[str, Eval, Eval]]:
    """The name of each function or pattern that counts, and how it grades each of the two cases."""
    yield from ((name, each, each) for name, each in functions.items())
    shared = ((each, each) for each in target.settings.evals)
    for configs in (*shared, *zip(case.checks, other.checks, strict=False)):
        if all(each.type in ("python", "regex") and each.weight for each in configs):
            bare = (each.model_copy(update={"extract": None}) for each in configs)
            ours, theirs = (build_eval(each, target, Labels(())) for each in bare)
            yield configs[0].label, ours, theirs


async def _passes(each: Eval, reply: str, label: str, case: Case) -> bool:
    """Whether the reply scores as well as the case's own label. An eval that needs more than a label passes none."""
    try:
        with terminal.hushed(), without_log_files():
            given, right = [await each.grade(text, case, Tab(None, "rehearsal")) for text in (reply, label)]
    except InputError:
        return False
    return given.score >= right.score > 0
