"""The constraints that need no model. They filter candidates, and the verifier checks them again."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from promptsearch import patterns
from promptsearch.config.target import TargetConfig
from promptsearch.evalset.case import Case
from promptsearch.matching import copied_passage
from promptsearch.prompt.blocks import fold
from promptsearch.prompt.prompt import Prompt


class Rejection(NamedTuple):
    """Why a candidate is not allowed."""

    reason: str
    """A fixed word that rejections are counted by."""
    detail: str
    """A sentence for the proposer and the log."""


def check_constraints(
    candidate: Prompt, baseline: Prompt, settings: TargetConfig, cases: Iterable[Case]
) -> Rejection | None:
    """The first constraint that `candidate` breaks. `cases` are those it could have copied from."""
    limits = settings.constraints
    if not candidate.instructions:
        return Rejection("empty", "it has no instructions")
    old, new = Counter(baseline.tags), Counter(candidate.tags)
    if old != new:
        changes = [*(f"drops {tag}" for tag in old - new), *(f"adds {tag}" for tag in new - old)]
        return Rejection("template_tags", f"it {' and '.join(changes)}; template tags must stay as they are")
    if limits.max_tokens and candidate.tokens > limits.max_tokens:
        return Rejection("length", f"it has about {candidate.tokens} tokens; the cap is {limits.max_tokens}")
    if len(candidate.examples) > (
        most := max(settings.max_examples + settings.written_examples, len(baseline.examples))
    ):
        return Rejection("examples", f"it has {len(candidate.examples)} examples; the most is {most}")
    for pattern in limits.banned:
        if (found := patterns.find(pattern, candidate.content)) is not None:
            return Rejection("banned", f'"{found[:80]}" matches the banned pattern {pattern}')
    for passage in limits.frozen:
        if fold(passage) not in fold(candidate.content):
            return Rejection("frozen", f'it must keep this word for word: "{passage}"')
    if copied := copied_passage(candidate.instructions, baseline.content, cases):
        return Rejection("copied_case", f'it copies "{copied}" from a case; state the general rule')
    return None
