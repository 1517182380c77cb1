"""`promptsearch history`: each target's runs and totals, laid out for a terminal."""

from collections.abc import Mapping, Sequence

from promptsearch.report.status import unchecked_lines
from promptsearch.runs.history import History, PastRun, TargetHistory, Totals
from promptsearch.terminal import aligned, dollars, interval, points
from promptsearch.verdict.phrases import count, duration

HEADER = ("date", "run", "verdict", "gain (95% interval)", "spend", "outcome")


def as_lines(history: History) -> list[str]:
    lines = [line for each in history.targets for line in ("", each.target, *_target(each))]
    return lines[1:] + unchecked_lines(history.unchecked)


def _target(history: TargetHistory) -> list[str]:
    facts = _totals(history.totals) if history.runs else [("runs", "none on record")]
    if history.holdout:
        facts.append(("holdout", str(history.holdout)))
    for each in history.rollbacks:
        step = f"{each.left} to {each.restored}"
        facts.append(("rollback", f"{each.time:%Y-%m-%d}, {step} ({each.commit[:8]})"))
        facts += [("", f"  {line}") for line in each.note.splitlines() if line.strip()]
    runs = [*_columns([HEADER, *map(_run, history.runs)]), ""] if history.runs else []
    return runs + _columns(facts)


def _run(run: PastRun) -> tuple[str, ...]:
    gain = f"{points(run.gain)} ({interval(run.interval)})" if run.gain is not None and run.interval else ""
    outcome = " ".join(filter(None, [f"#{run.pull_request}" if run.pull_request else "", run.fate]))
    return (
        f"{run.time:%Y-%m-%d}",
        run.run_id,
        run.verdict,
        f"{gain}, {run.aim}" if run.aim else gain,
        dollars(run.spend.usd if run.spend else None),
        outcome,
    )


def _totals(totals: Totals) -> list[tuple[str, str]]:
    facts = [("runs", _tally(totals.verdicts))]
    if totals.fates:
        facts.append(("candidates", _tally(totals.fates)))
    if (hours := totals.median_hours_to_first_review) is not None:
        facts.append(("first review", f"after {duration(hours * 60)} (median)"))
    unknown = totals.runs_of_unknown_cost
    spend = f"{dollars(totals.usd)} and {count(totals.calls, 'call')}"
    if unknown:
        spend = f"at least {spend}; the cost of {count(unknown, 'run')} is unknown"
    elif totals.live_gain > 0:
        spend += f"; {dollars(totals.usd / totals.live_gain / 100)} per live point"
    facts += [
        ("holdout gain", f"{points(totals.merged_gain)} points merged, {points(totals.live_gain)} live"),
        ("spend", spend),
    ]
    if added := totals.live_added_cost_per_1k_usd:
        direction = "more" if added > 0 else "less"
        facts.append(("serving cost", f"{dollars(abs(added))} {direction} per 1,000 calls"))
    return facts


def _tally(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{number} {name}" for name, number in counts.items())


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    return [f"  {line}" for line in aligned(rows)]
