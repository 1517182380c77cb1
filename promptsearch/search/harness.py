"""One seed's search as an algorithm sees it. Budget, constraints and records are kept behind it."""

import contextlib
import math
import random
from collections.abc import Sequence

from promptsearch.budget.meter import Reserve
from promptsearch.budget.plan import Plan
from promptsearch.budget.share import Share
from promptsearch.constraints import Rejection
from promptsearch.errors import InputError
from promptsearch.evalset.case import Case
from promptsearch.prompt.message import Example, Message
from promptsearch.prompt.prompt import Prompt
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.timing import objection_to_latency
from promptsearch.search.admission import Admission
from promptsearch.search.logbook import Logbook
from promptsearch.search.objections import objection_to_results
from promptsearch.search.observer import Observer
from promptsearch.search.proposal_reply import Draft
from promptsearch.search.proposal_request import Ask
from promptsearch.search.proposer import Proposer, Stop
from promptsearch.search.seed_scorer import SeedScorer, Work
from promptsearch.search.trial import PROBE, SeedTrial
from promptsearch.target import Target
from promptsearch.variant import Variant

RESTORED = "restored"
"""The origin of a trial that only puts a text back. It adds nothing new, so `search.trials` does not count it."""


class Search:
    """Any method may raise `Stop` or `OutOfBudget`. Let them pass: the leader then becomes the winner."""

    def __init__(
        self, plan: Plan, scorer: Scorer, observer: Observer, seed: int, baseline: SeedTrial, reserve: Reserve
    ) -> None:
        self.target, self.seed, self.baseline = plan.target, seed, baseline
        self.position = plan.all_seeds.index(seed)
        """This seed's place among the run's seeds, from 0."""
        self.options = self.target.project.config.search
        self.rng = random.Random(seed)
        """The only source of chance that an algorithm may use."""
        self.common_order = _in_common_order(self.target)
        """The tuning cases in an order that all seeds share."""
        self.tuning = tuple(self.rng.sample(self.common_order, len(self.common_order)))
        self.validation = self.target.evalset.validation
        self.share = Share(plan.share, scorer.gateway.meter, reserve)
        self.proposer = Proposer(scorer.gateway, self.share, self.target, seed, self.tuning)
        self.scorer = SeedScorer(plan, scorer, self.share, baseline)
        self.log = Logbook(observer, seed, baseline, frozenset(self.validation), self.share)
        self.deployed = SeedTrial(PROBE, self.target.baseline) if self.target.migrate_to else baseline
        """What the audit holds a winner against. In a migration `baseline` is on the new model, and this on the old."""
        self.last_winner: Variant | None = None
        """An earlier search's winner that was never merged. It is worth a trial."""
        self._is_timed = plan.timed_pairs > 0
        self._tuning = frozenset(self.tuning)
        self._admission = Admission(self.target, self.log, self.proposer)

    @property
    def leader(self) -> SeedTrial:
        return self.scorer.leader

    @property
    def trials(self) -> Sequence[SeedTrial]:
        return self.log.trials

    @property
    def trials_left(self) -> float:
        made = sum(trial.origin != RESTORED for trial in self.trials[1:])
        return (self.options.trials or math.inf) - made

    def affordable(self, trial: SeedTrial) -> float:
        """How many more cases the budget lets this trial be scored on, and still lead."""
        return self.scorer.affordable(trial)

    # Making trials. Each may come back with the fate "rejected", and then cannot be scored.

    async def propose(self, parent: SeedTrial, failures: Sequence[Case]) -> SeedTrial:
        """Asks for better instructions, showing the parent's results on these tuning cases."""
        return (await self.propose_all(parent, [Ask("refine", failures)]))[0]

    async def propose_all(self, parent: SeedTrial, asks: Sequence[Ask]) -> list[SeedTrial]:
        """Asks for several proposals at once."""
        shown = [case for ask in asks for case in ask.cases]
        self._check_tuning([*shown, *(case for ask in asks for case in ask.solved)])
        self._check_room(len(asks))
        await self.score(parent, shown)
        return await self._proposals(parent, [(ask, self.proposer.request(parent, ask)) for ask in asks])

    async def propose_with(self, parent: SeedTrial, request: Sequence[Message]) -> SeedTrial:
        """Sends a request that the algorithm worded itself. It must quote tuning cases only."""
        self._check_room(1)
        return (await self._proposals(parent, [(Ask("refine"), request)]))[0]

    def derive(
        self,
        parents: Sequence[SeedTrial],
        origin: str,
        *,
        instructions: str | None = None,
        examples: Sequence[Example] | None = None,
        text: str | None = None,
    ) -> SeedTrial:
        """Makes the first parent with other instructions or examples, or finds the trial that is that already.

        `text` names the one to change, where a target has several.
        """
        with contextlib.suppress(InputError):
            if known := self._admission.known(_revised(parents[0], text, instructions, examples)):
                return known
        self._check_room(1)
        kept = parents[0].variant.text(text).instructions
        draft = Draft(kept if instructions is None else instructions, examples)
        return self._admission.admit_draft(parents, origin, text, draft)

    def combine(self, parents: Sequence[SeedTrial], origin: str, variant: Variant) -> SeedTrial:
        """Makes a trial of texts that were taken from its parents, or finds the one that has them already."""
        if known := self._admission.known(variant):
            return known
        self._check_room(1)
        return self._admission.admit(parents, origin, variant)

    def restore(self, trial: SeedTrial, earlier: SeedTrial, text: str) -> SeedTrial:
        """Makes the trial with one of its texts as it was in `earlier`, or finds the one that is that already."""
        variant = trial.variant.with_prompt(earlier.variant.text(text), text)
        return self._admission.known(variant) or self._admission.admit([trial], RESTORED, variant)

    def probe(self, parent: SeedTrial, instructions: str, text: str | None = None) -> SeedTrial | None:
        """Makes a trial that is scored to learn something, and is no candidate. None if it breaks a constraint."""
        try:
            return self._admission.probe(_revised(parent, text, instructions))
        except InputError:
            return None

    def aside(self, parent: SeedTrial, origin: str, prompt: Prompt) -> SeedTrial:
        """Records a trial in another file format. It is scored to advise the user, and must not lead."""
        self.log.trials.append(
            SeedTrial(len(self.trials), parent.variant.with_prompt(prompt), (parent,), origin)
        )
        return self.trials[-1]

    def example(self, case: Case) -> Example:
        self._check_tuning([case])
        prompt = self.baseline.prompt
        example = prompt.as_written(Example(prompt.question(case.variables), case.expected[0]))
        self.proposer.examples.taken.add(example)
        return example

    # Scoring. A result that a trial already has costs nothing.

    async def score(self, trial: SeedTrial, cases: Sequence[Case]) -> list[float]:
        await self.score_all([(trial, cases)])
        return trial.scores(cases)

    async def survey(self, cases: Sequence[Case]) -> None:
        """Scores the baseline on cases that every seed asks for, so that each pays only its part."""
        await self.scorer.score([(self.baseline, cases)], is_shared=True)

    async def score_all(self, work: Work, repeats: int = 1) -> None:
        await self.scorer.score(work, repeats)
        self.log.report()

    # Judging

    async def lead(self, trial: SeedTrial, detail: str = "", gain: float = 0.0) -> bool:
        """Makes the trial the winner so far, unless its results break a constraint.

        `gain` is its estimated lead over the last leader, for the progress display.
        """
        if trial.fate == "rejected" or trial.number == PROBE:
            raise ValueError("neither a rejected trial nor a probe can lead")
        if trial is not self.baseline and (rejection := await self._objection(trial)):
            self.log.reject(trial, rejection)
            self.proposer.teach_damage(trial, self.baseline, f"was discarded because {rejection.detail}")
            return False
        self.scorer.crown(trial)
        self.log.best = min(1.0, max(0.0, self.log.best + gain))
        self.log.judge(trial, "accepted", detail)
        return True

    def drop(self, trial: SeedTrial, detail: str) -> None:
        if trial.fate == "open":
            self.log.judge(trial, "dropped", detail)

    async def _proposals(
        self, parent: SeedTrial, requests: Sequence[tuple[Ask, Sequence[Message]]]
    ) -> list[SeedTrial]:
        children = []
        for (ask, _), draft in zip(requests, await self.proposer.ask(parent, requests), strict=True):
            children.append(self._admission.admit_draft([parent], "proposal", ask.text, draft))
        # Of several texts, one that has no part in the failures is rightly given back unchanged.
        edited = [c for c in children if c.variant != parent.variant or c.reason != "duplicate"]
        for child in (edited or children[:1]) if len(parent.variant.texts) > 1 else children:
            self.proposer.hear(child)
        return children

    async def _objection(self, trial: SeedTrial) -> Rejection | None:
        # A guarded validation case is checked now, while the search can still find another way. It is never shown.
        guarded = [case for case in (*self.tuning, *self.validation) if case.must_not_regress]
        await self.score_all([(trial, guarded), (self.baseline, guarded)])
        common = [case for case in trial.results if case in self.baseline.results]
        if rejection := objection_to_results(trial, self.baseline, common, self.target, is_sample=True):
            return rejection
        cap = self.target.settings.constraints.max_added_p95_ms
        if cap is None or not (self._is_timed and common):
            return None
        # Timings taken at different moments can raise a suspicion, but only a fair measurement rejects.
        new, old = ([each.results[case][0] for case in common] for each in (trial, self.baseline))
        return objection_to_latency(new, old, cap) and await self.scorer.time(trial)

    def _check_tuning(self, cases: Sequence[Case]) -> None:
        if not self._tuning.issuperset(cases):
            raise ValueError("only tuning cases may be shown to the proposer or used as examples")

    def _check_room(self, trials: int) -> None:
        if self.trials_left < trials:
            raise Stop(f"it has made its {self.options.trials} trials")


def _revised(
    parent: SeedTrial, text: str | None, instructions: str | None, examples: Sequence[Example] | None = None
) -> Variant:
    return parent.variant.with_prompt(parent.variant.text(text).revise(instructions, examples), text)


def _in_common_order(target: Target) -> tuple[Case, ...]:
    """Shuffles the tuning cases. Under a cap on rows, every trial meets this same sample."""
    cases, conversation = target.evalset.tuning, target.settings.conversation
    most = target.project.config.search.max_rows or (conversation.scenarios if conversation else len(cases))
    return tuple(random.Random(0).sample(cases, min(most, len(cases))))
