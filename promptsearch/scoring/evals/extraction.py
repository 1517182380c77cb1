"""`extract`: finds the answer in an output or in an expected value."""

from dataclasses import replace

from promptsearch.config.evals import EvalConfig, Extract
from promptsearch.evalset.case import Case
from promptsearch.evalset.marks import Unmarked, bare_answer, extracted
from promptsearch.json_text import NotJson
from promptsearch.scoring.evals.interface import NoAnswer, clipped


def answer_in(output: str, extract: Extract, case: Case) -> str:
    """The part of an output that is graded. Raises NoAnswer if it has none."""
    if extract.only == "expected":
        return output
    try:
        return extracted(output, extract, case)
    except Unmarked as lack:
        raise NoAnswer(f"malformed: {clipped(str(lack))}") from None
    except NotJson as fault:
        raise NoAnswer(str(fault)) from None


def graded_reply(text: str, case: Case, config: EvalConfig) -> str | None:
    """The part of a reply that an eval grades, or None if it has none. JSON without that part is kept whole."""
    if not config.extract or config.extract.only == "expected":
        return text.strip()
    try:
        return extracted(text, config.extract, case)
    except Unmarked:
        return text.strip() if config.extract.path else None
    except NotJson:
        return None


def with_bare_answers(case: Case, extract: Extract) -> Case:
    """The case with only the answer in each expected value."""
    return replace(case, expected=tuple(bare_answer(each, extract, case) for each in case.expected))
