"""`gepa`: the real package, with its own request to the proposer, under our budget and constraints."""

import asyncio
from collections.abc import Coroutine, Mapping, Sequence
from typing import Any, TypeVar

from promptsearch.concurrency import in_thread
from promptsearch.evalset.case import Case
from promptsearch.prompt.message import Message
from promptsearch.search.briefing import excerpt
from promptsearch.search.harness import Search
from promptsearch.search.trial import SeedTrial
from promptsearch.stats.intervals import mean
from promptsearch.terminal import points

T = TypeVar("T")
Candidate = dict[str, str]

PART = "instructions"
IDLE_ROUNDS = 200
"""Rounds without a proposal, each of them free, after which no failure is left to learn from."""


class Gepa:
    async def search(self, search: Search) -> str:
        from gepa.api import optimize

        adapter: Any = _Adapter(search, asyncio.get_running_loop())
        try:
            await in_thread(
                lambda: optimize(
                    {PART: search.baseline.prompt.instructions},
                    trainset=list(search.tuning),
                    valset=list(search.validation),
                    adapter=adapter,
                    stop_callbacks=adapter.should_stop,
                    logger=adapter,
                    seed=search.seed,
                )
            )
        except _Ended as ended:
            raise ended.args[0] from None
        return "no tuning case fails"


class _Ended(BaseException):
    """Carries a stop or a failure through gepa, which swallows an `Exception` from the proposer."""


class _Adapter:
    """gepa calls this from its own thread; the work is done on the run's event loop."""

    def __init__(self, search: Search, loop: asyncio.AbstractEventLoop) -> None:
        self._search, self._loop = search, loop
        self._trials = {search.baseline.prompt.instructions: search.baseline}
        self._idle = 0

    def log(self, message: str) -> None:
        """gepa's log is dropped: the trials are recorded."""

    def should_stop(self, state: object) -> bool:
        self._idle += 1
        return self._idle > IDLE_ROUNDS

    def evaluate(self, batch: list[Case], candidate: Candidate, capture_traces: bool = False) -> Any:
        from gepa.core.adapter import EvaluationBatch

        trial = self._trials[candidate[PART]]
        scores = self._wait(self._score(trial, batch))
        return EvaluationBatch(
            outputs=[None] * len(batch), scores=scores, trajectories=batch if capture_traces else None
        )

    def make_reflective_dataset(self, candidate: Candidate, batch: Any, parts: list[str]) -> dict[str, Any]:
        trial = self._trials[candidate[PART]]
        self._search.proposer.shown.update(dict.fromkeys(batch.trajectories))
        return {PART: [_reflection(trial, case) for case in batch.trajectories]}

    def propose_new_texts(
        self, candidate: Candidate, dataset: Mapping[str, Any], parts: list[str]
    ) -> Candidate:
        from gepa.strategies.instruction_proposal import InstructionProposalSignature

        self._idle = 0
        request = InstructionProposalSignature.prompt_renderer(
            {"current_instruction_doc": candidate[PART], "dataset_with_feedback": dataset[PART]}
        )
        child = self._wait(
            self._search.propose_with(self._trials[candidate[PART]], [Message("user", str(request))])
        )
        if child.fate == "rejected":
            return candidate  # it cannot beat itself, so gepa moves on
        self._trials[child.prompt.instructions] = child
        return {PART: child.prompt.instructions}

    async def _score(self, trial: SeedTrial, cases: Sequence[Case]) -> list[float]:
        search = self._search
        if trial.fate == "rejected":
            return [0.0] * len(cases)
        scores = await search.score(trial, cases)
        if trial.fate == "open" and tuple(cases) == search.validation:
            gain = mean(scores) - mean(search.leader.scores(cases))
            detail = f"{points(gain)} points on validation"
            if gain <= 0:
                search.drop(trial, detail)
            elif not await search.lead(trial, detail, gain):
                return [0.0] * len(cases)  # so that gepa does not build on it
        return scores

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result()
        except Exception as error:
            raise _Ended(error) from None


def _reflection(trial: SeedTrial, case: Case) -> dict[str, str]:
    result = trial.results[case][0]
    return {
        "Inputs": excerpt(trial.prompt.question(case.variables)),
        "Generated Outputs": excerpt(result.output.text),
        "Feedback": excerpt(result.reason) or "Correct.",
    }
