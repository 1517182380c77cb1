"""The data behind the page's case browser. Each trial is a JSON block that is parsed only when it is shown."""

import json
from dataclasses import dataclass

from promptsearch.records.run import TrialRecord
from promptsearch.review.markdown import visible
from promptsearch.runs.stored import StoredRun

MOST_CHARACTERS = 30_000_000
"""Past this the page would open slowly, so the trials of least interest lose their results."""
INTEREST = ("baseline", "winner", "accepted", "open", "dropped", "rejected")


@dataclass(frozen=True)
class CaseData:
    cases: str
    trials: list[tuple[TrialRecord, str]]


def case_data(run: StoredRun) -> CaseData:
    cases = run.folder.cases()
    position = {case.case: index for index, case in enumerate(cases)}
    shown = run.best_variation.trial if run.best_variation else None
    room, blocks = MOST_CHARACTERS, {}
    for trial in sorted(run.trials, key=lambda each: 0 if each is shown else INTEREST.index(each.fate)):
        about = {"prompt": visible(trial.shown), "detail": visible(trial.detail)}
        results = [
            (position[each.case], each.score, each.output, each.evals, each.note)
            for each in trial.results
            if each.case in position
        ]
        block = _json(about | {"results": results})
        if len(block) > room and trial not in (shown, run.baseline):
            block = _json(about | {"results": None})
        room -= len(block)
        blocks[trial.seed, trial.trial] = block
    return CaseData(
        _json([(case.id or case.case, case.split, case.input, case.expected) for case in cases]),
        [(trial, blocks[trial.seed, trial.trial]) for trial in run.trials],
    )


def _json(data: object) -> str:
    """Without a `<`, nothing in it can end its script element."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
