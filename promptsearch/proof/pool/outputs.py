"""The variants' outputs on one input: whether an eval could tell them apart, and how the ledger keeps them."""

import json
from collections.abc import Mapping, Sequence
from functools import cache

from pydantic import TypeAdapter

from promptsearch.config.evals import EvalConfig
from promptsearch.evalset.case import Case
from promptsearch.evalset.locking import key_of, lock, unlock
from promptsearch.records.entries import Scoring
from promptsearch.scoring.evals.extraction import answer_in
from promptsearch.scoring.evals.interface import NoAnswer
from promptsearch.scoring.task import Output

Outputs = Mapping[str, Output]
"""By the variant's name in the scoring."""


def disagree(outputs: Outputs, case: Case, evals: Sequence[EvalConfig]) -> bool:
    """False only if the outputs get the same score whatever the right answer is."""
    first, *others = (
        [_graded_part(each, case, e) for e in (*evals, *case.checks)] for each in outputs.values()
    )
    return any(other != first for other in others)


def _graded_part(output: Output, case: Case, config: EvalConfig) -> object:
    """All that this eval can see of the output. None for what scores 0 on it in any case."""
    if not output.answered:
        return None
    if config.kind == "python" or output.replies:
        return output._replace(note="", trace="")  # These two are for the proposer.
    if config.extract and config.extract.only != "expected":
        try:
            return answer_in(output.text, config.extract, case)
        except NoAnswer:
            return None
    return output.text.strip() if config.needs_expected else output.text


def locked(outputs: Outputs, case: Case, scoring: Scoring, position: int) -> str:
    fields = {
        name: dict(zip(Output._fields, _adapter().dump_python(each, mode="json"), strict=True))
        for name, each in outputs.items()
    }
    return lock(json.dumps(fields), key_of(case), scoring.slot("outputs", position))


def unlocked(text: str, case: Case, scoring: Scoring, position: int) -> Outputs:
    fields = json.loads(unlock(text, key_of(case), scoring.slot("outputs", position)))
    return {name: _adapter().validate_python(each) for name, each in fields.items()}


@cache
def _adapter() -> TypeAdapter[Output]:
    return TypeAdapter(Output)
