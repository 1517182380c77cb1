"""Reads ranked pairs of answers, from any kind of file that an evalset can be."""

from dataclasses import dataclass
from pathlib import Path

from promptsearch.config.evals import EvalConfig
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case, short_hash
from promptsearch.evalset.readers import read_rows
from promptsearch.evalset.readers.interface import FileRow
from promptsearch.files import Folder
from promptsearch.prompt.prompt import as_text
from promptsearch.stats.judges import BAND_PAIRS

_OWN_COLUMNS = ("input", "better", "worse", "gap", "expected", "criteria", "trace")


@dataclass(frozen=True)
class Pair:
    case: Case
    better: str
    worse: str
    gap: float
    rubric: EvalConfig


def read_pairs(file: Path, rubric: EvalConfig | None) -> list[Pair]:
    """Without a `rubric`, each row brings its own criteria."""
    pairs = [_pair(row, rubric) for row in read_rows(Folder(Path()), file.as_posix())]
    distinct = list({(p.case.key, p.better, p.worse): p for p in pairs}.values())
    if len(distinct) < BAND_PAIRS:
        raise InputError(
            f"{file}: {len(distinct)} different pairs tell nothing. Give at least {BAND_PAIRS}, "
            "and better 10 for each gap."
        )
    return distinct


def _pair(row: FileRow, rubric: EvalConfig | None) -> Pair:
    cells = {
        name.casefold() if name.casefold() in _OWN_COLUMNS else name: value
        for name, value in row.cells.items()
        if value is not None and as_text(value).strip()
    }
    for name in ("better", "worse", "gap", *(() if rubric else ("criteria",))):
        if name not in cells:
            raise InputError(f"{row.place}: this pair has no `{name}`. Fill in that column.")
    if rubric and rubric.trace and "trace" not in cells:
        raise InputError(
            f"{row.place}: this pair has no `trace`, which the judge reads. Fill in that column."
        )
    better, worse = as_text(cells.pop("better")), as_text(cells.pop("worse"))
    if better == worse:
        raise InputError(f"{row.place}: `better` and `worse` are the same answer. Change one.")
    gap, answers = _gap(cells.pop("gap"), row.place), cells.pop("expected", [])
    expected = tuple(map(as_text, answers if isinstance(answers, list) else [answers]))
    if not cells.keys() - {"criteria"}:
        raise InputError(f"{row.place}: this pair has no `input`. Fill in that column.")
    rubric = rubric or EvalConfig(type="llm-rubric", value=as_text(cells["criteria"]))
    key = short_hash(as_text(cells))
    case = Case(
        key=key,
        hash=key,
        input=as_text(cells.get("input", cells)),
        variables=cells,
        expected=expected,
        row=cells,
        place=row.place,
    )
    return Pair(case, better, worse, gap, rubric)


def _gap(cell: object, place: str) -> float:
    try:
        if 0 < (gap := float(as_text(cell))) <= 1:
            return gap
    except ValueError:
        pass
    raise InputError(f"{place}: `gap` must be above 0 and at most 1, like a score. Write 10 points as 0.1.")
