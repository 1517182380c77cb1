"""What scoring a case is expected to cost, before any call has been made."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from promptsearch.budget.cost import Cost
from promptsearch.config.models import Price
from promptsearch.evalset.case import Case
from promptsearch.prompt.prompt import as_text
from promptsearch.prompt.tokens import TOOL_PREAMBLE_TOKENS, count_tokens, count_tool_tokens
from promptsearch.stats.intervals import mean
from promptsearch.target import Target
from promptsearch.variant import TASK, Variant

HEADROOM = 1.1
"""Work may cost a tenth more than estimated: longer answers, a retry."""
SAMPLED_CASES = 200
"""Enough for a mean length, and quick on any evalset."""
OPEN_ANSWER_TOKENS = 200
"""A paragraph, for a case that has no expected answer to go by."""
JUDGE_REQUEST_TOKENS, JUDGE_REPLY_TOKENS = 350, 80
"""Our standing instructions to a judge, and its short reason with a score."""


class Billed(Protocol):
    """A model, as far as the budget needs to know it."""

    @property
    def name(self) -> str: ...
    @property
    def price(self) -> Price | None: ...
    @property
    def max_tokens(self) -> int: ...
    @property
    def option_tokens(self) -> int: ...
    @property
    def image_weight(self) -> int: ...
    @property
    def is_timed(self) -> bool: ...
    def usd(self, input_tokens: float, output_tokens: float) -> float: ...


@dataclass(frozen=True)
class Measured:
    """What one real call showed of a model. The defaults stand for no call."""

    input_ratio: float = 1.0
    """The input tokens that it billed for each one that we estimated."""
    output_tokens: int = 0
    """Reasoning included."""
    seconds: float = 0.0
    drops_temperature: bool = False


@dataclass(frozen=True)
class CaseCost:
    """What scoring one case once costs with the baseline, and how that grows with a variant's length."""

    base: Cost
    baseline_tokens: int
    usd_per_token: float

    def of(self, variant: Variant) -> Cost:
        added = self.usd_per_token * (variant.tokens - self.baseline_tokens)
        # However short the texts get, the case and the answer are still paid for.
        return Cost(self.base.calls, max(self.base.usd / 4, self.base.usd + added))


def estimate_case_cost(
    target: Target,
    models: Mapping[str, Billed],
    role: str = TASK,
    measured: Mapping[str, Measured] | None = None,
) -> CaseCost:
    """Estimates from the lengths of prompt, cases and expected answers. `role` is the model that answers."""
    sample, task = (target.evalset.tuning or target.evalset.validation)[:SAMPLED_CASES], models[role]
    sent = target.live.tokens + task.option_tokens + mean(_case_tokens(case, target) for case in sample)
    images = mean(sum(image.tokens for image in case.images) for case in sample)
    sent += images * task.image_weight
    seen = defaultdict(Measured, measured or {})
    sent *= seen[role].input_ratio
    answers = (count_tokens(case.expected[0]) + 1 if case.expected else OPEN_ANSWER_TOKENS for case in sample)
    received = min(task.max_tokens, mean(answers))
    billed = max(received, seen[role].output_tokens)
    cost = Cost(1, task.usd(sent, billed))
    if conversation := target.settings.conversation:
        so_far = sent + received * conversation.turns
        cost = Cost(1, task.usd(so_far, billed)) * conversation.turns
        cost += Cost(1, models["user"].usd(so_far, received + seen["user"].output_tokens)) * (
            conversation.turns - 1
        )
    if "judge" in models:
        judged = mean(sum(each.judged for each in (*target.settings.evals, *case.checks)) for case in sample)
        shown = sent + images * (models["judge"].image_weight - task.image_weight)
        grading = models["judge"].usd(
            JUDGE_REQUEST_TOKENS + shown + 2 * received, JUDGE_REPLY_TOKENS + seen["judge"].output_tokens
        )
        cost += Cost(1, grading) * judged
    return CaseCost(cost, target.live.tokens, task.usd(HEADROOM, 0))


def _case_tokens(case: Case, target: Target) -> int:
    """Counts what a case adds to the prompt. An application fills in some variables by itself."""
    filled_in = " ".join(as_text(case.variables.get(name, "")) for name in target.prompt.variables)
    tools = TOOL_PREAMBLE_TOKENS if target.live.tools else 0
    if case.tools is not None:  # they take the place of the target's, which count among its texts
        tools += count_tool_tokens(case.tools) - count_tool_tokens(target.live.tools)
    return count_tokens(filled_in or case.input) + tools
