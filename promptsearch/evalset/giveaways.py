"""Finds where a file holds each case's answer a second time, so that a prompt could win by copying it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from promptsearch.evalset.case import Case, normalise
from promptsearch.evalset.cells import as_structure, as_word
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.names import ANSWERS, OUTPUTS, plain
from promptsearch.evalset.readers.interface import FileRow
from promptsearch.evalset.words import words

ALWAYS = 0.98
"""What holds the answer this often is a copy of it. An earlier model's guess, which may be an input, is less right."""
FEWEST_CASES, SAMPLE = 20, 200
"""With fewer cases a match may be chance, and more tell nothing new."""
CASES_A_CODE = 5
"""Values that recur less often, such as ids, pair off with any answers."""
LONGEST_CODE = 30
"""A longer text that decides the answer is what the model is meant to read."""
MOST_PLACES = 100
"""Of the names that inputs have, only the commonest are tried."""

_Texts = Callable[[Case], dict[str, str]]
"""Gives some parts of a case's input, each by the words for its place."""

_HEADINGS = ANSWERS | OUTPUTS | {"assistant", "category", "intent", "class", "sentiment"}
_VALUE = re.compile(r"""[\s"'*]*(.*?)(?:["'][,}]|[,}]\s*["']|\}$|<[/|]|$)""", re.MULTILINE)
_DECISION = re.compile(
    rf"\b(?:routed to|(?:classified|categori[sz]ed|tagged|labell?ed) as) ?:{_VALUE.pattern}",
    re.IGNORECASE | re.MULTILINE,
)
"""What a help desk adds to a ticket once it has been sorted."""
_TAG = re.compile(r"[\[【]([^\W\d_][\w &/-]{0,29})[\]】]")
"""What it puts in the subject, as in `[BILLING] Charged twice`."""
_NAMED = re.compile(
    r"""\b([^\W\d]\w{0,29})["'*]{0,2} ?[:=][ \t"'*]*(?=([^\n|;,"*]{0,80}?)(?:[\n|;,"*]|\.?$|\. ))"""
)
_LIST = re.compile(r"""\b([^\W\d]\w{0,29})["']? ?:[ \t]*(\[[^\]\n]{0,200}|"?[^\n"]{0,200})""")
_ITEM = re.compile(r"""\w[^,;|>/"']*""")
_KEYS = {
    "its first word": re.compile(r"\A\W{0,3}([^\W\d]{1,30}?)(?:[-_#]?\d| ?[:|)/]| - )"),
    "the letters of a key": re.compile(r"\b([A-Z]{2,10})[-_#]\d"),
}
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


def answer_in_input(cases: Sequence[Case], layout: Layout, prompts: str) -> str | None:
    """Asks for inputs without their answers, when a field, a line, a key, a tag or a variable gives them away."""
    sample = [case for case in cases[:: max(1, len(cases) // SAMPLE)] if case.answer]
    if not (found := next(_giveaways(sample, layout, prompts), None)):
        return None
    case, where = found
    return (
        f"{case.place}: the model would read the answer, or a code for it, in {layout.listed(layout.identity)} "
        f"({where}), so a prompt could win by copying it. Take the answer out, or send only what is without it: name "
        "that column or field as `columns.input`, as in `input.text`, or take the variable out of the prompt. If "
        "live inputs have it too, set `intended: copying` on the target."
    )


def _giveaways(sample: Sequence[Case], layout: Layout, prompts: str) -> Iterator[tuple[Case, str]]:
    """Yields each part of the inputs that tells the answers, after the first case that has it."""
    answers = [normalise(case.answer or "") for case in sample]
    # Where the prompt does not offer the answers, one that stands in the input is there to be extracted.
    offered = f" {' '.join(words(prompts))} "
    is_choice = 2 * sum(f" {' '.join(words(each))} " in offered for each in set(answers)) > len(set(answers))

    def variables(case: Case) -> dict[str, str]:
        return {f"`{name}`": _text(case.variables.get(name)) for name in layout.variables}

    def unless_extracted(texts_of: _Texts) -> _Texts:
        return lambda case: {
            name: text
            for name, text in texts_of(case).items()
            if is_choice or text != normalise(case.answer or "")
        }

    # A tag that differs for each case, or that the prompt asks for, is there to be extracted.
    is_tag_wanted = CASES_A_CODE * len(set(answers)) > len(answers) or "bracket" in prompts.casefold()
    in_all = [_under_headings, unless_extracted(_fields), *([variables] if len(layout.identity) > 1 else [])]
    # These give away the cases that have them, though the others do not.
    in_some = [_decision, unless_extracted(_named_values), *([] if is_tag_wanted else [_tag])]
    for texts_of in (*in_all, *in_some):
        texts = list(map(texts_of, sample))
        for place, _ in Counter(place for each in texts for place in each).most_common(MOST_PLACES):
            having = [at for at, each in enumerate(texts) if place in each]
            judged = having if texts_of in in_some else range(len(sample))
            if _gives_away([texts[at].get(place, "") for at in judged], [answers[at] for at in judged]):
                yield sample[having[0]], place
    if is_choice:
        yield from _among_tags(sample, answers)


def _among_tags(sample: Sequence[Case], answers: Sequence[str]) -> Iterator[tuple[Case, str]]:
    """Finds a list of tags or a path, in which each case's own label is the only one."""
    labels = set(answers)
    by_place: dict[str, list[tuple[Case, str, str]]] = defaultdict(list)
    for case, answer in zip(sample, answers, strict=True):
        lists = {f"`{name.casefold()}:`": _ITEM.findall(items) for name, items in _LIST.findall(case.input)}
        for place, items in (lists | {"a tag in brackets": _TAG.findall(case.input)}).items():
            if len(items) > 1:
                by_place[place].append((case, " ".join(labels.intersection(map(normalise, items))), answer))
    for place, found in by_place.items():
        if len(found) >= FEWEST_CASES and _is_copy([(tagged, answer) for _, tagged, answer in found]):
            yield found[0][0], place


def _under_headings(case: Case) -> dict[str, str]:
    """What follows such as `### Response:` or `"label":` in the case's input, by heading."""
    ends = {}
    for found in _HEADING.finditer(case.input):
        if (heading := plain(next(filter(None, found.groups()), "assistant"))) in _HEADINGS:
            ends[heading] = found.end()
    values = {heading: _VALUE.match(case.input, end) for heading, end in ends.items()}
    return {f"`{heading}`": normalise(value[1]) for heading, value in values.items() if value}


def _decision(case: Case) -> dict[str, str]:
    found = _DECISION.search(case.input)
    return {"a note on how it was sorted": normalise(found[1])} if found else {}


def _tag(case: Case) -> dict[str, str]:
    found = _TAG.search(case.input)
    return {"a tag in brackets": normalise(found[1])} if found else {}


def _named_values(case: Case) -> dict[str, str]:
    """The value of each `Name: value` in the input, whatever the name, and the letters of its first key."""
    found = {f"`{name.casefold()}:`": normalise(value) for name, value in _NAMED.findall(case.input)}
    for where, pattern in _KEYS.items():
        if key := pattern.search(case.input):
            found[where] = normalise(key[1])
    return {where: text for where, text in found.items() if text}


def _fields(case: Case) -> dict[str, str]:
    """The fields of an input that is an object."""
    fields = as_structure(case.input)
    return {f"`{name}`": _text(value) for name, value in fields.items()} if isinstance(fields, dict) else {}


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
