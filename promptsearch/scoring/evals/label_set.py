"""`label-set`: the share of labels that are right, among those expected or given."""

import contextlib

import regex

from promptsearch.evalset.case import Case
from promptsearch.json_text import NotJson, parse
from promptsearch.models.tab import Tab
from promptsearch.prompt.prompt import as_text
from promptsearch.scoring.evals.comparison import AnswerEval
from promptsearch.scoring.evals.interface import Grade, Unfit, quoted
from promptsearch.scoring.evals.words import folded

_SEPARATOR = regex.compile(r"[,;|\n、\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{ARABIC COMMA}]")
_BULLET = regex.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_WRAPPING = " \t\r\"'`*_[].。"
MOST_NAMED = 8
"""Labels of each kind that a reason lists. More would cost the proposer tokens and teach it little."""


class LabelSet(AnswerEval):
    def check(self, case: Case) -> None:
        if any(answer.lstrip().startswith("{") for answer in self.wanted(case)):
            raise Unfit(
                "needs a list of labels, and this is an object. Say where the list is with `extract`."
            )

    async def grade(self, output: str, case: Case, tab: Tab) -> Grade:
        answers = self.wanted(case)
        if len(answers) > 1 and not any(answer.startswith("[") for answer in answers):
            sets = [_by_key(list(answers))]
        else:
            sets = [labels_in(answer, {}) for answer in answers]
        return max((_compare(output, expected) for expected in sets), key=lambda grade: grade.score)


def _compare(output: str, expected: dict[str, str]) -> Grade:
    if output.lstrip().startswith(("```", "{")):
        return Grade(0.0, "malformed: not a bare list of labels")
    given = labels_in(output, expected)
    missing = [label for key, label in expected.items() if key not in given]
    extra = [label for key, label in given.items() if key not in expected]
    if not (missing or extra):
        return Grade(1.0, "every label matches")
    faults = [
        f"{kind} {quoted(*labels[:MOST_NAMED])}"
        for kind, labels in (("missing", missing), ("extra", extra))
        if labels
    ]
    return Grade(len(expected.keys() & given.keys()) / len(expected | given), "; ".join(faults))


def labels_in(text: str, known: dict[str, str]) -> dict[str, str]:
    """The labels in a JSON list or a written one. A `known` label is kept whole, even with a comma in it."""
    with contextlib.suppress(NotJson):
        if isinstance(items := parse(text), list):
            return _by_key([as_text(item) for item in items])
    whole = []
    for label in filter(_SEPARATOR.search, known.values()):
        text, count = regex.subn(regex.escape(label), ",", text, flags=regex.IGNORECASE)
        whole += [label] * count
    labels = _by_key([*whole, *(_BULLET.sub("", part) for part in _SEPARATOR.split(text))])
    return {} if labels.keys() == {"none"} and "none" not in known else labels


def _by_key(labels: list[str]) -> dict[str, str]:
    """Each label by what is left of it without letter case, quotes and emphasis."""
    bare = (label.strip(_WRAPPING) for label in labels)
    return {folded(label, any_case=True): label for label in bare if label}
