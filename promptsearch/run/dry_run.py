"""`run --dry-run`: what a run would take. It makes no call, reads no key and writes no file."""

import math
from collections.abc import Callable, Mapping

from promptsearch import terminal
from promptsearch.budget.cost import Cost
from promptsearch.budget.estimate import Measured
from promptsearch.budget.plan import Plan
from promptsearch.evalset.reading import describe_reading
from promptsearch.run.forecast import affordable, forecast, with_measurements
from promptsearch.run.measured import recall
from promptsearch.run.setup import Setup
from promptsearch.runs.folder import RunFolder
from promptsearch.stats.power import what_it_can_show
from promptsearch.variant import OLD_TASK, TASK, Variant

ASSUMED_SECONDS = 1.0
"""About what a hosted model takes for a short answer."""
FAILURES_SHOWN = 5


def dry_run(setup: Setup, folder: RunFolder) -> None:
    if setup.candidate:
        _of_candidate(setup.plan, setup.candidate)
        return
    measured = recall(setup.plan.target)
    plan = with_measurements(setup.plan, measured)
    target, cap = plan.target, plan.cap * plan.portion
    sizes = ", ".join(f"{size:,} {split}" for split, size in target.evalset.sizes().items())
    caps = ", ".join(f"{name} {limit:,.10g}" for name, limit in plan.budget.stated().items())
    likely = forecast(plan, measured.get("proposer", Measured()))
    rows = {
        "Splits": f"{sizes} cases; repeats: {target.repeats}",
        **{
            role.replace("_", " ").capitalize(): model.name + ("" if model.price else " (price unknown)")
            for role, model in plan.models.items()
        },
        "Caps": caps,
        "Baseline": f"{_amount(plan.shared_cost, plan)}, set aside first",
        "Evidence": _evidence(plan),
        "Each seed": f"{_amount(affordable(plan.share, plan.case_cost.base), plan)} of scoring, its "
        f"winner's included and the proposer not; seeds {', '.join(map(str, plan.all_seeds))}",
        "Least budget": _amount(plan.minimum, plan)
        + ("" if plan.minimum.within(plan.cap) else ". Raise the caps"),
        "Calls": f"about {likely.calls:,.0f} if no seed stops early; {_bound(cap.calls, '{:,.0f}'.format)}",
        "Cost": f"about {terminal.dollars(likely.usd)}; {_bound(cap.usd, terminal.dollars)}"
        if plan.priced
        else "unknown",
        "Reply sizes": _sizes(plan, measured),
        "Time": _time(setup, likely.calls, measured.get(TASK, Measured()).seconds or ASSUMED_SECONDS),
        "Detectable gain" if target.rule.tolerance is None else "Tolerance": _detectable(plan),
    }
    terminal.say(f"Dry run of `{target.name}`. No call was made; tokens are estimated.")
    terminal.say("\n".join(f"  {name:<16} {text}" for name, text in rows.items()))
    for line in describe_reading(target.evalset) if target.settings.unlabelled else ():
        terminal.note(line)
    terminal.say("\n".join(_failures(setup, folder)))
    for role, model in setup.models.items():
        if model.retirement and role != OLD_TASK:
            terminal.note(model.retirement)


def _of_candidate(plan: Plan, candidate: Variant) -> None:
    cost = plan.shared_cost + plan.validation_cost(candidate) + plan.holdout_cost(candidate)
    terminal.say(f"Dry run of `{plan.target.name}`. No call was made; tokens are estimated.")
    terminal.say(f"  Proving the candidate takes about {_amount(cost + plan.timing_cost(candidate), plan)}.")
    terminal.say(f"  {_detectable(plan)}")


def _bound(cap: float, worded: Callable[[float], str]) -> str:
    return f"up to {worded(cap)}, the cap" if math.isfinite(cap) else "there is no cap on this"


def _sizes(plan: Plan, measured: Mapping[str, Measured]) -> str:
    seen = [f"{role} {each.output_tokens:,} tokens" for role, each in measured.items() if role in plan.models]
    if seen:
        return f"{', '.join(seen)}, from `doctor`'s calls"
    return (
        "assumed to be short, with no reasoning. Reasoning can cost ten times as much: "
        "`promptsearch doctor` measures it"
    )


def _evidence(plan: Plan) -> str:
    if plan.mode == "search_only":
        return "not measured"
    amount = _amount(affordable(plan.evidence_cost, plan.case_cost.base), plan)
    return f"{amount}, set aside; spent on the audit, and on changes whose worth can be clear"


def _amount(cost: Cost, plan: Plan) -> str:
    return f"{math.ceil(cost.calls):,} calls" + (f", {terminal.dollars(cost.usd)}" if plan.priced else "")


def _time(setup: Setup, calls: float, seconds: float) -> str:
    plan = setup.plan
    concurrency = plan.target.project.config.search.concurrency
    minutes, why = (
        calls * seconds / concurrency / 60,
        f"if a call takes {seconds:.2g} s, {concurrency} at once",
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
