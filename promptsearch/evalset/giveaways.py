"""Finds where a file holds each case's answer a second time, so that a prompt could win by copying it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.cells import as_structure, as_word
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import ANSWERS, OUTPUTS, plain
from promptsearch.evalset.readers.interface import FileRow

ALWAYS = 0.98
"""What holds the answer this often is a copy of it. An earlier model's guess, which may be an input, is less right."""
FEWEST_CASES, SAMPLE = 20, 200
"""With fewer cases a match may be chance, and more tell nothing new."""
CASES_A_CODE = 5
"""Values that recur less often, such as ids, pair off with any answers."""
LONGEST_CODE = 30
"""A longer text that decides the answer is what the model is meant to read."""

_HEADINGS = ANSWERS | OUTPUTS | {"assistant", "category", "intent", "class", "sentiment"}
_VALUE = re.compile(r"""[\s"'*]*(.*?)(?:["'][,}]|[,}]\s*["']|\}$|<[/|]|$)""", re.MULTILINE)
_DECISION = re.compile(
    rf"\b(?:routed to|(?:classified|categori[sz]ed|tagged|labell?ed) as) ?:{_VALUE.pattern}",
    re.IGNORECASE | re.MULTILINE,
)
"""What a help desk adds to a ticket once it has been sorted."""
_TAG = re.compile(r"[\[【]([^\W\d_][\w &/-]{0,29})[\]】]")
"""What it puts in the subject, as in `[BILLING] Charged twice`."""
# The last heading of each name counts, since a few-shot input has earlier ones for its examples.
_HEADING = re.compile(r"""\b(\w{1,20})["'*]{0,2} ?:|<\|(assistant)\|>|<\|im_start\|>(assistant)|\[/INST\]""")


def without_copies_of_answers(layout: Layout, rows: Sequence[FileRow]) -> Layout:
    """The layout in which an application does not get the columns that repeat the expected answer."""
    if layout.recipient != "application" or layout.identity == layout.unused or not layout.answers:
        return layout
    # Every row is read, so that their order cannot change what an application gets.
    answers = _column(rows, layout.names[layout.answers[0]])
    copies = {name for name in layout.unused if _gives_away(_column(rows, layout.names[name]), answers)}
    unused = tuple(name for name in layout.unused if name not in copies)
    return replace(layout, unused=unused, withheld=layout.withheld | copies)


def answer_in_input(cases: Sequence[Case], layout: Layout, prompts: str, path: str) -> str | None:
    """Asks for inputs without their answers, when a field, a heading, a tag or a variable gives each one away."""
    sample = [case for case in cases[:: max(1, len(cases) // SAMPLE)] if case.answer]
    answers = [normalise(case.answer or "") for case in sample]

    def is_given_by(texts_of: Callable[[Case], dict[str, str]]) -> bool:
        texts = list(map(texts_of, sample))
        places = {place for each in texts[:FEWEST_CASES] for place in each}
        return any(_gives_away([each.get(place, "") for each in texts], answers) for place in places)

    def variables(case: Case) -> dict[str, str]:
        return {name: _text(case.variables.get(name)) for name in layout.variables}

    places = [_under_headings, _other_fields, *([variables] if len(layout.identity) > 1 else [])]
    # A tag that differs for each case, or that the prompt asks for, is there to be extracted.
    is_tag_wanted = CASES_A_CODE * len(set(answers)) > len(answers) or "bracket" in prompts.casefold()
    notes = [_DECISION] if is_tag_wanted else [_DECISION, _TAG]
    if not (any(map(is_given_by, places)) or any(_is_noted(sample, note) for note in notes)):
        return None
    return (
        f"{path}: the model would read the answer, or a code for it, in {layout.listed(layout.identity)}, so a "
        "prompt could win by copying it. Take the answer out, or send only what is without it: name that column or "
        "field as `columns.input`, as in `input.text`, or take the variable out of the prompt."
    )


def _under_headings(case: Case) -> dict[str, str]:
    """What follows such as `### Response:` or `"label":` in the case's input, by heading."""
    ends = {}
    for found in _HEADING.finditer(case.input):
        if (heading := plain(next(filter(None, found.groups()), "assistant"))) in _HEADINGS:
            ends[heading] = found.end()
    values = {heading: _VALUE.match(case.input, end) for heading, end in ends.items()}
    return {heading: normalise(value[1]) for heading, value in values.items() if value}


def _is_noted(cases: Sequence[Case], note: re.Pattern[str]) -> bool:
    """Whether a kind of note gives away the cases that have one, though the others have none."""
    notes, answers = [], []
    for case in cases:
        if found := note.search(case.input):
            notes.append(normalise(found[1]))
            answers.append(normalise(case.answer or ""))
    return _gives_away(notes, answers)


def _other_fields(case: Case) -> dict[str, str]:
    """The fields of an input that is an object. One that is the answer itself may be there to be extracted."""
    fields = as_structure(case.input)
    if not isinstance(fields, dict):
        return {}
    texts = {name: _text(value) for name, value in fields.items()}
    return {name: text for name, text in texts.items() if text != normalise(case.answer or "")}


def _gives_away(texts: Sequence[str], answers: Sequence[str]) -> bool:
    given = [(text, answer) for text, answer in zip(texts, answers, strict=True) if answer]
    return len(given) >= FEWEST_CASES and (_is_copy(given) or _is_code(given))


def _is_copy(given: Sequence[tuple[str, str]]) -> bool:
    same = [answer for text, answer in given if text == answer]
    return len(same) >= ALWAYS * len(given) and len(set(same)) > 1


def _is_code(given: Sequence[tuple[str, str]]) -> bool:
    """Whether each answer has a text of its own, as `label_id` is to `label`."""
    codes: dict[str, tuple[str, int]] = {}
    for (text, answer), count in Counter(given).most_common():
        codes.setdefault(answer, (text, count))
    counts = [count for _, count in codes.values()]
    # Any two columns agree on a label that nearly every case has, so only the other cases are evidence.
    evidence = sum(counts) - max(counts)
    return (
        len({text for text, _ in codes.values()}) == len(codes) <= len(given) / CASES_A_CODE
        and all(len(text) <= LONGEST_CODE for text, _ in codes.values())
        and evidence >= CASES_A_CODE
        and len(given) - sum(counts) <= (1 - ALWAYS) * evidence
    )


def _column(rows: Sequence[FileRow], name: str) -> list[str]:
    return [_text(row.cells.get(name)) for row in rows]


def _text(cell: object) -> str:
    return normalise(as_word(cell) or "")
