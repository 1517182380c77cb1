"""Tells the observer what one seed has tried, and how it stands."""

from __future__ import annotations

from promptsearch.evalset.case import Case
from promptsearch.records.record import rounded
from promptsearch.records.run import Fate, SeedStatus
from promptsearch.search.allowance import Allowance
from promptsearch.search.observer import Observer
from promptsearch.search.trial import Trial, case_record
from promptsearch.stats.intervals import mean


class Logbook:
    def __init__(
        self,
        observer: Observer,
        seed: int,
        baseline: Trial,
        validation: frozenset[Case],
        allowance: Allowance,
    ) -> None:
        self._observer, self._seed, self._validation, self._allowance = observer, seed, validation, allowance
        self._reported: set[Case] = set()
        self.trials = [baseline]
        self.best = mean(baseline.scores(validation))
        """The leader's score: an estimate until it has been validated."""

    def judge(self, trial: Trial, fate: Fate, detail: str) -> None:
        if trial.number:
            trial.fate, trial.detail, trial.spent, trial.best = fate, detail, self._allowance.spent, self.best
        self.record(trial)

    def record(self, trial: Trial) -> None:
        new = [case for case in trial.results if case not in self._reported]
        self._reported.update(new)
        cases = [case_record(case, self.trials[0].prompt, self._validation) for case in new]
        self._observer.trial(trial.record(self._seed, self._validation), cases)
        self.report()

    def report(self, stopped: str | None = None) -> None:
        status = SeedStatus(
            seed=self._seed,
            trials=len(self.trials) - 1,
            best=rounded(self.best),
            calls=round(self._allowance.spent.calls),
            usd=rounded(self._allowance.spent.usd),
            used=1.0 if stopped else rounded(self._allowance.used),
            stopped=stopped,
        )
        self._observer.seed(status)
