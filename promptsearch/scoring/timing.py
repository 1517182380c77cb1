"""Holds a candidate to the cap on added latency."""

from collections.abc import Awaitable, Callable, Sequence

from promptsearch.budget.plan import Plan
from promptsearch.constraints import Rejection
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.scorer import Job
from promptsearch.stats.intervals import added_p95_ms
from promptsearch.variant import Variant


async def time_against(
    candidate: Variant,
    baseline: Variant,
    plan: Plan,
    score: Callable[[Sequence[Job]], Awaitable[list[ScoredCase]]],
) -> Rejection | None:
    """Times both with fresh calls, taking turns so that the server's load falls on them alike."""
    cap = plan.target.settings.constraints.max_added_p95_ms
    if cap is None or not plan.timed_pairs:
        return None
    cases, pair = plan.target.evalset.validation, (candidate, baseline)
    order = [(n, (n + turn) % 2) for n in range(plan.timed_pairs) for turn in range(2)]
    draw = f"time/{candidate.digest}/{baseline.model}"
    results = await score([(pair[side], cases[n % len(cases)], f"{draw}/{n}") for n, side in order])
    new, old = ([each for (_, side), each in zip(order, results, strict=True) if side == s] for s in range(2))
    return objection_to_latency(new, old, cap)


def objection_to_latency(
    candidate: Sequence[ScoredCase], baseline: Sequence[ScoredCase], cap: float
) -> Rejection | None:
    """Rejects by the interval's lower end, since identical prompts often differ by more than a usual cap."""
    low = added_p95_ms([each.seconds for each in candidate], [each.seconds for each in baseline]).low
    if low > cap:
        return Rejection("latency", f"it adds at least {low:.0f} ms to the p95 latency; the cap is {cap:g}")
    return None
