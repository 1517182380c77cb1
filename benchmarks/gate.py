"""How often the gate fails a simulated edit: python -m benchmarks.gate

Each edit draws its per-case gains on a seeded validation set, and the product's own rule judges them.
"""

from functools import partial

import numpy

from promptsearch.stats.change import judge_change

SIZES, SETS = (30, 60, 150, 300), 2000


def pass_or_fail(broken, fixed, rng, size):
    return rng.choice([-1, 1, 0], size, p=[broken, fixed, 1 - broken - fixed]), range(size)


def sampled(loss, rng, size):
    """Three repeats of a model that samples, on cases that are mostly easy."""
    chance = rng.beta(2, 0.5, size)  # 80% on average
    return (rng.binomial(3, chance * (1 - loss / 0.8)) - rng.binomial(3, chance)) / 3, range(size)


def clustered(rng, size):
    """Groups of three cases that are fixed or broken together."""
    gains, groups = pass_or_fail(0.1, 0.1, rng, size // 3)
    return numpy.repeat(gains, 3), numpy.repeat(groups, 3)


def skewed(share, rng, size):
    """It rescues a few cases whole, and loses just as much in all, spread over the others."""
    return numpy.where(rng.random(size) < share, 1, -share / (1 - share)), range(size)


NO_WORSE = {
    "breaks 5%, fixes 5%": partial(pass_or_fail, 0.05, 0.05),
    "breaks 15%, fixes 15%": partial(pass_or_fail, 0.15, 0.15),
    "changes nothing, on a model that samples": partial(sampled, 0),
    "breaks 10% and fixes 10%, in groups of three": clustered,
    "rescues 2%, loses a little on the rest": partial(skewed, 0.02),
    "rescues 10%, loses a little on the rest": partial(skewed, 0.1),
}
WORSE = {
    "breaks 5%": partial(pass_or_fail, 0.05, 0),
    "breaks 10%": partial(pass_or_fail, 0.1, 0),
    "breaks 20%": partial(pass_or_fail, 0.2, 0),
    "breaks 15%, fixes 5%": partial(pass_or_fail, 0.15, 0.05),
    "loses 10 points, on a model that samples": partial(sampled, 0.1),
}


def share_failed(edit, size, sets=SETS):
    rng = numpy.random.default_rng(size)
    drawn = (edit(rng, size) for _ in range(sets))
    return (
        sum(judge_change(gains.tolist(), list(groups)).finding == "worse" for gains, groups in drawn) / sets
    )


if __name__ == "__main__":
    print(f"| The edit | {' | '.join(f'{size} cases' for size in SIZES)} |\n|---|" + "--:|" * len(SIZES))
    for name, edit in (NO_WORSE | WORSE).items():
        print(f"| {name} | {' | '.join(f'{share_failed(edit, size):.1%}' for size in SIZES)} |", flush=True)
