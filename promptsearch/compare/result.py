"""What a comparison found. These fields are its JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from promptsearch.compare.measure import Bench, SideResults
from promptsearch.evalset.case import Case, Split
from promptsearch.records.record import rounded
from promptsearch.scoring.application.process import without_secrets
from promptsearch.scoring.label_guard import falls_between
from promptsearch.scoring.result import ScoredCase, eval_means
from promptsearch.stats.change import Finding, breaks_guard, detectable_change, judge_change
from promptsearch.stats.intervals import mean, p95_ms


@dataclass(frozen=True)
class Shown:
    """One side's mean score on a case, with a repeat that shows why."""

    score: float
    output: str
    reason: str


@dataclass(frozen=True)
class ComparedCase:
    place: str
    id: str | None
    input: str
    expected: tuple[str, ...]
    before: Shown
    after: Shown
    breaks_guard: bool

    @property
    def kind(self) -> str:
        return "fixed" if self.after.score > self.before.score else "broken"


@dataclass(frozen=True)
class SideDifference:
    """How a side differs from the first."""

    gain: float
    interval: tuple[float, float]
    finding: Finding
    detectable: float
    fixed: int
    broken: int
    cases: tuple[ComparedCase, ...]
    """Broken guards first, then from the largest loss to the largest gain."""
    fallen_labels: tuple[str, ...]
    fallen_traits: tuple[str, ...]
    """What the label guard found, in words."""


@dataclass(frozen=True)
class Row:
    name: str
    model: str
    score: float
    evals: Mapping[str, float]
    repeats: int
    tokens: int
    cost_per_1k_usd: float | None
    p95_ms: float | None
    cut_off: int
    blocked: int
    difference: SideDifference | None = None


@dataclass(frozen=True)
class Comparison:
    target: str
    split: Split
    cases: int
    rows: tuple[Row, ...]
    """The first is the one that the others are held against."""
    tolerance: float
    calls: int
    """Those that were paid for. Kept replies are not among them."""

    @property
    def differences(self) -> list[tuple[Row, SideDifference]]:
        return [(row, row.difference) for row in self.rows if row.difference]


def comparison_of(bench: Bench, measured: Sequence[SideResults]) -> Comparison:
    """Holds each side against the first. The rule is the first's, so that a change cannot loosen it for itself."""
    first, *rivals = measured
    tolerance = first.side.target.rule.tolerance or 0.0
    rows = [_row(first, bench.cases)]
    for rival in rivals:
        rows.append(
            replace(_row(rival, bench.cases), difference=_difference(first, rival, bench.cases, tolerance))
        )
    calls = round(bench.meter.spent.calls)
    return Comparison(bench.today.name, bench.split, len(bench.cases), tuple(rows), tolerance, calls)


def _row(measured: SideResults, cases: Sequence[Case]) -> Row:
    results, model = measured.on(cases), measured.model
    usd = mean(result.task_usd for result in results)
    is_priced = model.price is not None or usd > 0
    return Row(
        name=measured.side.name,
        model=model.name,
        score=rounded(mean(result.score for result in results)),
        evals={label: rounded(score) for label, score in eval_means(results).items()},
        repeats=len(results) // len(cases),
        tokens=measured.side.variant.tokens,
        cost_per_1k_usd=rounded(1000 * usd) if is_priced else None,
        p95_ms=round(p95_ms([result.seconds for result in results]), 1) if model.is_timed else None,
        cut_off=sum(result.output.finish == "length" for result in results),
        blocked=sum(result.output.is_blocked for result in results),
    )


def _difference(
    first: SideResults, rival: SideResults, cases: Sequence[Case], tolerance: float
) -> SideDifference:
    """Guarded cases of the other split are listed when they break, and stay out of the figures."""
    gain_on = {case: rounded(rival.score(case) - first.score(case)) for case in first.results}
    gains, clusters = [gain_on[case] for case in cases], [case.cluster for case in cases]
    counted, changed = set(cases), []
    for case in sorted(filter(gain_on.get, gain_on), key=gain_on.__getitem__):
        each = _changed(case, first.results[case], rival.results[case], is_gain=gain_on[case] > 0)
        if case in counted or each.breaks_guard:
            changed.append(each)
    change = judge_change(gains, clusters, tolerance)
    falls = falls_between(first.results, rival.results, cases, first.side.target)
    return SideDifference(
        gain=change.gain,
        interval=(change.interval.low, change.interval.high),
        finding=change.finding,
        detectable=detectable_change(gains, clusters),
        fixed=sum(gain > 0 for gain in gains),
        broken=sum(gain < 0 for gain in gains),
        cases=tuple(sorted(changed, key=lambda each: not each.breaks_guard)),
        fallen_labels=falls.labels,
        fallen_traits=falls.traits,
    )


def _changed(
    case: Case, before: Sequence[ScoredCase], after: Sequence[ScoredCase], *, is_gain: bool
) -> ComparedCase:
    old, new = ([result.score for result in side] for side in (before, after))
    return ComparedCase(
        place=case.place,
        id=case.id,
        input=case.input,
        expected=case.expected,
        before=_shown(before, best=not is_gain),
        after=_shown(after, best=is_gain),
        breaks_guard=case.must_not_regress and breaks_guard(old, new),
    )


def _shown(repeats: Sequence[ScoredCase], *, best: bool) -> Shown:
    """A runner masks keys in its log, but not in a comment."""
    one = (max if best else min)(repeats, key=lambda result: result.score)
    score = rounded(mean(result.score for result in repeats))
    return Shown(score, without_secrets(one.output.text), without_secrets(one.reason))
