"""Scores the sides of a comparison on the same cases, with the same evals and within one budget."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from promptsearch import terminal
from promptsearch.budget.cost import Cost
from promptsearch.budget.estimate import estimate_case_cost
from promptsearch.budget.meter import Meter, budget_needed
from promptsearch.budget.plan import meter_of
from promptsearch.compare.base import own_modules
from promptsearch.compare.replies import KeptReplies
from promptsearch.compare.sides import Side
from promptsearch.errors import Defunct, InputError, ServiceError
from promptsearch.evalset.case import Case, Split
from promptsearch.evalset.loading import load_evalset
from promptsearch.ledger.sightings import Sightings
from promptsearch.models.model import Model
from promptsearch.runtime import Runtime, scoring_models
from promptsearch.scoring.baseline_checks.graded_prompt import check_prompt_is_not_graded
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.sampling import as_sent
from promptsearch.stats.intervals import mean
from promptsearch.target import Target
from promptsearch.target_checks import check_sizes, check_target


class NeverAnswered(ServiceError):
    """A side's model or application failed on its very first case, in a way that no wait, key or credit cures."""


@dataclass(frozen=True)
class SideResults:
    """One side's results."""

    side: Side
    model: Model
    results: Mapping[Case, Sequence[ScoredCase]]
    """Each case's repeats."""

    def score(self, case: Case) -> float:
        return mean(result.score for result in self.results[case])

    def on(self, cases: Sequence[Case]) -> list[ScoredCase]:
        return [result for case in cases for result in self.results[case]]


class Bench:
    """Where sides are scored: on `today`'s cases, by its evals, within its budget."""

    def __init__(
        self, today: Target, split: Split, replies: Path | None = None, *, guards: bool = False
    ) -> None:
        """`replies` is the folder of kept replies. `guards` adds the guarded cases of the other seen split."""
        check_sizes(today, {split: getattr(today.settings.min_cases, split)})
        Grader(today)
        self.today, self.split, self._replies = today, split, replies
        self.cases: Sequence[Case] = () if split == "holdout" else getattr(today.evalset, split)
        guarded = (case for case in today.evalset.seen if guards and case.must_not_regress)
        self._scored = list(dict.fromkeys([*self.cases, *guarded]))
        self._models: dict[str, Model] = {}
        self._variables: dict[int, Mapping[Case, Case]] = {}
        self._needed = Cost()
        self._meter: Meter | None = None
        self._kept: list[KeptReplies] = []
        self._is_noted = False

    @property
    def meter(self) -> Meter:
        """It starts with the first call, when every side has been admitted."""
        self._meter = self._meter or meter_of(self.today, self._models)
        return self._meter

    def admit(self, side: Side) -> None:
        """Refuses a side that cannot be run on these cases. It needs no key, so a fork's pull request gets it too."""
        target = side.target
        cases = self._variables[id(side)] = _cases_for(target, self.today)
        if not target.settings.application:
            _check_columns(target, list(cases.values()))
        models = scoring_models(target)
        each = estimate_case_cost(target, models).base if cases else Cost(1)
        count = len(self._scored) or self.today.evalset.sizes()[self.split]
        self._needed += each * (count * target.repeats)
        self._models |= {
            role if role not in self._models else f"{side.name} {role}": models[role] for role in models
        }

    def admit_all(self, sides: Sequence[Side]) -> None:
        """Admits sides that are made of today's files, and so are held to today's config."""
        for side in sides:
            check_target(side.target)
            self.admit(side)

    def check_budget(self) -> None:
        if not self._needed.within(meter_of(self.today, self._models).cap):
            raise InputError(
                f"{self.today.project.config_path}: search.budget is too small to score `{self.today.name}` on "
                f"{self.split}. That takes about {math.ceil(self._needed.calls)} calls and "
                f"{terminal.dollars(self._needed.usd)}. Raise it."
            )

    async def measure(self, side: Side) -> SideResults:
        terminal.note(f"Scoring {side.name} on the {self.split} cases of `{self.today.name}`.")
        if not self._is_noted:  # Every side is shown the same cases.
            Sightings(self.today).note("comparison", self._scored)
            self._is_noted = True
        target, variant, models = side.target, side.variant, scoring_models(side.target)
        cases = [self._variables[id(side)][case] for case in self._scored]
        async with Runtime(target, models, self.meter, Grader(self.today)) as runtime:
            self._keep_replies(runtime)
            scorer = runtime.scorer
            with own_modules(target, self.today), budget_needed(f"{side.name} was being scored"):
                with _first_call():
                    await scorer.rehearse(variant, cases[0], "eval/0")
                repeats = (
                    await as_sent(target, scorer, ((variant, case, "eval/0") for case in cases))
                ).repeats
                results = await scorer.score(
                    (variant, case, f"eval/{n}") for case in cases for n in range(repeats)
                )
        by_case = {case: results[i * repeats : (i + 1) * repeats] for i, case in enumerate(self._scored)}
        if target is self.today:  # A base may have the fault that today's files cure.
            check_prompt_is_not_graded(by_case, target)
        return SideResults(side, models["task"], by_case)

    async def on_one_version(self, measured: Sequence[SideResults]) -> Sequence[SideResults]:
        """Scores the sides again if kept replies turned out to be an earlier model's. Fresh ones are not paid twice."""
        if not any(kept.were_outdated for kept in self._kept):
            return measured
        terminal.note("Another version of a model answers now, so its kept replies are asked for again.")
        return [await self.measure(each.side) for each in measured]

    def _keep_replies(self, runtime: Runtime) -> None:
        if self._replies is None:
            return
        configs = {role: getattr(runtime.target.models, role) for role in runtime.gateway.models}
        if runtime.target.settings.application:  # Nothing tells whether it would answer the same again.
            del configs["task"]
        self._kept.append(kept := KeptReplies(self._replies, configs))
        runtime.gateway.keep_replies_in(kept)


@contextlib.contextmanager
def _first_call() -> Iterator[None]:
    try:
        yield
    except (InputError, Defunct) as error:
        failure = NeverAnswered(str(error))
        failure.exit_code = error.exit_code
        raise failure from None


def _cases_for(side: Target, today: Target) -> dict[Case, Case]:
    """Today's seen cases, each as the side reads it: a prompt's variables decide which column plays the input."""
    seen = today.evalset.seen
    if side.live.variables != today.live.variables:
        with contextlib.suppress(InputError, KeyError):
            own = load_evalset(today.project, today.settings, dict(side.live.texts).values()).seen
            if len(by_place := {case.place: case for case in own}) == len(own):
                return {case: _as_read(case, by_place[case.place]) for case in seen}
    return {case: case for case in seen}


def _as_read(case: Case, own: Case) -> Case:
    """Today's case, which grades the reply, with what is sent taken from the side's own reading."""
    return replace(case, variables=own.variables, images=own.images, unmarked=own.unmarked)


def _check_columns(target: Target, cases: Sequence[Case]) -> None:
    """Refuses a prompt that needs a column which the cases lack. Loading checked only the live prompt."""
    for case in cases:
        if missing := (target.prompt.variables or {"input"}) - case.variables.keys():
            raise InputError(
                f"{target.prompt.path} needs `{min(missing)}`, which the case at {case.place} does not give it. "
                "Add the column, or change the prompt. A prompt never sees the expected answer."
            )
