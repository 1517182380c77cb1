"""How often each decision rule proposes a prompt, on simulated holdouts with a known true gain.

    python -m benchmarks.false_proposals [--simulations 10000]

Prints a Markdown table, and exits 1 if a no-better prompt is proposed more often than its bound allows.
"""

import argparse
import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from promptsearch.records.record import rounded
from promptsearch.records.terms import Rule
from promptsearch.stats.decision import verdict_of
from promptsearch.stats.intervals import mean, paired_interval

SIZES = (30, 86, 300)
GAINS = (0.0, 0.02, 0.05, 0.10)
RULE = Rule(margin=0.01)


def binary(random, size, gain, disagreement=0.10):
    """Pass-or-fail scores on which the two prompts sometimes differ."""
    shares = [(disagreement + gain) / 2, (disagreement - gain) / 2, 1 - disagreement]
    return random.choice([1.0, -1.0, 0.0], size, p=shares), None


def noisy_binary(random, size, gain):
    return binary(random, size, gain, disagreement=0.30)


def graded(random, size, gain):
    """Two scores from 0 to 1 around a shared difficulty."""
    centre = random.uniform(0.3, 0.8, size)
    old, new = (random.beta(8 * each, 8 * (1 - each)) for each in (centre, centre + gain))
    return new - old, None


def _by_cluster(random, clusters, gain):
    """Pass-or-fail scores. In 30% of clusters the prompts differ on 80% of the cases, all the same way."""
    effects, _ = binary(random, clusters.max() + 1, gain / 0.8, disagreement=0.30)
    return effects[clusters] * (random.random(len(clusters)) < 0.8), clusters.tolist()


def clustered(random, size, gain):
    return _by_cluster(random, np.arange(size) // 3, gain)


def unequal_clusters(random, size, gain):
    """Cluster sizes follow Zipf's law, so that the largest holds a fifth to a third of the cases."""
    shares = 1 / np.arange(1, size // 3 + 1)
    return _by_cluster(random, random.choice(len(shares), size, p=shares / shares.sum()), gain)


def rare_large_loss(random, size, gain):
    """A small gain on 95% of the cases, and a loss of 0.95 on the rest."""
    return np.where(random.random(size) < 0.05, -0.95, 0.05 + gain / 0.95), None


class Scenario(NamedTuple):
    draw: Callable
    bound: float


SCENARIOS = {
    "binary, 10% differ": Scenario(binary, 0.03),
    "binary, 30% differ": Scenario(noisy_binary, 0.03),
    "graded": Scenario(graded, 0.03),
    "clusters of 3": Scenario(clustered, 0.03),
    "unequal clusters": Scenario(unequal_clusters, 0.03),
    "rare large loss": Scenario(rare_large_loss, 0.04),
}


def proposal_rates(name, size, gain, simulations):
    """By promptsearch's rule, by "higher mean" and by "margin only", on the same holdouts."""
    random = np.random.default_rng([list(SCENARIOS).index(name), size, round(gain * 100)])
    proposed = np.zeros(3)
    for _ in range(simulations):
        drawn, clusters = SCENARIOS[name].draw(random, size, gain)
        gains = drawn.tolist()
        seen = rounded(mean(gains))
        verdict = verdict_of(seen, paired_interval(gains, clusters), RULE)
        proposed += (verdict == "proposed", seen > 0, seen > RULE.margin)
    return proposed / simulations


def exact_rate(size, share):
    """For a no-better prompt that breaks `share` of the cases and gains just enough on the rest."""
    rate = 0.0
    for losses in range(size + 1):
        gains = [share - 1] * losses + [share] * (size - losses)
        if verdict_of(mean(gains), paired_interval(gains), RULE) == "proposed":
            rate += math.comb(size, losses) * share**losses * (1 - share) ** (size - losses)
    return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--simulations", type=int, default=10_000)
    simulations = parser.parse_args().simulations
    print("| Scores | Cases | No gain | +2 points | +5 points | +10 points |\n|---|--:|--:|--:|--:|--:|")
    missed = []
    for name, scenario in SCENARIOS.items():
        for size in SIZES:
            rates = [proposal_rates(name, size, gain, simulations) for gain in GAINS]
            cells = (f"**{ours:.1%}** / {higher:.0%} / {margin:.0%}" for ours, higher, margin in rates)
            print(f"| {name} | {size} | {' | '.join(cells)} |", flush=True)
            if rates[0][0] > scenario.bound:
                missed.append(f"{name}, {size} cases: {rates[0][0]:.2%} is over {scenario.bound:.0%}")
    print()
    for size in SIZES:
        rate, share = max((exact_rate(size, percent / 100), percent) for percent in range(1, 31))
        print(
            f"On {size} cases, the worst share of large losses is {share}%: proposed {rate:.1%} of the time."
        )
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main()
