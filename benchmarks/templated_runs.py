"""How often a run proposes a prompt that only fits the templates it was tuned on.

    python -m benchmarks.templated_runs [RUNS]

The splits, the choice and the verdict are the product's. The search and the model are simulated: each seed's
winner gets most tuning templates right, and on any other template it is right as often as the baseline.
"""

import random
import string
import sys

from promptsearch.config.evalset import Splits
from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.splits import split_cases
from promptsearch.evalset.unseal import unseal
from promptsearch.records.terms import Rule
from promptsearch.stats.decision import Contender, choose, rank, verdict_of
from promptsearch.stats.intervals import differences, mean, paired_interval

TEMPLATES, COPIES, SEEDS = 30, 10, 3
RIGHT, LEARNT = 0.6, 0.5
RULE = Rule(margin=0.01)


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 7)))


FILLINGS = {
    "order numbers": lambda rng: str(rng.randrange(10**6)),
    "names": lambda rng: f"{word(rng)} {word(rng)}",
}


def templated_cases(rng, fill):
    for number in range(TEMPLATES):
        words = [word(rng) for _ in range(rng.randint(6, 16))]
        for _ in range(COPIES):
            text = " ".join([*words[:3], fill(rng), *words[3:]])
            yield Case(
                text, short_hash(normalise(text)), text, {"input": text}, (), {"__template": number}, ""
            )


def proposes(rng, evalset):
    def scores(prompt, cases):
        return [float(prompt[case.row["__template"]]) for case in cases]

    tuned = {case.row["__template"] for case in evalset.tuning}
    baseline = [rng.random() < RIGHT for _ in range(TEMPLATES)]
    winners = {
        f"seed{seed}": [
            rng.random() < RIGHT or (n in tuned and rng.random() < LEARNT) for n in range(TEMPLATES)
        ]
        for seed in range(SEEDS)
    }
    validation, holdout = evalset.validation, unseal(evalset.holdout)
    if not (validation and holdout):
        return False
    contenders = {name: Contender(scores(winner, validation), tokens=1) for name, winner in winners.items()}
    chosen = choose(rank(contenders, scores(baseline, validation), [c.cluster for c in validation]), RULE)
    if chosen is None:
        return False
    gains = differences(scores(winners[chosen], holdout), scores(baseline, holdout))
    return verdict_of(mean(gains), paired_interval(gains, evalset.holdout.clusters), RULE) == "proposed"


def main(runs):
    for name, fill in FILLINGS.items():
        rng = random.Random(0)
        grouped = ungrouped = held_out = 0
        for _ in range(runs):
            evalset = split_cases(templated_cases(rng, fill), Splits())
            grouped += proposes(rng, evalset)
            ungrouped += proposes(rng, evalset.as_version_1())
            held_out += len(evalset.holdout)
        print(f"{name}: {grouped} of {runs} runs propose, and {ungrouped} without grouping.")
        print(f"  The holdout has {held_out / runs:.0f} of {TEMPLATES * COPIES} cases on average.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
