"""Finds where a file could be meant in two ways, and what else in it the user should know of."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from promptsearch.enough import is_enough_for_a_gain
from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.cells import as_word, is_flat_list
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.named_labels import names_label, names_labels
from promptsearch.evalset.names import ALTERNATIVES, OUTPUTS, is_name, plain
from promptsearch.evalset.nesting import fields_of
from promptsearch.evalset.readers.interface import FileRow

_LEAST_USES = 5  # an answer that recurs less often is not a label
_MOST_PLACES = 3
_NO_ANSWER = re.compile(
    r"NULL|\\N|NaN|nan|NaT|<NA>|#N/A|#[A-Z/0]{3,5}[!?]|\?+"
    r"|(?i:n/a|todo|tbd|(un|not )labell?ed|[(<\[](blank|null|empty|missing|not set)[)>\]])"
)
"""What databases, pandas, spreadsheets and people write where an answer is missing."""
_EITHER = re.compile(r" or | ?/ ?")
_MAYBE_NO_ANSWER = re.compile(
    r"(?i)[\W_]+|-1|n\.?a\.?|none|nil|null|unknown|missing|empty|blank|skip(ped)?|pending"
    r"|(un|not[ _])sure|(don.?t[ _]know|can.?t[ _]tell)"
)
"""These are also real answers. They are suspect where the prompt offers every other."""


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


def missing_answers(cases: Sequence[Case], prompts: str) -> str | None:
    """Asks about answers such as `NULL`, which a prompt could learn to give, unless the `prompts` name them."""
    counts = Counter(case.answer for case in cases)
    marks = [
        answer
        for answer, count in counts.items()
        if answer and count >= _LEAST_USES
        if _NO_ANSWER.fullmatch(answer) or _MAYBE_NO_ANSWER.fullmatch(answer)
    ]
    for mark in marks:
        others = [answer for answer in counts if answer and answer not in marks]
        offers_others = len(others) > 1 and all(names_label(prompts, each) for each in others)
        if names_label(prompts, mark) or not (_NO_ANSWER.fullmatch(mark) or offers_others):
            continue
        # One that stands in the input was taken from there, as a date of "TBD" is.
        found = [case.place for case in cases if case.answer == mark and not names_label(case.input, mark)]
        if len(found) >= _LEAST_USES:
            return (
                f"{found[0]}: the expected answer is a mark for a missing one, such as NULL, N/A or TODO, in "
                f"{len(found):,} of the cases. Fill those in, or remove them. If it is a real answer, name it in "
                "the prompt."
            )
    return None


def joined_answers(cases: Sequence[Case], prompts: str) -> str | None:
    """Asks about answers such as `north or south`, which a prompt could learn to give word for word."""
    labels = {case.label for case in cases if case.label}

    def is_joined(label: str) -> bool:
        first, *others = _EITHER.split(label)
        return bool(others) and all(
            each in labels and names_label(prompts, each) for each in (first, *others)
        )

    joined = set(filter(is_joined, labels))
    found = [case.place for case in cases if case.label in joined]
    # The prompt's list of labels may end with two of them, joined in just this way.
    is_offered = all(names_label(prompts, each) for each in joined)
    if is_offered or not is_enough_for_a_gain(len(found), len(cases)):
        return None
    return (
        f"{found[0]}: the expected answer is two labels joined by `or` or `/`, in {len(found):,} of the tuning and "
        "validation cases, and only a reply with both would pass. If either is right, put the second in a column of "
        "its own, and name the two `expected1` and `expected2`. If it is one label, name it in the prompt."
    )


def numbered_answers(cases: Sequence[Case], layout: Layout, prompts: str) -> str | None:
    """Asks about answers that are numbers, when the prompt names their texts, which another column has."""
    answers = {case.answer for case in cases if case.answer}
    if len(answers) < 2 or not all(map(str.isdigit, answers)) or names_labels(prompts, answers):
        return None
    for column in sorted(layout.names.keys() - {*layout.answers, *layout.identity}):
        pairs = {(case.answer, as_word(case.row.get(layout.names[column])) or "") for case in cases}
        texts = {text for _, text in pairs}
        if len(pairs) == len(texts) == len(answers) and all(names_label(prompts, each) for each in texts):
            return (
                f"{cases[0].place}: the expected answers are numbers, and the prompt names the labels in "
                f"{layout.listed([column])}. Name that column as `columns.expected`. If your code does need the "
                "numbers, say so in the prompt, or set `intended: answer_form` on the target."
            )
    return None


def stray_labels(cases: Iterable[Case], seen: Iterable[Case]) -> Iterator[str]:
    """Notes the labels that are also spelt in another way. Only a spelling in the `seen` cases is quoted."""
    places: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        for answer in case.expected[:1]:
            places[bare(answer)][answer].append(case.place)
    quotable = {answer for case in seen for answer in case.expected}
    for key, spellings in places.items():
        if not key or len(spellings) == 1:
            continue
        usual, uses = Counter({each: len(found) for each, found in spellings.items()}).most_common(1)[0]
        strays = [place for spelling, found in spellings.items() if spelling != usual for place in found]
        if uses >= _LEAST_USES and usual in quotable:
            shown = ", ".join(strays[:_MOST_PLACES]) + (", ..." if strays[_MOST_PLACES:] else "")
            yield (
                f'The label "{usual[:80]}" is spelt in another way in {len(strays):,} of its cases ({shown}), which '
                "makes it another label. Check its letter case and punctuation there."
            )


def bare(answer: str) -> str:
    """An answer without its letter case, spacing, quotes and closing mark."""
    return plain(normalise(answer).strip(".!。\"'`*"))


def _cell(row: FileRow, column: str) -> object:
    return next((cell for name, cell in row.cells.items() if plain(name) == column), None)
