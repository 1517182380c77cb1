"""Finds answers that are the same values as the replies, written otherwise, as an export leaves them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from promptsearch.evalset.case import SET_ITEM
from promptsearch.scoring.baseline_checks.answer_form.finding import Finding
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.baseline_checks.answer_form.same_value import Kind, shared_kind
from promptsearch.scoring.baseline_checks.answer_form.wishes import asked_at, asks_for, forbids
from promptsearch.scoring.evals.words import has_words
from promptsearch.target import Target

ZEROS = "0"
"""The mark of a number with zeros that its value does not need."""

_SAID: dict[Kind, str] = {
    "date": "the same date",
    "number": "the same number",
    "data": "the same data as Python or a database prints it",
    "list": "a list that holds it",
    "encoding": "the same text in another encoding",
    "addition": "the same text with a fixed addition",
    "spelling": "the same text in another spelling",
}
_CURES: dict[Kind, str] = {
    "data": "Write the answers as JSON",
    "list": "If any one item is right, write `evalset: {file: ..., lists: alternatives}`",
}
_NAMES_OF_FORMS: dict[Kind, str] = {
    "number": "integer|scientific",
    "data": "python|single quot",
    "list": "python|list|array",
    "encoding": "html|entit|escap|encod",
    "spelling": r"(upper|lower|title|snake|camel|kebab).?case|capital|caps\b|slug|punctuat|normali[sz]|format",
}
_OTHER_NAMES = {'"': "quot", "'": "quot", ",": "separator", ".": "point|period|dot", "-": "dash", "{": "json"}
"""What people call a character, beside its name in Unicode."""
_TOKENISED = re.compile(r"\w [,.](?: |\Z)")
_LOWER_CASE = r"(?i)\blower.?case|\bsmall letters"
_PROPER = r"\b(proper|correct|normal|standard|usual)(ly)? (\w+,? (and )?){0,2}"
_AS_WRITTEN = r"(?i)\bas ((it is |they are )?written|it (appears|stands))|verbatim|\bcopy\b"
_SAME_CASE = r"(?i)\b(keep|preserv|retain|original|same)\w* (\w+ ){0,2}(capital|cas(e|ing)\b)"
_OTHER_CASE = r"(?i)\b(lower|upper|title).?case|\b(small|capital) letters|\bcaps\b"


def find_changed_answers(pairs: Sequence[Pair], target: Target) -> Iterator[Finding]:
    """Yields each kind of change that turns the baseline's replies into the expected answers."""
    prompt, cases = target.live.content, len(target.evalset.validation)
    changes: dict[tuple[Kind, tuple[str, ...]], list[Pair]] = defaultdict(list)
    sets = {pair.case for pair in pairs if pair.field == SET_ITEM}
    for pair in pairs:
        is_compared = pair.is_mismatch and (pair.field or pair.case not in sets)
        kind = shared_kind(pair.reply, pair.answer) if is_compared else None
        if kind and _obeys(pair, kind, prompt):
            changes[kind, _addition(pair) if kind == "addition" else ()].append(pair)
    right_forms = Counter((pair.field, _traits(pair.answer)) for pair in pairs if pair.reply == pair.answer)
    for (kind, addition), found in changes.items():
        cure = _CURES.get(kind, "If an export has changed the answers, restore them")
        finding = Finding(found, f"which is {_SAID[kind]}", cure, _right_beside(found, right_forms))
        # A few answers may well have the same word more than their replies.
        adds_words = kind == "addition" and not _marks("".join(addition)) - {" "}
        if not adds_words or 2 * finding.failed_cases >= cases:
            yield finding


def _obeys(pair: Pair, kind: Kind, prompt: str) -> bool:
    """Whether the reply's form is the one that the prompt asks for, or is as good as the answer's by it."""
    reply, answer = pair.reply, pair.answer
    if has_words(prompt, answer):
        return False
    ours, theirs = (_shown_at(prompt, text, kind) for text in (reply, answer))
    if ours != theirs:
        return ours > theirs
    if kind == "spelling" and _is_normalised(pair, prompt):
        return True
    if kind in _NAMES_OF_FORMS and asks_for(prompt, rf"(?i)\b({_NAMES_OF_FORMS[kind]})"):
        return False
    if kind in ("data", "list", "encoding"):
        return True
    if kind == "date":  # No form of a date goes without saying, but a time of 00:00 is no part of one.
        return reply in answer and answer not in pair.case.input
    if kind == "addition" and any(
        len(each) > 1 and each in prompt for each in map(str.strip, _addition(pair))
    ):
        return False
    added, dropped = _marks(answer) - _marks(reply), _marks(reply) - _marks(answer)
    if asks_for(prompt, _named(added)) or forbids(prompt, _named(dropped)):
        return False
    if kind == "number" and dropped and dropped <= {ZEROS, "+"}:
        return True  # A spreadsheet takes them off the input too.
    if has_words(pair.case.input, answer):
        return False  # It was copied from there, and no export has touched it.
    if added or kind == "addition":
        return True
    # Symbols and capitals are what models add of their own accord.
    is_copied = reply in pair.case.input and asks_for(prompt, _AS_WRITTEN)
    return is_copied or (kind == "number" and asks_for(prompt, _named(dropped - {ZEROS})))


def _is_normalised(pair: Pair, prompt: str) -> bool:
    """Whether the answer is tokenised, or lacks the capitals or the punctuation that the prompt asks for."""
    reply, answer = pair.reply, pair.answer
    if _TOKENISED.search(answer) and not _TOKENISED.search(reply):
        return not asks_for(prompt, r"(?i)\b(spaces?\b|tokeni[sz])")
    if asks_for(prompt, _LOWER_CASE):
        return False
    if reply.casefold() == answer.casefold() and reply in pair.case.input and answer not in pair.case.input:
        is_copy = asks_for(prompt, _AS_WRITTEN) and not asks_for(prompt, _OTHER_CASE)
        if is_copy or asks_for(prompt, _SAME_CASE):
            return True
    if answer.islower() and not reply.islower():
        return asks_for(prompt, rf"(?i){_PROPER}(capital|cas(e|ing)\b)|\bsentence.case")
    lacks_marks = _marks(answer) <= {" "} and bool(_marks(reply) & set(".,!?"))
    return lacks_marks and asks_for(prompt, rf"(?i){_PROPER}punctuat")


def _right_beside(found: Sequence[Pair], right_forms: Counter[tuple[str, frozenset[str]]]) -> int:
    """How many right replies could have shown the same difference. `right_forms` counts all by field and traits."""
    sides = ((_traits(each.answer), _traits(each.reply)) for each in found)
    differences = Counter(theirs - ours or ours - theirs for theirs, ours in sides)
    traits, fields = differences.most_common(1)[0][0], {each.field for each in found}
    return sum(count for (field, has), count in right_forms.items() if field in fields and traits <= has)


def _traits(text: str) -> frozenset[str]:
    """All that an export may add to a text or take from it: marks, letters beyond ASCII, and either letter case."""
    cases = {"capitals": text != text.lower(), "small letters": text != text.upper()}
    return _marks(text).union(re.findall(r"[^\0-\x7f]", text), filter(cases.get, cases))


def _addition(pair: Pair) -> tuple[str, ...]:
    """What the answer has before and after the reply."""
    return pair.answer.partition(pair.reply)[::2]


def _marks(text: str) -> frozenset[str]:
    """The characters that give a text its form."""
    zeros = ZEROS if re.search(r"(?<![\d.,])0\d|\.\d*0\b", text) else ""
    return frozenset(re.findall(r"[\W_]", text)).union(zeros)


def _named(marks: Iterable[str]) -> str:
    """A pattern for the ways in which a prompt speaks of any of these characters."""
    names = []
    for mark in marks:
        name = re.sub(r"DIGIT |LEFT |RIGHT | SIGN|-MINUS", "", unicodedata.name(mark, "line break"))
        names.append(rf"\b{name}(e?s)?\b")
        if mark in _OTHER_NAMES:
            names.append(rf"\b({_OTHER_NAMES[mark]})")
        if unicodedata.category(mark) == "Sc" or mark in "%+":
            names += [re.escape(mark), r"\b(symbols?|signs?|percentage)\b"]
    return "(?i)" + ("|".join(names) or "(?!)")


def _shown_at(prompt: str, text: str, kind: Kind) -> int:
    """Where the prompt last shows a value of this shape, as `7.25` or `YYYY-MM-DD` do, or else -1."""
    if not (re.search(r"\d", text) and re.search(r"\W", text)):
        return -1

    def shape(run: re.Match[str]) -> str:
        if run[0].isalpha() and (kind == "date" or run[0].isupper()):
            return r"[^\W\d]+" if kind == "date" else "[A-Z]+"
        if not run[0].isdigit():
            return re.escape(run[0])
        if text[run.start() - 1 : run.start()] == "." and kind == "number":
            return rf"[\dNX#]{{{len(run[0])}}}"
        if kind == "date":
            return r"[\dYy]{4}" if len(run[0]) == len("YYYY") else r"(?i:[\dYMDHS]{1,3})"
        return r"[\dHMSNX#]+"

    pattern = re.sub(r"\d+|[^\W\d_]+|[\W_]", shape, text)
    prompt = re.sub(r"(?i)\biso\b", "YYYY-MM-DD", prompt)
    return asked_at(prompt, rf"(?<![\w$€£¥₹.,/-]){pattern}(?![\w%]|[.,/:-]\w)")
