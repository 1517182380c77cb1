"""`promptsearch calibrate`: has a judge grade pairs of known quality, exactly as it grades in a run."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from promptsearch.budget.meter import budget_needed
from promptsearch.budget.plan import budget_of
from promptsearch.calibrate.pairs import Pair, read_pairs
from promptsearch.concurrency import together
from promptsearch.config.models import ModelConfig
from promptsearch.config.project import Project, open_project
from promptsearch.errors import InputError, suggest
from promptsearch.files import write_text
from promptsearch.models.gateway import Gateway
from promptsearch.models.model import connect
from promptsearch.models.tab import Tab
from promptsearch.records.calibration import (
    Calibration,
    CalibrationFile,
    calibration_path,
    judge_digest,
    read_calibrations,
)
from promptsearch.records.record import now
from promptsearch.runtime import Runtime
from promptsearch.scoring.evals.build import build_eval
from promptsearch.scoring.evals.interface import BuiltIn, Unfit
from promptsearch.scoring.evals.labels import Labels
from promptsearch.stats.judges import (
    BAND_PAIRS,
    Ranking,
    agreement_of,
    bands_of,
    length_preference_of,
    resolution_of,
)
from promptsearch.target import Target, load_target
from promptsearch.terminal import percent

NOTICEABLY_LONGER = 1.1
"""Two answers within a tenth of each other's length say nothing of a preference for length."""


@dataclass(frozen=True)
class Calibrated:
    label: str
    calibration: Calibration
    path: str

    def lines(self) -> list[str]:
        found = self.calibration
        resolution = (
            f"{found.resolution * 100:g} points" if found.resolution else "none: no gap was ranked reliably"
        )
        length = "unknown: give pairs whose better answer is the longer, and others where it is the shorter"
        if found.length_preference is not None:
            length = f"{found.length_preference:+.2f} (-1: the shorter always wins, +1: the longer)"
        return [
            f"Judge `{self.label}`, on {found.pairs} pairs with {found.repeats} repeats:",
            *(
                f"  gap {band.gap:<6g} {percent(band.agreement):>6} ranked right, of {band.pairs} pairs"
                + (" (too few to count)" if band.pairs < BAND_PAIRS else "")
                for band in found.bands
            ),
            f"Resolution: {resolution}",
            f"Agreement with your ranking: {percent(found.agreement)}",
            f"Preference for length: {length}",
            f"Written to {self.path}. Commit it.",
        ]


def calibrate(config: Path, pairs_file: Path, target_name: str | None, label: str | None) -> Calibrated:
    project = open_project(config)
    target, label = _choose_judge(project, target_name, label)
    if (model := target.models.judge) is None:
        raise InputError(f"{project.config_path}: `{label}` needs a judge model. Add `models.judge`.")
    read_calibrations(project)  # a damaged file is refused before anything is paid for
    rubric = target.judges[label]
    digest = judge_digest(project, model, rubric)
    rankings = asyncio.run(_rank(target, model, read_pairs(pairs_file, rubric)))
    bands = bands_of(rankings)
    calibration = Calibration(
        digest=digest,
        judge=model.public(),
        time=now(),
        pairs=len(rankings),
        repeats=target.repeats,
        resolution=resolution_of(bands),
        agreement=agreement_of(rankings),
        length_preference=length_preference_of(rankings),
        bands=bands,
    )
    stored, path = read_calibrations(project).targets, calibration_path(project)
    stored = stored | {target.name: stored.get(target.name, {}) | {label: calibration}}
    write_text(project.on_disk(PurePosixPath(path).name), CalibrationFile(targets=stored).to_json())
    return Calibrated(label, calibration, path)


def _choose_judge(project: Project, target_name: str | None, label: str | None) -> tuple[Target, str]:
    targets = [load_target(project, name) for name in project.target_names(target_name)]
    judges = [(target, each) for target in targets for each in target.judges]
    if not judges:
        raise InputError(f"{project.config_path}: no eval here has a judge. Only `llm-rubric` is calibrated.")
    if not (named := [(target, each) for target, each in judges if label in (None, each)]):
        raise InputError(
            f"No judged eval is called `{label}`. {suggest(label or '', {each for _, each in judges})}"
        )
    if len(named) > 1:
        choices = "; ".join(f"--target {target.name} --eval {each}" for target, each in named)
        raise InputError(f"There are several judges. Choose one: {choices}.")
    return named[0]


async def _rank(target: Target, model: ModelConfig, pairs: Sequence[Pair]) -> list[Ranking]:
    rubrics = [_rubric_for(pair, target) for pair in pairs]
    models = {"judge": connect("judge", model)}
    budget, calls = budget_of(target, models), 2 * len(pairs) * target.repeats
    if budget.calls and calls > budget.calls:
        raise InputError(
            f"These pairs take {calls} calls, and search.budget allows {budget.calls}. Raise it."
        )

    async def rank(pair: Pair, rubric: BuiltIn, gateway: Gateway) -> Ranking:
        leads = []
        for repeat in range(target.repeats):
            tab = Tab(gateway, f"calibrate/{repeat}")
            tab.trace_json = json.dumps(pair.case.row.get("trace", []), default=str)
            better, worse = await together(
                rubric.grade(each, pair.case, tab) for each in (pair.better, pair.worse)
            )
            leads.append(better.score - worse.score)
        ratio = len(pair.better) / len(pair.worse)
        return Ranking(pair.gap, leads, (ratio >= NOTICEABLY_LONGER) - (ratio <= 1 / NOTICEABLY_LONGER))

    async with Runtime(target, models) as runtime:
        with budget_needed("the pairs were being graded"):
            return await together(rank(*each, runtime.gateway) for each in zip(pairs, rubrics, strict=True))


def _rubric_for(pair: Pair, target: Target) -> BuiltIn:
    try:
        rubric = build_eval(pair.rubric, target, Labels(()))
        rubric.check(pair.case)
    except Unfit as unfit:
        raise InputError(f"{pair.case.place}: `llm-rubric` {unfit}") from None
    return rubric
