"""Finds where a file could be meant in two ways, and what else in it the user should know of."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.cells import NO, YES, as_word, is_flat_list
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import ALTERNATIVES, OUTPUTS, is_name, plain
from promptsearch.evalset.nesting import fields_of
from promptsearch.evalset.readers.interface import FileRow

_LEAST_USES = 5  # an answer that recurs less often is not a label
_MOST_PLACES = 3
_NO_ANSWER = re.compile(
    r"NULL|\\N|NaN|nan|NaT|<NA>|#N/A|#[A-Z/0]{3,5}[!?]|\?+"
    r"|(?i:todo|tbd|(un|not )labell?ed|[(<\[](blank|null|empty|missing|not set)[)>\]])"
)
"""What databases, pandas, spreadsheets and people write where an answer is missing."""
_SURER_ANSWER = re.compile(
    r"(?!is|pre)(?=.*(label|answer|category|intent|class|sentiment))(?!.*(before|incorrect))"
    r".*(correct|true|actual|human|manual|review|verified|final|gold|expected|groundtruth|qa|audit|revised|overrid).*"
    r"|correction|override"
)
"""Names such as `corrected_label` and `Category (after QA)`."""
_VERDICT = re.compile(r"(is|was)?(answer|label)?(is|was)?(correct|right|accurate)")
_GUESS = re.compile(r"predict|pred$|guess|model(answer|label|output|response)|generated|actual")


def ambiguous_list(rows: Sequence[FileRow], layout: Layout) -> str | None:
    """Asks what a list of answers means, unless the column's name tells."""
    column = layout.roles.get("expected")
    if column is None or ALTERNATIVES.intersection(column.split(".")):
        return None
    for row in rows:
        cell = _cell(row, column)
        if isinstance(cell, list) and len(cell) > 1 and is_flat_list(cell):
            return (
                f"{row.place}: {layout.listed([column])} is a list. Is any one item right, or only all of them "
                "together? For any one, write `evalset: {file: ..., lists: alternatives}`. For all, use the eval "
                "`label-set`, or write `lists: set`."
            )
    return None


def output_as_answer(rows: Sequence[FileRow], layout: Layout, path: str) -> str | None:
    """Asks whether a column of outputs holds the right answers, in a file that has no others."""
    outputs = [
        name
        for column, name in layout.names.items()
        if column in OUTPUTS & layout.withheld or re.match(r"outputs?[._]", name, re.IGNORECASE)
    ]
    if not outputs:
        return None
    column = outputs[0]
    fields = fields_of(rows, column)
    if len(fields) == 1 and is_name(fields[0]):
        column += f".{fields[0]}"
    return (
        f"{path}: there are no expected answers, and `{column}` may be only what a model once said. If it holds "
        f"the right answers, set `columns: {{expected: {column}}}` on the target. If not, add a column `expected`, "
        "or choose `evals` that need none, such as `llm-rubric`. For logs, a new config is quicker: "
        "`init --criteria TEXT --judge MODEL` has a judge grade them, and "
        "`init --unlabelled FILE` has you `label` a first 40."
    )


def rival_answers(rows: Sequence[FileRow], layout: Layout, path: str) -> str | None:
    """Asks which answers are right, when a column such as `corrected_label` contradicts the one that was found."""
    found = layout.roles.get("expected")
    if found is None or found.startswith("expected") or _SURER_ANSWER.fullmatch(found):
        return None
    for rival in filter(_SURER_ANSWER.fullmatch, layout.names):
        ours, theirs = (list(map(_bare, _texts(rows, column))) for column in (found, rival))
        # A column that shares no answer holds something else, such as a tick.
        is_alike = any(set(ours) & set(theirs))
        if (
            is_alike
            and not _VERDICT.fullmatch(rival)
            and any(other and other != one for one, other in zip(ours, theirs, strict=True))
        ):
            return (
                f"{path}: {layout.listed([found])} and `{layout.names[rival]}` give different answers. Name the "
                "column that has the right one for every case as `columns.expected`."
            )
    return None


def wrong_answers(rows: Sequence[FileRow], layout: Layout, path: str) -> str | None:
    """Asks about the answers that a column such as `is_correct` marks as wrong, as in a log of reviewed replies."""
    found = layout.roles.get("expected")
    if found is None or found.startswith("expected") or _SURER_ANSWER.fullmatch(found):
        return None
    if any(name in OUTPUTS or _GUESS.search(name) for name in layout.names):
        return None  # The mark is that of a model's output beside the answer.
    for column in filter(_VERDICT.fullmatch, layout.unused):
        marks = [text.casefold() for text in _texts(rows, column) if text]
        if set(marks) <= {*YES, *NO} and (count := sum(mark in NO for mark in marks)):
            return (
                f"{path}: {layout.listed([column])} marks {count:,} of the answers in {layout.listed([found])} as "
                "wrong. Correct those, or remove their rows. If they are all right, name that column as "
                "`columns.expected`."
            )
    return None


def missing_answers(cases: Sequence[Case], prompts: str) -> str | None:
    """Asks about answers such as `NULL`, which a prompt could learn to give, unless the `prompts` name them."""
    places: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        # One that stands in the input was taken from there, as a date of "TBD" is.
        if (answer := case.answer) and _NO_ANSWER.fullmatch(answer) and answer not in case.input:
            places[answer].append(case.place)
    for mark, found in places.items():
        if len(found) >= _LEAST_USES and mark not in prompts:
            return (
                f"{found[0]}: the expected answer is a mark for a missing one, such as NULL, NaN or TODO, in "
                f"{len(found):,} of the cases. Fill those in, or remove them. If it is a real answer, name it in "
                "the prompt."
            )
    return None


def stray_labels(cases: Iterable[Case], seen: Iterable[Case]) -> Iterator[str]:
    """Notes the labels that are also spelt in another way. Only a spelling in the `seen` cases is quoted."""
    places: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        for answer in case.expected[:1]:
            places[_bare(answer)][answer].append(case.place)
    quotable = {answer for case in seen for answer in case.expected}
    for bare, spellings in places.items():
        if not bare or len(spellings) == 1:
            continue
        usual, uses = Counter({each: len(found) for each, found in spellings.items()}).most_common(1)[0]
        strays = [place for spelling, found in spellings.items() if spelling != usual for place in found]
        if uses >= _LEAST_USES and usual in quotable:
            shown = ", ".join(strays[:_MOST_PLACES]) + (", ..." if strays[_MOST_PLACES:] else "")
            yield (
                f'The label "{usual[:80]}" is spelt in another way in {len(strays):,} of its cases ({shown}), which '
                "makes it another label. Check its letter case and punctuation there."
            )


def _bare(answer: str) -> str:
    return plain(normalise(answer).strip(".!。\"'`*"))


def _cell(row: FileRow, column: str) -> object:
    return next((cell for name, cell in row.cells.items() if plain(name) == column), None)


def _texts(rows: Sequence[FileRow], column: str) -> list[str]:
    return [as_word(_cell(row, column)) or "" for row in rows]
