"""Lays out the charts. Positions are percentages, so that a chart fits any width and its text keeps its size."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from promptsearch.records.run import TrialRecord
from promptsearch.runs.stored import Seed, StoredRun

Point = tuple[float, float]

TICKS = 5
"""About this many labels fit an axis on a phone."""


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float
    label: Callable[[float], str]
    upward: bool = False

    @classmethod
    def around(cls, values: Iterable[float], label: Callable[[float], str], least_step: float) -> Axis:
        """Makes an axis from one round number to another, with every value between them."""
        listed = list(values)
        rough = max((max(listed) - min(listed)) / TICKS, least_step)
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough * 0.999)
        first, last = math.floor(round(min(listed) / step, 6)), math.ceil(round(max(listed) / step, 6))
        if first == last:
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls(first * step, last * step, step, label)

    def at(self, value: float) -> float:
        part = (value - self.low) / (self.high - self.low)
        return 100 * (1 - part if self.upward else part)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        first, last = (round(end / self.step, 6) for end in (self.low, self.high))
        steps = range(math.ceil(first), math.floor(last) + 1)
        return [(self.at(n * self.step), self.label(n * self.step)) for n in steps]


@dataclass(frozen=True)
class SeedCurve:
    seed: Seed
    corners: list[Point]
    """A staircase of the seed's estimates."""


@dataclass(frozen=True)
class SpendChart:
    x: Axis
    y: Axis
    unit: str
    baseline: float
    curves: list[SeedCurve]


@dataclass(frozen=True)
class LengthChart:
    x: Axis
    y: Axis
    trials: list[TrialRecord]


def verdict(run: StoredRun) -> Axis | None:
    if run.manifest is None or (scores := run.manifest.scores) is None:
        return None
    rule = run.manifest.rule
    marks = [0, rule.bar, 0 if rule.bar else rule.margin, scores.gain, *scores.paired_ci_vs_baseline]
    room = (max(marks) - min(marks)) / 10
    return replace(_gain_axis(marks), low=min(marks) - room, high=max(marks) + room)


def score_by_spend(run: StoredRun) -> SpendChart | None:
    """Plots each seed's running estimate. Trials are left out: they meet different cases, so do not compare."""
    if run.baseline is None or (baseline := run.baseline.validation) is None or not run.variations:
        return None
    in_dollars = bool(run.spend.usd) and any(trial.usd for trial in run.trials)
    ends = {each.seed: each.usd if in_dollars else each.calls for each in run.status.seeds}
    curves = []
    for seed in run.seeds:
        judged = [(trial.usd if in_dollars else trial.calls, trial.best) for trial in seed.trials]
        corners: list[Point] = [(0, baseline)]
        for spend, best in sorted(judged, key=lambda pair: pair[0]):
            if best is not None and best != corners[-1][1]:
                corners += [(spend, corners[-1][1]), (spend, best)]
        end = max([ends.get(seed.seed, 0), *(spend for spend, _ in judged)])
        curves.append(SeedCurve(seed, [*corners, (end, corners[-1][1])]))
    spends = [0, *(curve.corners[-1][0] for curve in curves)]
    scores = [score for curve in curves for _, score in curve.corners]
    x = Axis.around(spends, _dollar_label, 0.0001) if in_dollars else _count_axis(spends)
    return SpendChart(
        x=replace(x, high=min(x.high, max(spends) * 1.03) or x.high),
        y=_score_axis([baseline, *scores, *(s.validation for s in run.seeds if s.validation is not None)]),
        unit="spend" if in_dollars else "calls",
        baseline=baseline,
        curves=curves,
    )


def score_by_length(run: StoredRun) -> LengthChart | None:
    """Plots the trials that met all of validation, with the winner last so that it is drawn on top."""
    trials = sorted((t for t in run.trials if t.validation is not None), key=lambda t: t is run.winner)
    if len(trials) < 2:
        return None
    lengths = [trial.tokens for trial in trials]
    return LengthChart(_count_axis(lengths), _score_axis(t.validation or 0 for t in trials), trials)


def block_worth(run: StoredRun) -> Axis:
    return _gain_axis([0, *(value for block in run.block_worth for value in (block.worth, *block.interval))])


def _gain_axis(gains: Iterable[float]) -> Axis:
    return Axis.around(gains, lambda gain: f"{gain * 100:+.0f}" if gain else "0", 0.01)


def _score_axis(scores: Iterable[float]) -> Axis:
    """Makes an axis at least ten points high, so that noise does not look like a leap."""
    listed = list(scores)
    middle = (min(listed) + max(listed)) / 2
    span = [max(0.0, middle - 0.05), min(1.0, middle + 0.05)]
    return replace(Axis.around([*listed, *span], "{:.0%}".format, 0.01), upward=True)


def _dollar_label(usd: float) -> str:
    return f"${usd:,.2f}" if usd % 1 and round(usd, 2) == round(usd, 6) else f"${usd:,g}"


def _count_axis(counts: Iterable[float]) -> Axis:
    return Axis.around(counts, "{:,.0f}".format, 1)
