"""One seed's search as an algorithm sees it. Budget, constraints and records are kept here."""

from __future__ import annotations

import random
from collections.abc import Sequence

from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.evidence.constraints import Rejection, check_constraints
from promptsearch.evidence.record import rounded, seed_name
from promptsearch.evidence.run_records import Fate, SeedStatus
from promptsearch.evidence.statistics import mean
from promptsearch.models.cost import Cost, total
from promptsearch.prompt.message import Example
from promptsearch.prompt.prompt import Prompt
from promptsearch.scoring.result import Result
from promptsearch.scoring.scorer import Scorer
from promptsearch.search.allowance import Allowance
from promptsearch.search.observer import Observer
from promptsearch.search.plan import Plan
from promptsearch.search.proposer import Proposer
from promptsearch.search.trial import Trial, case_record

LESSONS_TOLD = 3
BARREN_PROPOSALS = 6
"""After this many unusable proposals in a row, the proposer is given up on."""


class Stop(Exception):
    """Ends a seed. Its text says why."""


class Search:
    """Any method may raise `Stop` or `OutOfBudget`. Let them pass: the leader then becomes the winner."""

    def __init__(self, plan: Plan, scorer: Scorer, observer: Observer, seed: int, baseline: Trial) -> None:
        self.plan, self.seed, self.baseline = plan, seed, baseline
        self.settings = plan.target.settings
        self.options = plan.target.project.config.search
        self.tuning = plan.target.evalset.tuning
        self.validation = plan.target.evalset.validation
        self.rng = random.Random(seed)
        """The only source of chance that an algorithm may use."""
        self.trials = [baseline]
        self.leader = baseline
        self.allowance = Allowance(plan, scorer.gateway.meter, seed_name(seed))
        self.allowance.keep(self._finishing(Trial(0, baseline.prompt)))
        self._scorer, self._observer = scorer, observer
        self._proposer = Proposer(scorer.gateway, self.allowance, seed) if "proposer" in plan.models else None
        self._validation = frozenset(self.validation)
        self._shown: dict[Case, None] = {}
        self._reported: set[Case] = set()
        self._lessons: list[str] = []
        self._barren = 0
        self._gain = 0.0

    @property
    def can_propose(self) -> bool:
        return self._proposer is not None and self._barren < BARREN_PROPOSALS

    def affordable(self, trial: Trial) -> float:
        """How many more cases the budget lets this trial be scored on, and still lead."""
        spare = self.allowance.spare - self._extra_to_lead(trial)
        return self.plan.case_cost.of(trial.prompt).times_in(spare)

    def example(self, case: Case) -> Example:
        self._check_tuning([case])
        return Example(self.baseline.prompt.question(case.variables), case.expected[0])

    async def score(self, trial: Trial, cases: Sequence[Case], repeats: int = 1) -> list[float]:
        """The trial's score on each case. Results that it already has cost nothing."""
        if trial.fate == "rejected":
            raise ValueError("a rejected trial cannot be scored")
        jobs = [
            (case, n)
            for case in dict.fromkeys(cases)
            for n in range(len(trial.results.get(case, ())), repeats)
        ]
        if jobs:
            # The leader's validation is already reserved.
            reserved = sum(case in self._validation for case, _ in jobs) if trial is self.leader else 0
            if reserved < len(jobs):
                self.allowance.require(self.plan.case_cost.of(trial.prompt) * (len(jobs) - reserved))
            if reserved:
                self.allowance.keep(self._finishing(trial, less=reserved))
            results = await self._scorer.score((trial.prompt, case, f"search/{n}") for case, n in jobs)
            for (case, _), result in zip(jobs, results, strict=True):
                trial.results.setdefault(case, []).append(result)
            self.allowance.charge(total(result.cost for result in results))
            self.report()
        return trial.scores(cases)

    async def propose(self, parent: Trial, failures: Sequence[Case]) -> Trial:
        """Shows the proposer the parent's results on these tuning cases. The trial may come back rejected."""
        self._check_tuning(failures)
        if self._proposer is None or not self.can_propose:
            raise Stop(self.why_no_proposals())
        await self.score(parent, failures)
        self._shown.update(dict.fromkeys(failures))
        shown = [(case, self._worst(parent, case)) for case in failures]
        text, rejection = await self._proposer.propose(
            parent.prompt, shown, self.settings, self._lessons[-LESSONS_TOLD:]
        )
        child = self._admit([parent], "proposal", text, None, rejection)
        self._barren = self._barren + 1 if child.fate == "rejected" else 0
        if child.fate == "rejected":
            self.teach(f"A reply was discarded because {child.detail}.")
        return child

    def derive(
        self,
        parents: Sequence[Trial],
        origin: str,
        *,
        instructions: str | None = None,
        examples: Sequence[Example] | None = None,
    ) -> Trial:
        """A trial made without the proposer, from the first parent. It may come back rejected."""
        return self._admit(parents, origin, instructions, examples, None)

    def teach(self, lesson: str) -> None:
        """Tells the proposer, in its next requests, of something that did not work."""
        self._lessons = [*(known for known in self._lessons if known != lesson), lesson]

    def lead(self, trial: Trial, detail: str = "", gain: float = 0.0) -> None:
        """Makes the trial the seed's winner so far. `gain` is its estimated lead over the last one."""
        if trial.fate == "rejected":
            raise ValueError("a rejected trial cannot lead")
        self.allowance.require(self._extra_to_lead(trial))
        self.allowance.keep(self._finishing(trial))
        self.leader, self._gain = trial, self._gain + gain
        self.judge(trial, "accepted", detail)

    def drop(self, trial: Trial, detail: str) -> None:
        self.judge(trial, "dropped", detail)

    def judge(self, trial: Trial, fate: Fate, detail: str) -> None:
        if trial is not self.baseline:
            trial.fate, trial.detail, trial.spent = fate, detail, self.allowance.spent
        self.record(trial)

    def record(self, trial: Trial) -> None:
        new = [case for case in trial.results if case not in self._reported]
        self._reported.update(new)
        cases = [case_record(case, self.baseline.prompt, self._validation) for case in new]
        self._observer.trial(trial.record(self.seed, self._validation), cases)
        self.report()

    def report(self, stopped: str | None = None) -> None:
        spent = self.allowance.spent
        validated = self.validation and self._validation <= self.leader.results.keys()
        known = self.leader if validated else self.baseline
        gain = 0.0 if validated else self._gain
        status = SeedStatus(
            seed=self.seed,
            trials=len(self.trials) - 1,
            best=rounded(min(1.0, mean(known.scores(self.validation)) + gain)) if self.validation else None,
            calls=round(spent.calls),
            usd=rounded(spent.usd),
            used=1.0 if stopped else rounded(self.allowance.used),
            stopped=stopped,
        )
        self._observer.seed(status)

    def why_no_proposals(self) -> str:
        if self._proposer is None:
            return "there is no proposer"
        last = next(trial for trial in reversed(self.trials) if trial.origin == "proposal")
        return f"the proposer's last {self._barren} replies were unusable; the last because {last.detail}"

    def _admit(
        self,
        parents: Sequence[Trial],
        origin: str,
        instructions: str | None,
        examples: Sequence[Example] | None,
        rejection: Rejection | None,
    ) -> Trial:
        trial = Trial(len(self.trials), parents[0].prompt, tuple(parents), origin)
        try:
            trial.prompt = parents[0].prompt.revise(instructions, examples)
        except InputError as error:
            trial.rejected_text = instructions
            rejection = rejection or Rejection("template_tags", f"it is {str(error).partition(': ')[2]}")
        rejection = rejection or self._objection(trial.prompt)
        self.trials.append(trial)
        if rejection:
            trial.reason = rejection.reason
            self.judge(trial, "rejected", rejection.detail)
        return trial

    def _objection(self, prompt: Prompt) -> Rejection | None:
        if twin := self.find(prompt):
            return Rejection("duplicate", f"it repeats trial {twin.number}")
        return check_constraints(prompt, self.baseline.prompt, self.settings, self._shown)

    def find(self, prompt: Prompt) -> Trial | None:
        """The trial that already has this prompt."""
        return next((t for t in self.trials if t.prompt == prompt and t.fate != "rejected"), None)

    def _finishing(self, trial: Trial, less: int = 0) -> Cost:
        repeats = self.plan.target.repeats
        left = sum(max(0, repeats - len(trial.results.get(case, ()))) for case in self.validation)
        return self.allowance.finishing(trial.prompt, left - less)

    def _extra_to_lead(self, trial: Trial) -> Cost:
        extra = self._finishing(trial) - self.allowance.kept
        return Cost(max(0.0, extra.calls), max(0.0, extra.usd))

    def _check_tuning(self, cases: Sequence[Case]) -> None:
        if self._validation.intersection(cases):
            raise ValueError("only tuning cases may be shown to the proposer or used as examples")

    @staticmethod
    def _worst(trial: Trial, case: Case) -> Result:
        return min(trial.results[case], key=lambda result: result.score)
