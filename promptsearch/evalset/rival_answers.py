"""Finds a column that gives the cases other answers than the expected ones."""

import re
from collections import Counter
from collections.abc import Sequence

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.evalset.case import Case
from promptsearch.evalset.cells import NO, YES
from promptsearch.evalset.doubts import bare
from promptsearch.evalset.free_columns import Column, cell_of
from promptsearch.evalset.names import OUTPUTS, plain

NEARLY_ALL = 0.8
AKIN_LABELS, AKIN_VALUES = 0.3, 0.6
"""How much of the way from chance to full agreement shows that two columns answer one question. Facts of a case are
often ticks or numbers that go with its answer, so those need more than the labels' own words do."""

_SURER_ANSWER = re.compile(
    r"(?!is|pre)(?=.*(label|answer|category|intent|class|sentiment))(?!.*(before|incorrect))"
    r".*(correct|true|actual|human|manual|review|verified|final|gold|expected|groundtruth|qa|audit|revised|overrid|^new|v[2-9]$).*"
    r"|correction|corrected|override|should(be|havebeen)\W?"
)
"""Names such as `corrected_label` and `Category (after QA)`. They tell where values cannot, as among free texts."""
_NO_RIVAL = re.compile(
    r"\b(pred|guess|detected|generated|suggest|model|llm|gpt|claude|gemini|auto|machine|classifier|baseline|(ai|ml|bot)\b"
    r"|prev|prior\b|old|orig|before|former|initial|first|legacy|v ?[01]\b|wrong|incorrect|rejected|distractor"
    r"|(customer|user|sender) (selected|chosen|picked|stated)"
    r"|second|alt|also|other|sub|option|choice|actual( output| response|$))"
    r"|(annotator|rater|worker|labell?er|vote|label|category|intent|answer) (\d|[a-e])$"
)
"""In a name's words: a model's, a sender's or an earlier guess, a further label, or a vote that made the answer."""


def contradicted(cases: Sequence[Case], column: Column, found: str) -> list[Case]:
    """The cases to which the column gives another answer, if it answers the same question as the column `found`."""
    name = plain(column[-1])
    is_surer = _SURER_ANSWER.fullmatch(name) and not is_sure(found)
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z\d])", " ", " ".join(column)).casefold()
    is_guess = name in OUTPUTS or ("actual" in name and found.startswith("expected"))
    if not is_surer and (is_guess or _NO_RIVAL.search(spaced)):
        return []
    filled = {case: bare(cell) for case in cases if (cell := cell_of(case, column))}
    answers = {case: bare(case.expected[0]) for case in cases}
    other = [case for case, cell in filled.items() if cell not in map(bare, case.expected)]
    if not other:
        return []
    labels = set(answers.values())
    known = sum(cell in labels for cell in filled.values())
    is_tick = set(filled.values()) <= {*YES, *NO}
    if is_surer:
        # A column that shares no answer holds something else, unless answers are free and seldom recur.
        is_free = 2 * len(labels) > len(cases) and not re.search("note|comment|reason|by$|date", name)
        return other if (known or (is_free and not is_tick and len(filled) < len(cases))) else []
    are_labels = known >= NEARLY_ALL * len(filled) and not (is_tick or all(map(str.isdigit, filled.values())))
    if are_labels and len(other) >= NEARLY_ALL * len(filled) and 2 * len(filled) < len(cases):
        return other  # It is filled in only where it corrects.
    counts = Counter(filled.values())
    by_chance = sum(counts[answers[case]] for case in filled) / len(filled)
    is_akin = len(other) <= (1 - (AKIN_LABELS if are_labels else AKIN_VALUES)) * (len(filled) - by_chance)
    return other if is_akin and is_enough_for_a_gain(len(other), len(filled)) else []


def is_sure(name: str) -> bool:
    """Whether a column's plain name says that its answers have been checked."""
    return name.startswith("expected") or _SURER_ANSWER.fullmatch(name) is not None
