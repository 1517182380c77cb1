"""What `calibrate` measures about a judge, and the tracked file that keeps it."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Literal

from pydantic import AwareDatetime, Field

from promptsearch.config.evals import CASE_RUBRICS, EvalConfig
from promptsearch.config.models import ModelConfig
from promptsearch.config.project import Project
from promptsearch.digests import digest_data
from promptsearch.files import read_text
from promptsearch.records.entries import ModelSettings
from promptsearch.records.record import Record

JUDGE_REQUEST_VERSION = 1
"""Raise it with any change to what a judge is sent: that outdates every calibration."""
_END = re.compile(r"(?<![\w.,])([01])(?:\.0+)?(?!\w|[.,]\d)")
_YES_OR_NO = re.compile(r"(?is)\byes\b.*\bno\b|\bno\b.*\byes\b|\btrue\b.*\bfalse\b|\?\s*\Z")
Judges = dict[str, EvalConfig | None]
"""Judged evals by label. The cases' own rubrics count as one judge, which has no config."""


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
    # Only these rubrics' requests have the note, so only their calibrations depend on it.
    notes = (
        ["best is 1"] if config and may_be_upside_down(config, "".join(files) or str(config.value)) else []
    )
    return digest_data([JUDGE_REQUEST_VERSION, model.behaviour(), criteria, files, *notes])


def may_be_upside_down(config: EvalConfig, criteria: str) -> bool:
    """Whether the criteria say what 0 and 1 mean or ask for yes or no, so that the judge is told the better end."""
    return config.is_goal and (set(_END.findall(criteria)) == {"0", "1"} or bool(_YES_OR_NO.search(criteria)))


def resolutions_of(project: Project, model: ModelConfig | None, judges: Judges) -> dict[str, float | None]:
    """The resolution of each judge that is calibrated as it now stands, under whatever target or name."""
    if model is None or not judges:
        return {}
    stored = (each for target in read_calibrations(project).targets.values() for each in target.values())
    newest = {each.digest: each.resolution for each in sorted(stored, key=lambda each: each.time)}
    digests = {label: judge_digest(project, model, config) for label, config in judges.items()}
    return {label: newest[digest] for label, digest in digests.items() if digest in newest}
