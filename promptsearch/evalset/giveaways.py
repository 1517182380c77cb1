"""Finds where a file holds each case's answer a second time, so that a prompt could win by copying it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from promptsearch.evalset.case import Case, in_file_order, normalise
from promptsearch.evalset.cells import as_structure, as_word
from promptsearch.evalset.label_places import Holding, places_of_answers
from promptsearch.evalset.layout import Layout
from promptsearch.evalset.named_labels import names_label, names_labels
from promptsearch.evalset.names import ANSWERS, DOCUMENT_COLUMN, OUTPUTS, USUAL_NAMES, plain
from promptsearch.evalset.readers.interface import FileRow
from promptsearch.evalset.unsent import sample_of
from promptsearch.evalset.words import words

ALWAYS = 0.98
"""What holds the answer this often is a copy of it."""
MOSTLY, OFTEN = 0.9, 0.7
"""A label that is right so often is worth copying: in a stock sentence, and in a note by staff."""
FEWEST_CASES = 20
"""With fewer cases a match may be chance, and more tell nothing new."""
CASES_A_CODE = 5
"""Values that recur less often, such as ids, pair off with any answers."""
LONGEST_CODE = 30
"""A longer text that decides the answer is what the model is meant to read."""
MOST_PLACES = 100
"""Of the names that inputs have, only the commonest are tried."""
FEWEST_WORDS = 4
"""With so many words in a row, an input has a text for the model to read, and is not just a record."""

_Texts = Callable[[Case], dict[str, str]]
"""Gives some parts of a case's input, each by the words for its place."""

_HEADINGS = ANSWERS | OUTPUTS | {"assistant", "category", "intent", "class", "sentiment"}
_HEADING = re.compile(r"""(\w+)["'*]{0,2} ?:\W*\Z""")
_REPLY_STARTS = re.compile(r"(?:\|>?assistant|\binst\]|label__)\W*\Z")
"""What a file for training has before each answer."""
_SORTED = (
    r"(?:(?:rout|mov|assign|transferr|escalat|forward)ed to(?: the)?"
    r"|(?:classified|categori[sz]ed|tagged|labell?ed|closed|resolved|filed) (?:as|under))"
)
_DECISION = re.compile(rf"{_SORTED} ?:\W*\Z")
"""What a help desk adds to a ticket once it has been sorted."""
_EXTRACTING = re.compile(r"(?i)\b(extract|mention)")
_TEXTS = frozenset({"subject", "title"}).union(*USUAL_NAMES["input"])
_PROSE = re.compile(rf"(?:[^\W\d]+[ ,'\u2019]+){{{FEWEST_WORDS - 1}}}[^\W\d]|[\u3040-\u9fff]{{8}}")
_TAG = re.compile(r"[\[【]([^\W\d_][\w &/-]{0,29})[\]】]")
"""What a help desk puts in the subject, as in `[BILLING] Charged twice`."""
_NAMED = re.compile(
    r"""\b([^\W\d]\w{0,29})["'*]{0,2} ?[:=][ \t"'*]*(?=([^\n|;,"*]{0,80}?)(?:[\n|;,"*]|\.?$|\. ))"""
)
_KEYS = {
    "its first word": re.compile(r"\A\W{0,3}([^\W\d]{1,30}?)(?:[-_#]?\d| ?[:|)/]| - )"),
    "the letters of a key": re.compile(r"\b([A-Z]{2,10})[-_#]\d"),
}


def without_copies_of_answers(layout: Layout, rows: Sequence[FileRow]) -> Layout:
    """The layout in which an application does not get the columns that repeat the expected answer."""
    if layout.recipient != "application" or layout.identity == layout.unused or not layout.answers:
        return layout
    # Every row is read, so that their order cannot change what an application gets.
    answers = _column(rows, layout.names[layout.answers[0]])
    copies = {name for name in layout.unused if _gives_away(_column(rows, layout.names[name]), answers)}
    unused = tuple(name for name in layout.unused if name not in copies)
    return replace(layout, unused=unused, withheld=layout.withheld | copies)


def answer_in_input(seen: Sequence[Case], layout: Layout, prompts: str) -> str | None:
    """Asks for inputs without their answers, when a fixed place in the `seen` cases gives them away."""
    sample = in_file_order(case for case in sample_of(seen) if case.answer)
    if not (found := next(_giveaways(sample, layout, prompts), None)):
        return None
    case, where = found
    return (
        f"{case.place}: the model would read the answer, or a code for it, in {layout.listed(layout.identity)} "
        f"({where}), so a prompt could win by copying it. Take the answer out, or send only what is without it: name "
        "that column or field as `columns.input`, as in `input.text`, or take the variable out of the prompt. If "
        "live inputs have it too, set `intended: copying` on the target."
    )


def answer_in_column(seen: Sequence[Case], layout: Layout, sent: Sequence[str], prompts: str) -> str | None:
    """The same for a note in a further column that an application may send. `sent` has the names as written."""
    sample = in_file_order(case for case in sample_of(seen) if case.label)
    labels = {case.label or "" for case in sample}
    if len(sample) < max(FEWEST_CASES, CASES_A_CODE * len(labels)) or not names_labels(prompts, labels):
        return None
    for name in sent:
        column = plain(name)
        if (
            column not in layout.unused
            or column in {*layout.identity, *_TEXTS}
            or DOCUMENT_COLUMN.fullmatch(column)
        ):
            continue
        notes = {case: note for case in sample if _PROSE.search(note := _text(case.row.get(name)))}
        named = {case: [each for each in labels if names_label(note, each)] for case, note in notes.items()}
        naming = [case for case in named if named[case]]
        right = [case for case in naming if named[case] == [case.label]]
        if (
            len(right) >= max(MOSTLY * len(naming), len(sample) / 2)
            and len({case.label for case in right}) > 1
        ):
            return (
                f"{right[0].place}: {layout.listed([column])} names the answer in {len(right)} of the {len(sample)} "
                "cases that were read, and the application gets it, so a prompt could win by copying it. Remove that "
                "column. If live inputs have it too, or the application does not send it, set `intended: copying` on "
                "the target."
            )
    return None


def _giveaways(sample: Sequence[Case], layout: Layout, prompts: str) -> Iterator[tuple[Case, str]]:
    """Yields each part of the inputs that tells the answers, after the first case that has it."""
    answers = [normalise(case.answer or "") for case in sample]
    # Where the prompt does not offer the answers, one that stands in the input is there to be extracted.
    is_choice = names_labels(prompts, set(answers))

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
    in_all = [unless_extracted(_fields), *([variables] if len(layout.identity) > 1 else [])]
    # These give away the cases that have them, though the others do not.
    in_some = [unless_extracted(_named_values), *([] if is_tag_wanted else [_tag])]
    for texts_of in (*in_all, *in_some):
        texts = list(map(texts_of, sample))
        for place, _ in Counter(place for each in texts for place in each).most_common(MOST_PLACES):
            having = [at for at, each in enumerate(texts) if place in each]
            judged = having if texts_of in in_some else range(len(sample))
            values, judged_cases = [texts[at].get(place, "") for at in judged], [sample[at] for at in judged]
            if _gives_away(values, [answers[at] for at in judged]) or (
                texts_of is not variables and _is_stray_field(place, values, judged_cases, prompts)
            ):
                yield sample[having[0]], place
    yield from _copies(sample, answers, is_choice, prompts)


def _copies(
    sample: Sequence[Case], answers: Sequence[str], is_choice: bool, prompts: str
) -> Iterator[tuple[Case, str]]:
    """Yields each place that holds the answer itself, and is no place to extract it from."""
    is_extracted = not is_choice or _EXTRACTING.search(prompts)
    for place, having, own in places_of_answers([case.input for case in sample], answers, FEWEST_CASES):
        if len({answers[at] for at in own}) == 1:
            continue
        if len(own) < ALWAYS * len(having):
            if not is_extracted and _is_nearly_a_copy(Holding(place, having, own), sample, prompts):
                yield sample[own[0]], str(place)
            continue
        is_in_all = len(own) >= ALWAYS * len(sample)
        before = place.text if place.side == "after" else ""
        heading = _HEADING.search(before)
        is_headed = (heading and plain(heading[1]) in _HEADINGS) or _REPLY_STARTS.search(before)
        if (
            (is_headed and is_in_all)
            or _DECISION.search(before)
            or (is_choice and place.side == "in")
            # Some people do write "a question about billing", but not all of them.
            or (not is_extracted and (is_in_all or not place.is_in_prose))
        ):
            yield sample[own[0]], str(place)


def _is_nearly_a_copy(holding: Holding, sample: Sequence[Case], prompts: str) -> bool:
    """Whether most inputs have a label at this place that is seldom wrong, and is no hint that the prompt knows of."""
    place, having, own = holding
    is_telling = place.side == "after" and len(words(place.text)) >= (2 if place.is_in_prose else 1)
    if not is_telling or 2 * len(having) < len(sample):
        return False
    lines = map(normalise, sample[own[0]].input.splitlines())
    mark = place.text.strip().rpartition("\n")[2]
    lead = next((line.rpartition(mark)[0] + mark for line in lines if mark in line), mark)
    is_by_staff = re.search(rf"{_SORTED}\W*\Z|\b(internal|agent|staff|private) (note|comment)", lead)
    is_known = any(len(each) > 3 and each[:5] in prompts.casefold() for each in words(lead)[-3:])
    # Live inputs often have a field such as `Topic:`, which the sender or an earlier model has filled in.
    if not is_by_staff and (is_known or not place.is_in_prose):
        return False
    # A place that mostly has the commonest label tells no more than that label does.
    others = len(having) - max(Counter(sample[at].label for at in having).values())
    return (
        len(own) >= (OFTEN if is_by_staff else MOSTLY) * len(having) and 2 * (len(having) - len(own)) < others
    )


def _is_stray_field(place: str, values: Sequence[str], cases: Sequence[Case], prompts: str) -> bool:
    """Whether a field beside the text decides the answers, though the prompt speaks of neither it nor its values."""
    name = words(place) if place.startswith("`") else []
    if not name or name[-1] in _TEXTS or max(map(len, values)) > LONGEST_CODE:
        return False
    # The cases of a cluster share their fields and their answer, which shows no rule.
    links = {(case.cluster, value, case.label or "") for value, case in zip(values, cases, strict=True)}
    if not _decides([link[1:] for link in links]):
        return False
    stem = name[-1].removesuffix("s")
    is_spoken_of = any(names_label(prompts, stem + end) for end in ("", "s"))
    has_text = 2 * sum(bool(_PROSE.search(case.input)) for case in cases) > len(cases)
    return has_text and not is_spoken_of and not names_labels(prompts, set(values))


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


def _decides(given: Sequence[tuple[str, str]]) -> bool:
    """Whether each text belongs to one answer, as each assignee does to one team."""
    counts = Counter(given)
    answer_of = {text: answer for (text, answer), _ in reversed(counts.most_common())}
    fitting = sum(counts[link] for link in answer_of.items())
    # A text's first case fits whatever it expects, and so does any case of a label that nearly all have.
    further = Counter[str]()
    for text, answer in answer_of.items():
        further[answer] += counts[text, answer] - 1
    evidence = further.total() - max(further.values())
    return (
        len(given) >= max(FEWEST_CASES, CASES_A_CODE * len(answer_of))
        and evidence >= 2 * CASES_A_CODE
        and len(given) - fitting <= (1 - ALWAYS) * evidence
    )


def _column(rows: Sequence[FileRow], name: str) -> list[str]:
    return [_text(row.cells.get(name)) for row in rows]


def _text(cell: object) -> str:
    return normalise(as_word(cell) or "")
