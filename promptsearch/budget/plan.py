"""Divides the budget: validation and the holdout first, then an equal share for each seed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from promptsearch.budget.cost import Cost, total
from promptsearch.budget.estimate import HEADROOM, Billed, CaseCost, estimate_case_cost
from promptsearch.budget.meter import Meter
from promptsearch.config.models import USUAL_CACHE_WRITE
from promptsearch.config.search import Budget
from promptsearch.errors import InputError
from promptsearch.prompt.tokens import count_tokens
from promptsearch.records.manifest import Spend
from promptsearch.records.record import rounded
from promptsearch.stats.intervals import TYPICAL_DISAGREEMENT
from promptsearch.target import Target
from promptsearch.variant import OLD_TASK, Variant

Mode = Literal["whole", "search_only", "part", "final"]
"""A `part` searches some seeds of a run whose `final` job opens the holdout on another machine."""

DEFAULT_BUDGET = Budget(calls=5000, usd=5, minutes=300)
LEAST_ROUNDS, CASES_PER_ROUND = 2, 16
"""A seed that cannot pay for this much search is starved."""
EVIDENCE_SHARE = 0.1
"""The part of the budget that audits the winners, and measures for the reviewer what each change is worth."""
POOL_SHARE = 0.3
"""The most of the budget that is kept for a pool, so that a small budget still pays for a search."""
TIMED_PAIRS = 60
"""The fewest calls on each side that put three of them above the 95th percentile."""
PROPOSAL_REQUEST_TOKENS = 700
"""Our standing instructions to the proposer, and a few failures."""
PART_MINUTES = 0.75
"""The part of the time that a machine may search, which leaves the rest to the final job."""


@dataclass(frozen=True)
class Plan:
    """The caps of one run, and what each of its steps is expected to take of them."""

    target: Target
    models: Mapping[str, Billed]
    mode: Mode
    seeds: tuple[int, ...]
    """The seeds to search here."""
    all_seeds: tuple[int, ...]
    budget: Budget
    case_cost: CaseCost

    @property
    def cap(self) -> Cost:
        return cap_of(self.budget)

    @property
    def minutes(self) -> float:
        return (self.budget.minutes or math.inf) * (PART_MINUTES if self.mode == "part" else 1)

    @property
    def priced(self) -> bool:
        return all(model.price for model in self.models.values())

    def validation_cost(self, variant: Variant) -> Cost:
        return self.case_cost.of(variant) * (len(self.target.evalset.validation) * self.target.repeats)

    @property
    def holdout_scores(self) -> int:
        """How many times one prompt is scored on the holdout."""
        if self.mode == "search_only":
            return 0
        if wanted := self.target.rule.disagreements:
            # Only two prompts meet a pool, so the baseline and the seeds' winners share the cost of two.
            return math.ceil(2 * self._pool_inputs(wanted) / (1 + max(1, len(self.all_seeds))))
        return len(self.target.evalset.holdout) * self.target.repeats

    def _pool_inputs(self, disagreements: int) -> float:
        """How much of a pool the budget is kept for. The scoring goes further with whatever the search left."""
        holdout = self.target.evalset.holdout
        labelled = len(holdout) - holdout.unlabelled
        likely = labelled + disagreements / TYPICAL_DISAGREEMENT
        affordable = (self.case_cost.base * 2).times_in(self.cap * POOL_SHARE)
        return min(
            len(holdout), max(labelled, self.target.settings.min_cases.holdout, min(likely, affordable))
        )

    def holdout_cost(self, variant: Variant) -> Cost:
        return self.case_cost.of(variant) * (self.holdout_scores * HEADROOM)

    @property
    def timed_pairs(self) -> int:
        """Calls on each side of a latency measurement; none without a cap on latency."""
        is_capped = self.target.settings.constraints.max_added_p95_ms is not None
        return TIMED_PAIRS if is_capped and self.models["task"].is_timed else 0

    def timing_cost(self, variant: Variant) -> Cost:
        return (self.case_cost.of(variant) + self.case_cost.base) * self.timed_pairs

    @property
    def last_call(self) -> Cost:
        """A call is sent only if its worst case fits, so the very last one needs that much to spare."""
        models = [model for role, model in self.models.items() if role != "proposer"]
        # The worst case is a token for each byte, four times the estimate, all written to the cache.
        return Cost(
            0,
            4 * USUAL_CACHE_WRITE * self.case_cost.base.usd
            + max(model.usd(0, model.max_tokens) for model in models),
        )

    @property
    def evidence_cost(self) -> Cost:
        """Set aside to measure what each block of the chosen prompt is worth."""
        return self.cap * EVIDENCE_SHARE

    @property
    def audit_cost(self) -> Cost:
        """The most that one seed's audit may take of that, beside what its search has left."""
        return Cost() if self.mode == "search_only" else self.evidence_cost * (1 / len(self.all_seeds))

    @property
    def _evidence_share(self) -> float:
        return 0.0 if self.mode == "search_only" else EVIDENCE_SHARE

    @property
    def reference_cost(self) -> Cost:
        """What the winners are held against after the search: the baseline, an anchor, an old model."""
        target = self.target
        cost = total(map(self.holdout_cost, {target.live, target.anchor}))
        if OLD_TASK in self.models and self.mode != "search_only":
            each = estimate_case_cost(target, self.models, OLD_TASK).base
            cost += (each + self.case_cost.base) * self.timed_pairs
            cost += self.old_validation_cost + each * (self.holdout_scores * HEADROOM)
        return cost

    @property
    def shared_cost(self) -> Cost:
        """The baseline's validation and holdout. Each part validates the baseline for itself."""
        baseline = self.target.live
        machines = len(self.all_seeds) if self.mode == "part" else 1
        return (self.validation_cost(baseline) + self.last_call) * machines + self.reference_cost

    @property
    def share(self) -> Cost:
        """One seed's part. It pays for the seed's search and for its winner's validation and holdout."""
        return (self.cap * (1 - self._evidence_share) - self.shared_cost) * (1 / len(self.all_seeds))

    @property
    def old_validation_cost(self) -> Cost:
        """In a migration, the part of `reference_cost` that validates the old model."""
        each = estimate_case_cost(self.target, self.models, OLD_TASK).base
        return each * (len(self.target.evalset.validation) * self.target.repeats * HEADROOM)

    @property
    def portion(self) -> float:
        """The part of the run that this process answers for."""
        return len(self.seeds) / len(self.all_seeds) if self.mode == "part" else 1.0

    def meter(self) -> Meter:
        """Makes the meter that holds this process to its part of the caps."""
        return Meter(self.cap * self.portion, self.minutes)

    def spend(self, meter: Meter) -> Spend:
        """Reads the meter for the record. Dollars are unknown when a price is."""
        usd = rounded(max(0.0, meter.spent.usd)) if self.priced else None
        return Spend(calls=round(meter.spent.calls), usd=usd, minutes=round(meter.minutes, 2))

    def proposal_cost(self, variant: Variant) -> Cost:
        if "proposer" not in self.models:
            return Cost()
        length = count_tokens(variant.prompt.instructions)
        return Cost(1, self.models["proposer"].usd(length + PROPOSAL_REQUEST_TOKENS, length + 100))

    @property
    def minimum(self) -> Cost:
        """The least budget with which every seed can search a little and bring a winner to a verdict."""
        baseline = self.target.live
        cases = 2 * min(CASES_PER_ROUND, len(self.target.evalset.tuning))
        search = (self.case_cost.of(baseline) * cases + self.proposal_cost(baseline) * 2) * LEAST_ROUNDS
        finish = self.validation_cost(baseline) + self.timing_cost(baseline) + self.holdout_cost(baseline)
        if not self.all_seeds:  # a person's candidate takes the place of the search
            return self.shared_cost + finish
        return (self.shared_cost + (search + finish) * len(self.all_seeds)) * (1 / (1 - self._evidence_share))


def make_plan(
    target: Target, models: Mapping[str, Billed], mode: Mode, seeds: Sequence[int], all_seeds: Sequence[int]
) -> Plan:
    """Plans a run. Raises InputError for a budget that cannot be kept or would starve the search."""
    budget = budget_of(target, models)
    plan = Plan(
        target, models, mode, tuple(seeds), tuple(all_seeds), budget, estimate_case_cost(target, models)
    )
    least = plan.minimum
    short = [
        *([f"calls: {math.ceil(least.calls)}"] if least.calls > plan.cap.calls else []),
        *([f"usd: {math.ceil(least.usd * 1000) / 1000:g}"] if least.usd > plan.cap.usd else []),
    ]
    if short:
        sizes = target.evalset.sizes()
        if not all_seeds:
            raise InputError(
                f"{target.project.config_path}: search.budget is too small to prove a candidate of "
                f"`{target.name}`. Raise it to at least {{{', '.join(short)}}}."
            )
        raise InputError(
            f"{target.project.config_path}: search.budget would starve the search of `{target.name}`: "
            f"{len(all_seeds)} seeds, {sizes['validation']} validation and {sizes['holdout']} holdout cases, "
            f"{target.repeats} repeats. The minimum is {{{', '.join(short)}}}; about twice that leaves room to "
            "find something. Raise it, or use fewer seeds."
        )
    return plan


def cap_of(budget: Budget) -> Cost:
    return Cost(budget.calls or math.inf, budget.usd or math.inf)


def meter_of(target: Target, models: Mapping[str, Billed]) -> Meter:
    """Makes the meter of a command that has the whole budget for one piece of work."""
    budget = budget_of(target, models)
    return Meter(cap_of(budget), budget.minutes or math.inf)


def budget_of(target: Target, models: Mapping[str, Billed]) -> Budget:
    """Returns the stated caps, with defaults for what they leave unbounded."""
    stated = target.project.config.search.budget
    unpriced = next((role for role, model in models.items() if model.price is None), None)
    if stated.usd and unpriced:
        raise InputError(
            f"{target.project.config_path}: search.budget.usd cannot be kept, because the price of the {unpriced} "
            f"model `{models[unpriced].name}` is unknown. Give it `price: {{input: 2.0, output: 8.0}}` "
            "in dollars per million tokens, or cap `calls` instead."
        )
    if stated.calls or stated.usd:
        # Dollars do not bound scoring that is free.
        is_free = not any(model.usd(1, 1) for role, model in models.items() if role != "proposer")
        return (
            stated.model_copy(update={"calls": stated.calls or DEFAULT_BUDGET.calls}) if is_free else stated
        )
    return Budget(
        calls=DEFAULT_BUDGET.calls,
        usd=None if unpriced else DEFAULT_BUDGET.usd,
        minutes=stated.minutes or DEFAULT_BUDGET.minutes,
    )
