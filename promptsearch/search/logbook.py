"""Tells the observer what one seed has tried, and how it stands."""

from promptsearch.budget.share import Share
from promptsearch.constraints import Rejection
from promptsearch.evalset.case import Case
from promptsearch.records.record import rounded
from promptsearch.records.run import Fate, SeedStatus
from promptsearch.search.observer import Observer
from promptsearch.search.trial import SeedTrial, case_record
from promptsearch.stats.intervals import mean


class Logbook:
    def __init__(
        self,
        observer: Observer,
        seed: int,
        baseline: SeedTrial,
        validation: frozenset[Case],
        share: Share,
    ) -> None:
        self._observer, self._seed, self._validation, self._share = observer, seed, validation, share
        self._reported: set[Case] = set()
        self.trials = [baseline]
        self.best = mean(baseline.scores(validation))
        """The leader's score: an estimate until it has been validated."""

    def judge(self, trial: SeedTrial, fate: Fate, detail: str) -> None:
        if trial.number:
            trial.fate, trial.detail, trial.spent, trial.best = fate, detail, self._share.spent, self.best
        self.record(trial)

    def reject(self, trial: SeedTrial, rejection: Rejection) -> None:
        trial.reason = rejection.reason
        self.judge(trial, "rejected", rejection.detail)

    def record(self, trial: SeedTrial) -> None:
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
            calls=round(self._share.spent.calls),
            usd=rounded(self._share.spent.usd),
            used=1.0 if stopped else rounded(self._share.used),
            stopped=stopped,
        )
        self._observer.seed(status)
