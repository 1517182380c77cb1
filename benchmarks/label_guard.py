"""The power that the label guard costs where no label truly falls: python -m benchmarks.label_guard [HOLDOUTS]

Each cell of the table of `benchmarks.false_proposals` is drawn again, with labels dealt evenly to its clusters.
The clusters also have 31 traits, which overlap: those of four columns with 2, 4, 5 and 20 values.
"""

import sys

import numpy as np

from benchmarks.false_proposals import GAINS, RULE, SCENARIOS, SIZES
from promptsearch.stats.decision import verdict_of
from promptsearch.stats.intervals import mean, paired_interval
from promptsearch.stats.labels import fallen_labels, fallen_traits

LABEL_COUNTS = (2, 7, 30, 100)
COLUMN_VALUES = (2, 4, 5, 20)


def power_lost(scenario, size, gain, holdouts):
    """For each number of labels, the share of holdouts that only the guard keeps from a proposal."""
    random, lost = np.random.default_rng(0), np.zeros(len(LABEL_COUNTS))
    dealer = np.random.default_rng(1)
    for _ in range(holdouts):
        drawn, clusters = scenario.draw(random, size, gain)
        gains, clusters = drawn.tolist(), clusters or range(size)
        if verdict_of(mean(gains), paired_interval(gains, clusters), RULE) != "proposed":
            continue
        # Where the prompts agree, both are right three times in four.
        baseline = np.where(drawn == 0, random.random(size) < 0.75, np.maximum(0, -drawn))
        old, new = baseline.tolist(), (baseline + drawn).tolist()
        traits = {}
        for count in COLUMN_VALUES:
            values = dealer.integers(count, size=max(clusters) + 1)
            for position, cluster in enumerate(clusters):
                traits.setdefault(f"{count} = {values[cluster]}", []).append(position)
        if fallen_traits(traits, old, new, clusters, RULE):
            lost += 1
            continue
        for index, count in enumerate(LABEL_COUNTS):
            labels = {}
            for position, cluster in enumerate(clusters):
                labels.setdefault(str(cluster % count), []).append(position)
            lost[index] += bool(fallen_labels(labels, old, new, clusters, RULE))
    return lost / holdouts


def main(holdouts):
    print(f"The most points of power lost in any cell, with {LABEL_COUNTS} labels:")
    for name, scenario in SCENARIOS.items():
        cells = [power_lost(scenario, size, gain, holdouts) for size in SIZES for gain in GAINS[1:]]
        print(f"{name}: {', '.join(f'{100 * each:.1f}' for each in np.max(cells, axis=0))}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
