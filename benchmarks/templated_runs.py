"""How often a run proposes a prompt that only fits the templates it was tuned on.

    python -m benchmarks.templated_runs [RUNS]

The splits, the choice and the verdict are the product's. The search and the model are simulated: each seed's
winner gets most tuning templates right, and on any other template it is right as often as the baseline.
"""

import random
import sys
from itertools import islice

from benchmarks.word_lists import filled, form_of, word, word_lists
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


def with_one_gap(fill):
    def templates(rng):
        while True:
            words = [word(rng) for _ in range(rng.randint(6, 16))]
            yield [" ".join([*words[:3], fill(rng), *words[3:]]) for _ in range(COPIES)]

    return templates


def from_word_lists(rng):
    lists = word_lists(rng)
    while True:
        form = form_of([word(rng) for _ in range(rng.randint(4, 8))], lists, 3, rng)
        yield [filled(form, rng) for _ in range(COPIES)]


FILLINGS = {
    "order numbers": with_one_gap(lambda rng: str(rng.randrange(10**6))),
    "names": with_one_gap(lambda rng: f"{word(rng)} {word(rng)}"),
    "three lists of words": from_word_lists,
}
"""Each yields the texts of one template after another."""


def templated_cases(rng, templates):
    for number, texts in enumerate(islice(templates(rng), TEMPLATES)):
        for text in texts:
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
    for name, templates in FILLINGS.items():
        rng = random.Random(0)
        grouped = ungrouped = held_out = 0
        for _ in range(runs):
            evalset = split_cases(templated_cases(rng, templates), Splits())
            grouped += proposes(rng, evalset)
            ungrouped += proposes(rng, evalset.as_version_1())
            held_out += len(evalset.holdout)
        print(f"{name}: {grouped} of {runs} runs propose, and {ungrouped} without grouping.")
        print(f"  The holdout has {held_out / runs:.0f} of {TEMPLATES * COPIES} cases on average.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
