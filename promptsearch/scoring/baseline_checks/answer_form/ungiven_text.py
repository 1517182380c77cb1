"""Finds expected answers that hold what no reply should: a mask, a person's name, a footer or a fixed today."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from promptsearch.evalset.case import Case
from promptsearch.evalset.words import words
from promptsearch.scoring.baseline_checks.answer_form.finding import Finding
from promptsearch.scoring.baseline_checks.answer_form.pairs import Pair
from promptsearch.scoring.baseline_checks.answer_form.same_value import days_of
from promptsearch.scoring.baseline_checks.answer_form.wishes import asks_for, forbids
from promptsearch.scoring.evals.words import has_words
from promptsearch.target import Target

YEARS_AROUND = 1
"""Dates that are counted from one day fall within so many years of it. Dates that a model knows do not."""
FOOTER_SHARE = 0.2
"""Fewer answers may end alike because they say the same."""

_PERSONAL = r"name|person|customer|e-?mail|phone|address|number|redacted|removed|masked|pii"
_MASK = re.compile(
    rf"(?<![\w\]])(?i:(?:\[|<|\{{\{{?)(?:[a-z]+[ _]){{0,3}}(?:{_PERSONAL})(?:[ _]?\d+)?(?:\]|>|\}}\}}?))(?!\()"
    r"|\bX{4,}\b|█+"
)
_MASKING = r"(?i)redact|\bmask|anonymi|pseudonymi|placeholder|template|\bpii\b|personal (data|info|detail)"
_SENTENCE = re.compile(r"\w+ \w+[.!?](?:\s|\Z)")
_SIGNATURE = re.compile(
    r"(?:[.!?]\s+[-\u2013\u2014~^]+ ?|[.!?]\s+(?:\w+ ){0,2}\w+,\s*\n|(?i:regards|best|sincerely|cheers), |[.!?]\s*\n)"
    r"\s*(?P<name>[^\W\d]+(?: [^\W\d]+\.?)?)(?:[,\n][^\n.!?]{1,40})?\Z"
)
_NO_PERSON = re.compile(r"(?i)\b(team|support|service|care|desk)\b")
_FOOTER = r"(?i)\b(footer|signature|sign[- ]?off|disclaimer|boilerplate)"
_INSISTS = re.compile(
    r"(?i)(?:\bnot|\bnever|n['\u2019]t)\b.{0,30}\b(?:forget|omit|drop|remove|skip|leave|without)\b"
)
_OFFER = re.compile(r"(?i)\?\Z|let (?:me|us) know|anything else|feel free|\bhope\b")
"""A friendly last line, which is part of the reply."""
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DATED = re.compile(r"(?<!\d)20\d\d|\d[/.-]\w{1,3}[/.-]\d\d|['\u2019]\d\d\b|\b1\d{9}")
"""A year, also in a short date or a Unix time."""
_TODAY = re.compile(r"(?i)\b(today|now|current\w*|assume|year)\b")


def find_ungiven_texts(pairs: Sequence[Pair], target: Target) -> Iterator[Finding]:
    """Yields each kind of text that the expected answers have, and neither the prompt nor their cases."""
    prompt = target.live.content
    yield from _masks(pairs, prompt)
    yield from _signatures(pairs, prompt)
    yield from _footers(pairs, prompt)
    yield from _today(pairs, prompt)


def _ungiven(having: Iterable[Pair], what: str, cure: str, right: int) -> Finding:
    """The finding for the pairs whose answers have such a text. In `right` of them the reply has it too."""
    failed = [pair for pair in having if pair.is_mismatch]
    return Finding(failed, f"with {what} that neither the prompt nor the case gives", cure, right)


def _masks(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Sentences from which personal data was taken, as in `Hi [NAME], ...`."""
    if asks_for(prompt, _MASKING) or _MASK.search(prompt):
        return
    found = [
        pair
        for pair in pairs
        if (mask := _MASK.search(pair.answer)) and _SENTENCE.search(pair.answer)
        if f"/{mask[0][1:]}" not in pair.answer  # It opens a tag.
        if not _MASK.search(_given(pair.case))
    ]
    right = sum(bool(_MASK.search(pair.reply)) and not pair.is_mismatch for pair in found)
    yield _ungiven(found, "a mask", "Restore what was redacted, or put the same masks in the inputs", right)


def _signatures(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Replies that the people who once wrote them have signed."""
    whole = [pair for pair in pairs if not pair.field]
    names = {
        pair: name
        for pair in whole
        if (signed := _SIGNATURE.search(pair.answer)) and _SENTENCE.search(pair.answer)
        if (name := signed["name"])[0].isupper() and not name.endswith(".") and not _NO_PERSON.search(name)
        if not has_words(f"{prompt}\n{_given(pair.case)}", name, any_case=True)
    }
    # A name of its own for each case is part of the answer, as the author of a quotation is.
    if 2 * len(names) > len(whole) and 2 * len(set(names.values())) <= len(names):
        right = sum(has_words(pair.reply, name, any_case=True) for pair, name in names.items())
        cure = "Take the signatures out of the answers, or give the prompt the name to sign with"
        yield _ungiven(names, "a signature", cure, right)


def _footers(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """A last line that many answers share, where the prompt wants none. Otherwise it is a style to learn."""
    if not any(forbids(each, _FOOTER) and not _INSISTS.search(each) for each in re.split(r"[.!?]\s", prompt)):
        return
    whole = [pair for pair in pairs if not pair.field]
    ends = {pair: pair.answer.strip().rpartition("\n")[2] for pair in whole if "\n" in pair.answer.strip()}
    for line, count in Counter(ends.values()).items():
        if count > FOOTER_SHARE * len(whole) and words(line) and not _OFFER.search(line):
            having = [pair for pair, end in ends.items() if end == line]
            cure = "Take the footer out of the answers"
            right = sum(line in pair.reply for pair in having)
            yield Finding(
                [pair for pair in having if pair.is_mismatch],
                "with a footer that the prompt forbids",
                cure,
                right,
            )


def _today(pairs: Sequence[Pair], prompt: str) -> Iterator[Finding]:
    """Dates of about one year, for cases that say only such as `3 days ago` or `on 5 May`."""
    years = {
        pair: int(year[0])
        for pair in pairs
        if (year := _YEAR.search(pair.answer)) and days_of(_day_in(pair.answer))
        if not (pair.case.images or _DATED.search(_given(pair.case)))
    }
    if not years or max(years.values()) - min(years.values()) > 2 * YEARS_AROUND:
        return
    # A date that only shows the form of a reply is not today's.
    told = (each for each in re.split(r"(?<=[.!?])\s|\n\n", prompt) if _TODAY.search(each))
    if any(int(year) in years.values() for each in told for year in _YEAR.findall(each)):
        return
    right = sum(
        _day_in(pair.answer) in pair.reply
        or bool(days_of(_day_in(pair.reply)) & days_of(_day_in(pair.answer)))
        for pair in years
    )
    cure = "Add a column with the day on which each case was written, and its variable to the prompt"
    yield _ungiven(years, "a date that is counted from a day", cure, right)


def _day_in(text: str) -> str:
    """The date without its time of day."""
    return found[0] if (found := _ISO_DAY.match(text)) else text


def _given(case: Case) -> str:
    return "\n".join([case.input, *map(str, case.variables.values())])
