"""`optimize`: search, choose, check the choice on held-out cases, and apply it if asked."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from promptsearch.api.blocking import blocking
from promptsearch.api.cases import LEAST_HELD_OUT, Item, evalset_of
from promptsearch.api.grading import CustomScorer, Grading, Metric
from promptsearch.api.result import Result, Trial, TrialList
from promptsearch.api.roles import ModelLike, Roles
from promptsearch.api.settings import target_of
from promptsearch.api.subject import Agent, Run, Subject
from promptsearch.models.gateway import Gateway
from promptsearch.proof.unlogged import HeldOut, judge_unlogged
from promptsearch.records.record import rounded
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.scorer import Scorer
from promptsearch.scoring.task import ModelTask
from promptsearch.search.algorithms import algorithm_of
from promptsearch.search.choice import Choice
from promptsearch.search.plan import Plan, make_plan
from promptsearch.search.seeds import score_baseline, search_seeds
from promptsearch.stats.intervals import mean


async def aoptimize(
    instructions: str | Agent,
    evalset: Iterable[Item],
    *,
    model: ModelLike | None = None,
    criteria: str | None = None,
    metric: Metric | None = None,
    scorer: CustomScorer | None = None,
    n_candidates: int = 6,
    apply: bool = False,
    run: Run | None = None,
    proposer: ModelLike | None = None,
    judge: ModelLike | None = None,
    seeds: Sequence[int] = (7,),
    max_examples: int = 0,
    margin: float = 0.01,
    repeats: int | None = None,
    concurrency: int = 8,
    budget: Mapping[str, float] | None = None,
    on_trial: Callable[[Trial], object] | None = None,
) -> Result:
    """Searches for better instructions. It writes and prints nothing.

    Args:
        instructions: The system message, as plain text, or an agent object that has `instructions`.
        evalset: (input, expected) pairs, dicts, or inputs. From 30 on, some are held out to confirm a gain.
        model: A config as in search.yaml, or a sync or async function from messages to the reply.
        criteria: What a judge grades by. Without it, `metric` or `scorer`, an output must equal the expected.
        metric: `metric(output, expected)`, from 0 to 1. It replaces the judge.
        scorer: `scorer(output, case)`, which may also return (score, reason). It replaces the judge.
        n_candidates: The most candidates for each seed.
        apply: Writes the winner to the agent's `instructions`, if it `improved`.
        run: `run(agent, input)`, which answers in place of `model`. It gets a deep copy of the agent.
        proposer: Writes the candidates in place of `model`.
        judge: Grades in place of `model`.
        budget: Hard caps: `calls`, `usd` and `minutes`.
        on_trial: Called with each trial when its fate changes.

    The other arguments are the keys of search.yaml that have their names.
    """
    subject = Subject(instructions, run, will_apply=apply)
    grading = Grading.choose(criteria, metric, scorer, has_judge=judge is not None)
    roles = Roles.cast(model, subject.chat, proposer, judge, is_judged=grading.criteria is not None)
    target = target_of(
        subject.instructions,
        evalset_of(evalset, grading.criteria),
        models=roles.configs,
        settings={"evals": [grading.config], "max_examples": max_examples, "margin": margin},
        search={
            "trials": n_candidates,
            "seeds": seeds,
            "repeats": repeats,
            "concurrency": concurrency,
            "budget": budget,
        },
    )
    grader, all_seeds = Grader(target, grading.functions), target.project.config.search.seeds
    # The whole plan, so that the budget for the held-out cases is set aside.
    plan = make_plan(target, roles.connect(), "whole", all_seeds, all_seeds)
    meter, observer = plan.meter(), TrialList(on_trial)
    async with Gateway(plan.models, meter, target.project.config.search.concurrency) as gateway:
        choice, held_out = await _search(plan, Scorer(gateway, ModelTask(), grader), observer)

    improved = choice.chosen is not None and not (held_out and held_out.verdict == "regression")
    return Result(
        best_instructions=choice.winner.text if improved else subject.instructions,
        best_score=rounded(mean(choice.winner_scores if improved else choice.baseline_scores)),
        base_score=rounded(mean(choice.baseline_scores)),
        improved=improved,
        confirmed=held_out.verdict == "proposed" if held_out else None,
        applied=bool(apply and improved and subject.apply(choice.winner.text)),
        spb_risk=roles.spb_risk,
        held_out=held_out,
        calls=round(meter.spent.calls),
        usd=rounded(max(0.0, meter.spent.usd)) if plan.priced else None,
        trials=observer.trials,
    )


optimize = blocking(aoptimize, "optimize")


async def _search(plan: Plan, scorer: Scorer, observer: TrialList) -> tuple[Choice, HeldOut | None]:
    target = plan.target
    baseline, plan = await score_baseline(plan, scorer)
    choice = Choice.among(await search_seeds(plan, scorer, baseline, algorithm_of(target), observer), target)
    if choice.chosen is None:
        return choice, None
    return choice, await judge_unlogged(target, choice.winner, scorer, LEAST_HELD_OUT)
