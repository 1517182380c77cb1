"""What a run is likely to take if no seed stops early. It is an estimate: only the caps are bounds."""

import math
from collections.abc import Mapping
from dataclasses import replace

from promptsearch.budget.cost import Cost
from promptsearch.budget.estimate import Measured, estimate_case_cost
from promptsearch.budget.plan import PROPOSAL_REQUEST_TOKENS, Plan
from promptsearch.prompt.tokens import count_tokens
from promptsearch.scoring.sampling import sampled
from promptsearch.search.algorithms.failures import MOST_CHARACTERS
from promptsearch.search.algorithms.racing import BATCH
from promptsearch.variant import OLD_TASK, TASK

BRIEFING_TOKENS = MOST_CHARACTERS // 4 + 1500
"""The longest request of `reflect`, beside the prompt: its cases, the counts, the examples and our instructions."""
LIKELY_CHANGES = 3
"""The changed blocks of a typical winner. Each is scored on validation to find its worth."""


def with_measurements(plan: Plan, measured: Mapping[str, Measured]) -> Plan:
    """The plan that the run will come to, once it has seen what `doctor` saw."""
    samples = any(measured[role].drops_temperature for role in (TASK, OLD_TASK) if role in measured)
    target = sampled(plan.target) if samples else plan.target
    return replace(plan, target=target, case_cost=estimate_case_cost(target, plan.models, measured=measured))


def affordable(cap: Cost, each: Cost) -> Cost:
    """As much of `each` as `cap` pays for, whichever of its two limits binds."""
    count = each.times_in(cap)
    return each * count if math.isfinite(count) else Cost()


def forecast(plan: Plan, proposer: Measured) -> Cost:
    """The likely calls and dollars of this process."""
    target, case = plan.target, plan.case_cost.base
    worth = Cost()
    if plan.mode in ("whole", "final"):
        worth = _least(case * (len(target.evalset.validation) * LIKELY_CHANGES), plan.evidence_cost)
    holdout = case * plan.holdout_scores
    if plan.mode == "final":
        return plan.reference_cost + holdout * len(plan.all_seeds) + worth
    validation = plan.validation_cost(target.live)
    finish = validation + plan.timing_cost(target.live)
    seed = _search(plan, plan.share - finish - holdout, proposer) + finish
    if plan.mode == "part":
        return validation + seed * len(plan.seeds)
    return validation + plan.reference_cost + (seed + holdout) * len(plan.seeds) + worth


def _search(plan: Plan, room: Cost, proposer: Measured) -> Cost:
    """One seed's search: as much as its share pays for, unless the algorithm's own limits end it sooner."""
    search, case, tuning = plan.target.project.config.search, plan.case_cost.base, plan.target.evalset.tuning
    rows = min(len(tuning), search.max_rows or math.inf)
    baseline = case * (rows / len(plan.seeds))  # the seeds share these replies
    if search.algorithm == "rewrite":
        attempts = min(search.max_attempts, search.trials or math.inf)
        proposals = _proposal(plan, PROPOSAL_REQUEST_TOKENS, proposer) * attempts
        # It keeps half of its share for the proposer, and for prompts that grow.
        return _least(_least(baseline + case * (rows * attempts), room * 0.5) + proposals, room)
    proposal = _proposal(plan, BRIEFING_TOKENS, proposer)
    unlimited = affordable(room, case * min(rows, BATCH) + proposal)
    if search.trials:
        return _least(baseline + (case * rows + proposal) * search.trials, unlimited)
    return unlimited


def _proposal(plan: Plan, request_tokens: int, measured: Measured) -> Cost:
    if "proposer" not in plan.models:
        return Cost()
    length = count_tokens(plan.target.prompt.instructions)
    usual = plan.proposal_cost(plan.target.live)
    model = plan.models["proposer"]
    return Cost(1, max(usual.usd, model.usd(length + request_tokens, max(length, measured.output_tokens))))


def _least(work: Cost, cap: Cost) -> Cost:
    return work * min(1, work.times_in(cap))
