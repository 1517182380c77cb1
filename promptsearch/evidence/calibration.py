"""What `calibrate` measures about a judge, and the tracked file that keeps it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, Field

from promptsearch.config.evals import CASE_RUBRICS, EvalConfig
from promptsearch.config.models import ModelConfig
from promptsearch.config.project import Project
from promptsearch.digests import digest_data
from promptsearch.evidence.entries import ModelSettings
from promptsearch.evidence.record import Record, rounded
from promptsearch.evidence.statistics import mean
from promptsearch.files import read_text

JUDGE_REQUEST_VERSION = 1
"""Raise it with any change to what a judge is sent: that outdates every calibration."""
RELIABLE = 0.9
BAND_PAIRS = 5
"""The fewest pairs from which anything is concluded about a gap."""

Judges = dict[str, EvalConfig | None]
"""Judged evals by label. The cases' own rubrics count as one judge, which has no config."""


class Ranking(NamedTuple):
    """How the judge scored one pair."""

    gap: float
    leads: Sequence[float]
    """The better answer's score less the worse one's, on each repeat."""
    longer: int
    """1 when the better answer is the longer, -1 when the worse one is, else 0."""


class Band(Record):
    gap: float
    """The largest gap among its pairs."""
    pairs: int
    agreement: float


class Calibration(Record):
    digest: str
    """Of the judge's settings and criteria. The calibration holds only while it matches."""
    judge: ModelSettings
    time: AwareDatetime
    pairs: int
    repeats: int
    resolution: float | None = Field(gt=0, le=1)
    """The smallest gap that it ranks reliably; None when there is none."""
    agreement: float
    """The share of gradings in which the better answer scored higher."""
    length_preference: float | None
    """From -1 (the shorter answer always wins) to 1 (the longer does); None when the pairs cannot tell."""
    bands: tuple[Band, ...]


class CalibrationFile(Record):
    schema_version: Literal[1] = 1
    targets: dict[str, dict[str, Calibration]] = {}
    """By target and eval."""


def calibration_path(project: Project) -> str:
    """`search.calibration.json`, beside `search.yaml`."""
    return str(PurePosixPath(project.config_path).with_suffix(".calibration.json"))


def read_calibrations(project: Project) -> CalibrationFile:
    path = calibration_path(project)
    if project.tree.size(path) is None:
        return CalibrationFile()
    return CalibrationFile.parse(read_text(project.tree, path), path)


def judges_of(evals: Iterable[EvalConfig], checks: Iterable[EvalConfig]) -> Judges:
    judges: Judges = {each.label: each for each in evals if each.judged}
    return judges | {CASE_RUBRICS: None} if any(check.judged for check in checks) else judges


def judge_digest(project: Project, model: ModelConfig, config: EvalConfig | None) -> str:
    criteria = config.stated(without={"name", "weight", "floor"}) if config else None
    files = [read_text(project.tree, project.path(file)) for file in config.files] if config else []
    return digest_data([JUDGE_REQUEST_VERSION, model.behaviour(), criteria, files])


def resolutions_of(project: Project, model: ModelConfig | None, judges: Judges) -> dict[str, float | None]:
    """The resolution of each judge that is calibrated as it now stands, under whatever target or name."""
    if model is None or not judges:
        return {}
    stored = (each for target in read_calibrations(project).targets.values() for each in target.values())
    newest = {each.digest: each.resolution for each in sorted(stored, key=lambda each: each.time)}
    digests = {label: judge_digest(project, model, config) for label, config in judges.items()}
    return {label: newest[digest] for label, digest in digests.items() if digest in newest}


def agreement_of(rankings: Iterable[Ranking]) -> float:
    """A tie is a miss: the judge did not see the gap."""
    return rounded(mean(lead > 0 for ranking in rankings for lead in ranking.leads))


def bands_of(rankings: Iterable[Ranking]) -> tuple[Band, ...]:
    """From the largest gap down. A gap with too few pairs is pooled with the next smaller."""
    return tuple(
        Band(gap=pool[0].gap, pairs=len(pool), agreement=agreement_of(pool)) for pool in _pools(rankings)
    )


def resolution_of(bands: Iterable[Band]) -> float | None:
    """A small gap counts only if every larger one is ranked reliably too."""
    reliable = itertools.takewhile(
        lambda band: band.pairs >= BAND_PAIRS and band.agreement >= RELIABLE, bands
    )
    return min((band.gap for band in reliable), default=None)


def length_preference_of(rankings: Sequence[Ranking]) -> float | None:
    """Compares pairs whose better answer is the longer with the others, so that quality cancels out."""
    wins = {
        side: [(lead > 0) - (lead < 0) for each in rankings if each.longer == side for lead in each.leads]
        for side in (1, -1)
    }
    return rounded((mean(wins[1]) - mean(wins[-1])) / 2) if all(wins.values()) else None


def _pools(rankings: Iterable[Ranking]) -> Iterator[list[Ranking]]:
    pool: list[Ranking] = []
    for _, same_gap in itertools.groupby(sorted(rankings, reverse=True), key=lambda each: each.gap):
        pool.extend(same_gap)
        if len(pool) >= BAND_PAIRS:
            yield pool
            pool = []
    if pool:
        yield pool
