"""Stops a run whose application returns its prompt with the reply, so that the evals grade the prompt."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from promptsearch.budget.meter import budget_needed
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evalset.words import opening_words, words
from promptsearch.prompt.calls import parsed
from promptsearch.prompt.sentences import FEWEST_WORDS
from promptsearch.scoring.evals.extraction import graded_reply
from promptsearch.scoring.evals.python import code_of
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import Output
from promptsearch.target import Target

NEARLY_ALL = 0.9
"""Code returns the prompt every time. A model gives it away only at times, and curing that is a real gain."""
OPENING = 12
"""Words by which a prompt is known. A log may cut it short, and a reply may well quote a later part."""
FEW_CASES = 10

_BY_VALUE = ("equals", "is-json", "json-match", "tool-call")
"""No wording of a prompt in the output can pass these."""
_ESCAPE = re.compile(r"\\+(?:u([0-9a-f]{4})|[nrt])")


def check_prompt_is_not_graded(results: Mapping[Case, Sequence[ScoredCase]], target: Target) -> None:
    """Raises InputError when an eval that counts finds the start of a prompt in nearly every output."""
    if not _may_be_graded(target):
        return
    code = cache(partial(code_of, target))
    graded = {
        case: _in_words("\n".join(_graded(first.output, case, target, code)))
        for case, (first, *_) in results.items()
        if first.output.answered
    }
    for _, prompt in target.live.texts:
        opening = opening_words(prompt.instructions, FEWEST_WORDS)[:OPENING]
        showing = [case for case, text in graded.items() if " ".join(opening) in text]
        if len(opening) > 1 and len(showing) > max(1, NEARLY_ALL * len(graded)):
            raise InputError(
                f"{showing[0].place}: on {len(showing)} of {len(graded)} cases, what the evals grade "
                f"holds the text of {prompt.path}. A search would reward any prompt with the words that they look "
                "for, whatever the model replies. Have the application return or print only the reply, and keep "
                "the prompt out of a trace that a judge reads. If replies do start as the prompt does, set "
                "`intended: copying` on the target."
            )


async def check_on_a_few_cases(target: Target, scorer: Scorer) -> None:
    """The same check, for a job that does not score the baseline on validation anyway."""
    cases = target.evalset.validation[:FEW_CASES] if _may_be_graded(target) else ()
    with budget_needed("the application's output was being checked"):
        results = await scorer.score((target.live, case, "search/0") for case in cases)
    check_prompt_is_not_graded({case: [each] for case, each in zip(cases, results, strict=True)}, target)


def _may_be_graded(target: Target) -> bool:
    return bool(target.settings.application) and "copying" not in target.settings.intended


def _graded(output: Output, case: Case, target: Target, code: Callable[[str], str]) -> list[str]:
    """The texts that the case's evals search or judge."""
    evals = [each for each in (*target.settings.evals, *case.checks) if each.weight or each.floor is not None]
    keys = data if isinstance(data := parsed(output.text), dict) else ()
    texts = [
        graded_reply(output.text, case, each) or ""
        for each in evals
        if each.kind not in _BY_VALUE
        # Code that names a key of the output picks the reply out of it.
        if not (
            each.kind == "python" and any(f'"{key}"' in code(each.files[0]).replace("'", '"') for key in keys)
        )
    ]
    return [*texts, output.trace_json] if any(each.trace for each in evals) else texts


def _in_words(text: str) -> str:
    return " ".join(words(_ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), text)))
