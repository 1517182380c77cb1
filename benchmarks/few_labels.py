"""How often a prompt is proposed when only disagreements are labelled, on simulated pools with a known gain.

    python -m benchmarks.few_labels [--simulations 10000]

The pools are drawn as arrays. The stop, the interval and the verdict are the product's own. Prints Markdown
tables, and exits 1 if a no-better prompt is proposed more than 3% of the time.
"""

import argparse
import math
import sys
from functools import cache

import numpy as np

from promptsearch.config.evalset import Pool
from promptsearch.records.terms import Rule
from promptsearch.stats.decision import verdict_of
from promptsearch.stats.intervals import mean, paired_interval
from promptsearch.stats.pool import SKIPPED_CANDIDATE, SKIPPED_OTHER, stopped_interval, stopping_point

LABELS = Pool(file="").disagreements
SHARES = (0.05, 0.10, 0.30)
BETTER, NO_WORSE = Rule(margin=0.01), Rule(margin=0.01, tolerance=0.03)
BOUND = 0.03
BATCH = 500


def independent(random, shape, share, gain):
    """Each input's gain: +1 or -1 where the prompts disagree, and 0 elsewhere."""
    draws = random.random(shape)
    return np.select([draws < (share + gain) / 2, draws < share], [1.0, -1.0]), None


def _grouped(random, groups, share, gain):
    """In a group where the prompts disagree, they do so on 80% of the inputs, all the same way."""
    effects, _ = independent(random, (len(groups), groups.max() + 1), share / 0.8, gain / 0.8)
    return np.take_along_axis(effects, groups, axis=1) * (random.random(groups.shape) < 0.8), groups


def small_groups(random, shape, share, gain):
    return _grouped(random, random.integers(shape[1] // 6, size=shape), share, gain)


def unequal_groups(random, shape, share, gain):
    """Sizes follow Zipf's law, so that the largest group holds a seventh to a fifth of the inputs."""
    weights = 1 / np.arange(1, shape[1] // 6 + 1)
    return _grouped(random, random.choice(len(weights), shape, p=weights / weights.sum()), share, gain)


def with_skips(random, shape, share, gain):
    """The person skips half of the rows that the candidate loses, and one in twenty of the others."""
    gains, _ = independent(random, shape, share, gain)
    is_skipped = (gains != 0) & (random.random(shape) < np.where(gains < 0, 0.5, 0.05))
    return np.where(is_skipped, SKIPPED_CANDIDATE - SKIPPED_OTHER, gains), None


def judged(gains, groups, rule):
    interval = stopped_interval(gains, groups, rule.bar)
    return verdict_of(mean(gains), interval, rule) == "proposed", interval


@cache
def judged_by_counts(size, won, lost, tolerance):
    """Without groups the order of the gains does not matter, and many pools have the same counts."""
    gains = [1.0] * won + [-1.0] * lost + [0.0] * (size - won - lost)
    return judged(gains, None, NO_WORSE if tolerance else BETTER)


def rates(draw, share, gain, simulations, rule=BETTER):
    """How often the prompt is proposed, and how often the interval holds the true gain."""
    random = np.random.default_rng([*draw.__name__.encode(), round(share * 100), round(100 + gain * 100)])
    size, proposed, covered = round(2 * LABELS / share), 0, 0
    for start in range(0, simulations, BATCH):
        pools, groups = draw(random, (min(BATCH, simulations - start), size), share, gain)
        for index, pool in enumerate(pools):
            gains = pool[: stopping_point(pool != 0, LABELS) or size]
            if groups is None:
                counts = (len(gains), int((gains > 0).sum()), int((gains < 0).sum()))
                passes, (low, high) = judged_by_counts(*counts, rule.tolerance)
            else:
                passes, (low, high) = judged(gains.tolist(), groups[index, : len(gains)].tolist(), rule)
            proposed, covered = proposed + passes, covered + (low <= gain <= high)
    return proposed / simulations, covered / simulations


def rate_with_random_labels(share, gain, simulations):
    """The same number of labels as an ordinary holdout."""
    holdouts, _ = independent(np.random.default_rng(0), (simulations, LABELS), share, gain)
    distinct, counts = np.unique(np.sort(holdouts), axis=0, return_counts=True)
    passes = [
        verdict_of(mean(each), paired_interval(each), BETTER) == "proposed" for each in distinct.tolist()
    ]
    return counts[passes].sum() / simulations


def exact_rate(labels, share):
    """For a no-better prompt and independent inputs, at the expected stop."""
    size = round(labels / share)
    passing = (
        won for won in range(labels, labels // 2, -1) if judged_by_counts(size, won, labels - won, None)[0]
    )
    return sum(math.comb(labels, won) for won in passing) / 2**labels


NO_BETTER = {
    "Independent inputs": (independent, BETTER),
    "Groups of about 6": (small_groups, BETTER),
    "Unequal groups": (unequal_groups, BETTER),
    "Skipped rows": (with_skips, BETTER),
    "A loss of just the tolerance, 3 points": (independent, NO_WORSE),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--simulations", type=int, default=10_000)
    simulations = parser.parse_args().simulations
    header = " | ".join(f"{share:.0%} disagree" for share in SHARES) + " |\n|---|--:|--:|--:|"
    print(f"| Proposed with no gain | {header}")
    worst = 0.0
    for name, (draw, rule) in NO_BETTER.items():
        found = [rates(draw, share, rule.bar, simulations, rule)[0] for share in SHARES]
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in found)} |", flush=True)
        worst = max(worst, *found)
    print(f"\n| Proposed: disagreements / random labels | {header}")
    coverage = []
    for gain in (0.03, 0.05):
        cells = []
        for share in SHARES:
            ours, covered = rates(independent, share, gain, simulations)
            cells.append(f"**{ours:.0%}** / {rate_with_random_labels(share, gain, simulations):.0%}")
            coverage.append(covered)
        print(f"| A gain of {gain * 100:.0f} points | {' | '.join(cells)} |", flush=True)
    print(f"\nThe interval held the true gain at least {min(coverage):.1%} of the time.")
    exact = max(exact_rate(labels, share) for labels in range(10, 121) for share in (0.1, 1))
    print(f"With 10 to 120 labels, a no-better prompt is proposed at most {exact:.1%} of the time (exact).")
    sys.exit(f"{max(worst, exact):.2%} is over {BOUND:.0%}." if max(worst, exact) > BOUND else 0)


if __name__ == "__main__":
    main()
