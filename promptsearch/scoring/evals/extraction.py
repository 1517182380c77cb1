"""`extract`: finds the answer in an output or in an expected value."""

from dataclasses import replace
from typing import Any

from promptsearch.config.evals import Extract
from promptsearch.evalset.case import Case
from promptsearch.evalset.marks import at_path, in_last_tag, last_match
from promptsearch.scoring.evals.interface import NoAnswer, clipped
from promptsearch.scoring.evals.json_text import NotJson, parse


def answer_in(output: str, extract: Extract, case: Case) -> str:
    """The part of an output that is graded. Raises NoAnswer if it has none."""
    return output if extract.only == "expected" else _extracted(output, extract, case)


def with_bare_answers(case: Case, extract: Extract) -> Case:
    """The case with only the answer in each expected value. A value without the marks is the answer already."""
    if extract.only == "output":
        return case
    answers = []
    for expected in case.expected:
        try:
            answers.append(_extracted(expected, extract, case))
        except NoAnswer:
            answers.append(expected)
    return replace(case, expected=tuple(answers))


def _extracted(text: str, extract: Extract, case: Case) -> str:
    if extract.pattern:
        answer, lack = last_match(extract.pattern, text, case), f"nothing matches /{extract.pattern}/"
    elif extract.tag:
        answer, lack = in_last_tag(extract.tag, text), f"no <{extract.tag}>...</{extract.tag}>"
    else:
        answer, lack = at_path(str(extract.path), _parsed(text)), f"nothing at {extract.path}"
    if not answer.strip():
        raise NoAnswer(f"malformed: {clipped(lack)}")
    return answer.strip()


def _parsed(text: str) -> Any:
    try:
        return parse(text)
    except NotJson as fault:
        raise NoAnswer(str(fault)) from None
