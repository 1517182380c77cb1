"""`run --dry-run`: what a run would take. It makes no call, reads no key and writes no file."""

import math

from promptsearch import terminal
from promptsearch.budget.cost import Cost
from promptsearch.budget.plan import Plan
from promptsearch.run.setup import Setup
from promptsearch.runs.folder import RunFolder
from promptsearch.stats.power import what_it_can_show

ASSUMED_SECONDS = 1.0
"""About what a hosted model takes for a short answer."""
CASES_PER_PROPOSAL = 30
"""The fewest cases that a search scores between two proposals, so that their cost is not understated."""
FAILURES_SHOWN = 5


def dry_run(setup: Setup, folder: RunFolder) -> None:
    plan, target = setup.plan, setup.plan.target
    sizes = ", ".join(f"{size:,} {split}" for split, size in target.evalset.sizes().items())
    caps = ", ".join(f"{name} {cap:,.10g}" for name, cap in plan.budget.stated().items())
    most = _most(plan)
    rows = {
        "Splits": f"{sizes} cases; repeats: {target.repeats}",
        **{
            role.replace("_", " ").capitalize(): model.name + ("" if model.price else " (price unknown)")
            for role, model in plan.models.items()
        },
        "Caps": caps,
        "Baseline": f"{_amount(plan.shared_cost, plan)}, set aside first",
        "Block worth": _evidence(plan),
        "Each seed": f"{_amount(_affordable(plan.share, plan), plan)}, its winner's scoring included; "
        f"seeds {', '.join(map(str, plan.all_seeds))}",
        "Least budget": _amount(plan.minimum, plan),
        "Calls": f"up to about {most.calls:,.0f}; fewer if the search stops gaining",
        "Cost": f"up to about {terminal.dollars(most.usd)}" if plan.priced else "unknown",
        "Time": _time(setup, most.calls),
        "Detectable gain" if target.rule.tolerance is None else "Tolerance": _detectable(plan),
    }
    terminal.say(f"Dry run of `{target.name}`. No call was made; tokens are estimated.")
    terminal.say("\n".join(f"  {name:<16} {text}" for name, text in rows.items()))
    terminal.say("\n".join(_failures(setup, folder)))


def _affordable(cap: Cost, plan: Plan) -> Cost:
    """The cases that `cap` pays for, whichever of its two limits binds."""
    case = plan.case_cost.base
    count = case.times_in(cap)
    return case * count if math.isfinite(count) else Cost()


def _evidence(plan: Plan) -> str:
    if plan.mode == "search_only":
        return "not measured"
    return (
        f"up to {_amount(_affordable(plan.evidence_cost, plan), plan)}, to measure each change of the winner"
    )


def _most(plan: Plan) -> Cost:
    if plan.mode == "final":
        holdout = plan.holdout_cost(plan.target.live) * (len(plan.all_seeds) + 1)
        return holdout + _affordable(plan.evidence_cost, plan)
    cap = plan.cap * plan.portion
    # What is set aside has its own price, such as an old model's.
    aside = plan.shared_cost * plan.portion
    scoring = aside + _affordable(cap - aside, plan)
    proposals = plan.proposal_cost(plan.target.live).usd * scoring.calls / CASES_PER_PROPOSAL
    return Cost(scoring.calls, min(cap.usd, scoring.usd + proposals))


def _amount(cost: Cost, plan: Plan) -> str:
    return f"{math.ceil(cost.calls):,} calls" + (f", {terminal.dollars(cost.usd)}" if plan.priced else "")


def _time(setup: Setup, calls: float) -> str:
    plan = setup.plan
    concurrency = plan.target.project.config.search.concurrency
    minutes, why = (
        calls * ASSUMED_SECONDS / concurrency / 60,
        f"if a call takes {ASSUMED_SECONDS:g} s, {concurrency} at once",
    )
    if (rate := setup.models["task"].requests_per_minute) and calls / rate > minutes:
        minutes, why = calls / rate, f"at {rate:g} requests a minute"
    cut = f"; the cap ends it at {plan.minutes:g}" if minutes > plan.minutes else ""
    return f"about {math.ceil(minutes):,} min {why}{cut}"


def _detectable(plan: Plan) -> str:
    holdout = plan.target.evalset.holdout
    return what_it_can_show(holdout, plan.target.rule) if len(holdout) else "none: there is no holdout"


def _failures(setup: Setup, folder: RunFolder) -> list[str]:
    """The baseline's tuning failures, from the latest stored run of this setup that scored any."""
    same = [
        (status.updated, status.run_id, each)
        for each in folder.stored()
        if (status := each.status())
        and (setup.unfinished_in(each) or ((search := each.search()) and search.setup == setup.digest))
    ]
    for _, run_id, stored in sorted(same, key=lambda found: found[:2], reverse=True):
        baselines = [trial for trial in stored.trials() if trial.trial == 0]
        results = [result for trial in baselines for result in trial.results if result.split == "tuning"]
        if not results:
            continue
        failed = sorted((each for each in results if each.score < 1), key=lambda each: each.score)
        cases = {case.case: case for case in stored.cases()}
        lines = [
            f"In run {run_id} the baseline failed {len(failed)} of the {len(results)} tuning cases that it met."
            + (" A proposal would start from failures such as:" if failed else "")
        ]
        for result in failed[:FAILURES_SHOWN]:
            reasons = [reason for score, reason in result.evals.values() if score < 1]
            lines += [
                f"  - input:  {terminal.one_line(cases[result.case].input)}",
                f"    output: {terminal.one_line(result.output)}",
                f"    why:    {terminal.one_line('; '.join(filter(None, [result.note, *reasons])))}",
            ]
        return lines
    return ["No stored run of this setup has failures to show."]
