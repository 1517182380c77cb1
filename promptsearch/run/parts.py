"""`run --from`: puts together a search whose seeds ran on several machines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from promptsearch.budget.cost import Cost
from promptsearch.budget.meter import Meter
from promptsearch.errors import InputError
from promptsearch.records.manifest import Spend
from promptsearch.records.run import CaseRecord, SearchRecord, TrialRecord
from promptsearch.run.recorder import Recorder
from promptsearch.runs.folder import RunFolder


@dataclass(frozen=True)
class Parts:
    record: SearchRecord
    trials: Sequence[TrialRecord]
    cases: Sequence[CaseRecord]

    def adopt(self, recorder: Recorder, meter: Meter) -> None:
        spend = self.record.spend
        meter.carry_over(Cost(spend.calls, spend.usd or 0.0), spend.minutes)
        recorder.restart_trials(self.trials, self.cases)
        recorder.searched(self.record)


def gather_parts(
    paths: Sequence[Path], target: str, setup: str, seeds: Sequence[int] | None, run_id: str | None
) -> Parts:
    folders = [each for path in paths for each in RunFolder(path).stored() if not each.is_archived]
    found = {each: record for each in folders if (record := each.search()) and record.target == target}
    if not found:
        raise InputError(
            f"No finished search of `{target}` is in {', '.join(map(str, paths))}. "
            "Name the --out folders of `run --search-only --run-id ID`."
        )
    first = next(iter(found.values()))
    for folder, record in found.items():
        if record.run_id != (run_id or first.run_id):
            raise InputError(
                f"{folder.path} is from run {record.run_id}, not {run_id or first.run_id}. Leave it out."
            )
        if (record.setup, record.budget, record.all_seeds) != (setup, first.budget, first.all_seeds):
            raise InputError(
                f"{folder.path} was searched with a different setup: another prompt, evalset, model or setting. "
                "Run all parts, and this command, from the same commit."
            )
    outcomes = sorted(
        (each for record in found.values() for each in record.outcomes), key=lambda each: each.seed
    )
    present = [each.seed for each in outcomes]
    if twice := [seed for seed in present if present.count(seed) > 1]:
        raise InputError(f"Seed {twice[0]} is in two of the folders. Leave one out.")
    wanted = {*(seeds or ()), *(seed for record in found.values() for seed in record.all_seeds)}
    if missing := sorted(wanted - set(present)):
        raise InputError(
            f"Run {first.run_id} is missing seed {', '.join(map(str, missing))}. "
            f"Search it with `run --search-only --run-id {first.run_id} --seeds {missing[0]}`, and add its folder."
        )
    spends = [record.spend for record in found.values()]
    spend = Spend(
        calls=sum(each.calls for each in spends),
        usd=None if first.spend.usd is None else math.fsum(each.usd or 0.0 for each in spends),
        minutes=max(each.minutes for each in spends),
    )
    return Parts(
        first.model_copy(update={"outcomes": tuple(outcomes), "all_seeds": tuple(present), "spend": spend}),
        [trial for folder in found for trial in folder.trials()],
        [case for folder in found for case in folder.cases()],
    )
