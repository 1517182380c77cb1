"""A stored run, read whole, and what follows from its records. It may be unfinished."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from promptsearch.digests import digest_text
from promptsearch.errors import InputError
from promptsearch.records.manifest import BlockWorth, Manifest, Spend
from promptsearch.records.record import UNCHANGED, rounded, seed_name
from promptsearch.records.run import Status, TrialRecord
from promptsearch.runs.folder import RunFolder
from promptsearch.stats.intervals import mean
from promptsearch.verdict import chosen_finalist, verdict_name


class TrialGain(NamedTuple):
    """How far a trial is ahead of the baseline, on the cases of one split that both met."""

    trial: TrialRecord
    gain: float
    cases: int
    split: str


@dataclass(frozen=True)
class Seed:
    seed: int
    trials: list[TrialRecord]
    stopped: str | None
    validation: float | None
    holdout: float | None
    tokens: int | None
    """The last three are its winner's."""
    chosen: bool

    @property
    def ran_out_of_budget(self) -> bool:
        # The stored format keeps why a seed stopped only as a sentence.
        return "budget" in (self.stopped or "")


@dataclass(frozen=True)
class StoredRun:
    folder: RunFolder
    status: Status
    manifest: Manifest | None
    trials: list[TrialRecord]

    @classmethod
    def read(cls, folder: RunFolder) -> StoredRun:
        if (status := folder.true_status()) is None:
            raise InputError(f"{folder.path} holds no run. Start one with `promptsearch run`.")
        trials = sorted(folder.trials(), key=lambda each: (each.seed is not None, each.seed, each.trial))
        return cls(folder, status, folder.manifest(), trials)

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def spend(self) -> Spend:
        return (self.manifest or self.status).spend

    @property
    def chosen(self) -> str | None:
        return chosen_finalist(self.manifest) if self.manifest else None

    @property
    def is_unproven(self) -> bool:
        return self.manifest is not None and verdict_name(self.manifest) == "unproven"

    @property
    def is_migration(self) -> bool:
        return self.manifest is not None and UNCHANGED in self.manifest.finalists

    @property
    def baseline(self) -> TrialRecord | None:
        return next((trial for trial in self.trials if trial.fate == "baseline"), None)

    @property
    def variations(self) -> list[TrialRecord]:
        return [trial for trial in self.trials if trial.fate != "baseline"]

    @property
    def rejections(self) -> Counter[str]:
        return Counter(trial.reason for trial in self.trials if trial.fate == "rejected")

    @property
    def block_worth(self) -> tuple[BlockWorth, ...]:
        return (
            tuple(self.manifest.validation.clear_worth) if self.manifest and self.manifest.validation else ()
        )

    @cached_property
    def winner(self) -> TrialRecord | None:
        """The trial that is in `winner.<ext>`, unless that is the baseline."""
        digest = self.manifest.prompt_digest if self.manifest else None
        same = [
            t for t in self.variations if t.fate == "winner" and (t.digest or digest_text(t.prompt)) == digest
        ]
        chosen = [seed.seed for seed in self.seeds if seed.chosen]
        return max(same, key=lambda trial: trial.seed in chosen, default=None)

    @cached_property
    def best_variation(self) -> TrialGain | None:
        """The winner, or else the trial that came nearest, however far below the baseline."""
        trials = [self.winner] if self.winner else self.variations
        return max(
            filter(None, map(self._gain_of, trials)),
            key=lambda each: (each.split == "validation", rounded(each.gain * each.cases), each.cases),
            default=None,
        )

    @cached_property
    def seeds(self) -> list[Seed]:
        search, manifest = self.folder.search(), self.manifest
        stopped = {each.seed: each.stopped for each in (search.outcomes if search else self.status.seeds)}
        finalists, scores = (manifest.finalists, manifest.scores) if manifest else ({}, None)
        seeds = []
        for seed, why in stopped.items():
            name = seed_name(seed)
            finalist = finalists.get(name)
            seeds.append(
                Seed(
                    seed=seed,
                    trials=[trial for trial in self.trials if trial.seed == seed],
                    stopped=why,
                    validation=finalist.score if finalist else None,
                    holdout=scores.winners.get(name) if scores else None,
                    tokens=finalist.tokens if finalist else None,
                    chosen=name == self.chosen,
                )
            )
        return seeds

    def _gain_of(self, trial: TrialRecord) -> TrialGain | None:
        split = "tuning" if trial.validation is None else "validation"
        before = self._baseline_scores
        gains = [r.score - before[r.case] for r in trial.results if r.split == split and r.case in before]
        return TrialGain(trial, rounded(mean(gains)), len(gains), split) if gains else None

    @cached_property
    def _baseline_scores(self) -> dict[str, float]:
        return {result.case: result.score for result in self.baseline.results} if self.baseline else {}


def find_runs(out: Path, wanted: str | None, target: str | None) -> list[RunFolder]:
    """Finds the run with this id or in this folder; by default each target's latest."""
    if wanted and Path(wanted).is_dir():
        out, wanted = Path(wanted), None
    latest: dict[str, RunFolder] = {}
    folders = RunFolder(out).stored()
    known = [(status, each) for each in folders if (status := each.status()) and status.run_id]
    for status, folder in sorted(known, key=lambda pair: (not pair[1].is_archived, pair[0].updated)):
        short_id = status.run_id.removesuffix(f"-{status.target}")
        if wanted in (None, status.run_id, short_id) and target in (None, status.target):
            latest[status.target] = folder
    if not latest:
        ids = sorted({status.run_id for status, _ in known})
        what = "".join([f" `{wanted}`" if wanted else "", f" of `{target}`" if target else ""])
        cure = f"Its latest are {', '.join(ids[-5:])}." if ids else "Name the run's folder, or start a run."
        raise InputError(f"{out} holds no run{what}. {cure}")
    current = [folder for folder in latest.values() if wanted or not folder.is_archived]
    return current or list(latest.values())
