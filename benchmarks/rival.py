"""The gepa package on the arena, with its own default adapter, evaluator and reflection prompt."""

import gepa
from gepa.adapters.default_adapter.default_adapter import DefaultAdapter

from benchmarks.arena import BASELINE


class _Silent:
    def log(self, message):
        pass


def run_gepa(arena, *, usd, minibatch=3, seed=7, adapter=None):
    """Its best prompt. gepa looks at the budget only between rounds, so it may spend more than `usd`."""

    def ask(model, messages, **options):
        _, reply = arena.complete({"model": model, "messages": messages, **options})
        return reply["choices"][0]["message"]["content"]

    def cases(split):
        return [
            {"input": case["input"], "answer": case["expected"], "additional_context": {}}
            for case in arena.world.cases.values()
            if case["split"] == split
        ]

    result = gepa.optimize(
        {"instructions": BASELINE},
        trainset=cases("tuning"),
        valset=cases("validation"),
        adapter=adapter or DefaultAdapter(lambda messages: ask("task", messages, temperature=0)),
        reflection_lm=lambda request: ask("proposer", [{"role": "user", "content": request}]),
        reflection_minibatch_size=minibatch,
        stop_callbacks=lambda state: arena.usage["usd"] >= usd,
        logger=_Silent(),
        seed=seed,
    )
    return result.best_candidate["instructions"]
