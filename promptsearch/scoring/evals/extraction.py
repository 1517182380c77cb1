"""`extract`: finds the answer in an output or in an expected value."""

from dataclasses import replace

import regex

from promptsearch import patterns
from promptsearch.config.evals import Extract
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import as_text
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
        answer, lack = _last_match(extract.pattern, text, case), f"nothing matches /{extract.pattern}/"
    elif extract.tag:
        answer, lack = _in_last_tag(extract.tag, text), f"no <{extract.tag}>...</{extract.tag}>"
    else:
        answer, lack = _at_path(str(extract.path), text), f"nothing at {extract.path}"
    if not answer.strip():
        raise NoAnswer(f"malformed: {clipped(lack)}")
    return answer.strip()


def _last_match(pattern: str, text: str, case: Case) -> str:
    """The first group that took part in the last match, or all of that match."""
    try:
        found = patterns.last_match(pattern, text)
    except InputError as error:  # the pattern may be part of a holdout case
        raise InputError(f"{case.place}: `extract` ran too long. Simplify it.", str(error)) from None
    if found is None:
        return ""
    return next((group for group in found.groups() if group is not None), found[0])


def _in_last_tag(tag: str, text: str) -> str:
    before = text.rpartition(f"</{tag}>")[0]
    opening = regex.search(rf"<{regex.escape(tag)}(?:\s[^<>]*)?>", before, regex.REVERSE)
    return before[opening.end() :] if opening else ""


def _at_path(path: str, text: str) -> str:
    """The value that a JSON path names. A path that can name several gives a list."""
    import jsonpath  # slow to import, and seldom needed

    query = jsonpath.compile(path)
    try:
        data = parse(text)
        found = query.findall(data) if isinstance(data, dict | list) else []
    except NotJson as fault:
        raise NoAnswer(str(fault)) from None
    except (jsonpath.JSONPathError, RecursionError):
        return ""
    if not (isinstance(query, jsonpath.JSONPath) and query.singular_query()):
        return as_text(found) if found else ""
    return as_text(found[0]) if found and found[0] is not None else ""
