"""The power that the label guard costs where no label truly falls: python -m benchmarks.label_guard [HOLDOUTS]

Each cell of the table of `benchmarks.false_proposals` is drawn again, with labels dealt to its clusters: evenly, and
then by Zipf's law. Uneven labels are also held to their tuning and validation cases, as a run holds its rare ones.
The clusters also have 57 traits, which overlap: those of four columns with 2, 4, 5 and 20 values, and 26 that 5% to 50%
of them have, as the words of answers, the scripts of inputs and their lengths are.
"""

import sys
from typing import NamedTuple

import numpy as np

from benchmarks.false_proposals import GAINS, RULE, SCENARIOS, SIZES
from promptsearch.config.evalset import Splits
from promptsearch.proof.rare_labels import rare_labels
from promptsearch.stats.decision import verdict_of
from promptsearch.stats.intervals import mean, paired_interval
from promptsearch.stats.labels import fallen_among, fallen_labels, fallen_traits

LABEL_COUNTS = (2, 7, 30, 100)
COLUMN_VALUES = (2, 4, 5, 20)
WORD_SHARES = np.geomspace(0.05, 0.5, 26)
SHARES = Splits()


class Scores(NamedTuple):
    old: list[float]
    new: list[float]
    clusters: list[int]


def scores_of(gains, clusters, random):
    # Where the prompts agree, both are right three times in four.
    baseline = np.where(gains == 0, random.random(len(gains)) < 0.75, np.maximum(0, -gains))
    return Scores(baseline.tolist(), (baseline + gains).tolist(), list(clusters or range(len(gains))))


def positions_of(values):
    positions = {}
    for position, value in enumerate(values):
        positions.setdefault(str(value), []).append(position)
    return positions


def uneven_labels(scores, count, dealer):
    """A label for each case, the same within a cluster."""
    shares = 1 / np.arange(1, count + 1)
    return dealer.choice(count, max(scores.clusters) + 1, p=shares / shares.sum())[scores.clusters].tolist()


def trait_falls(scores, dealer):
    traits = {}
    for count in COLUMN_VALUES:
        values = dealer.integers(count, size=max(scores.clusters) + 1)
        traits |= positions_of(f"{count} = {values[cluster]}" for cluster in scores.clusters)
    for share in WORD_SHARES:
        has_it = dealer.random(max(scores.clusters) + 1) < share
        if positions := np.flatnonzero(has_it[scores.clusters]).tolist():
            traits[f"word {share}"] = positions
    return fallen_traits(traits, *scores, RULE)


def rare_label_falls(tuning, validation, count, dealer):
    in_tuning, in_validation = (uneven_labels(each, count, dealer) for each in (tuning, validation))
    positions = positions_of(in_tuning)
    rare = rare_labels(positions, positions_of(in_validation))
    added = [at for label in rare for at in positions[label]]
    return fallen_among(
        rare,
        positions_of(in_validation + [in_tuning[at] for at in added]),
        validation.old + [tuning.old[at] for at in added],
        validation.new + [tuning.new[at] for at in added],
        validation.clusters + [("tuning", tuning.clusters[at]) for at in added],
        RULE,
    )


def power_lost(scenario, size, gain, holdouts):
    """For even and uneven labels of each number, the share of holdouts that only the guard keeps from a proposal."""
    random, dealer = np.random.default_rng(0), np.random.default_rng(1)
    lost = np.zeros((2, len(LABEL_COUNTS)))
    for _ in range(holdouts):
        drawn, clusters = scenario.draw(random, size, gain)
        gains = drawn.tolist()
        if verdict_of(mean(gains), paired_interval(gains, clusters), RULE) != "proposed":
            continue
        holdout = scores_of(drawn, clusters, random)
        if trait_falls(holdout, dealer):
            lost += 1
            continue
        tuning, validation = (
            scores_of(*scenario.draw(dealer, round(size * share / SHARES.holdout), gain), dealer)
            for share in (SHARES.tuning, SHARES.validation)
        )
        for index, count in enumerate(LABEL_COUNTS):
            even = positions_of(cluster % count for cluster in holdout.clusters)
            uneven = positions_of(uneven_labels(holdout, count, dealer))
            lost[0, index] += bool(fallen_labels(even, *holdout, RULE))
            lost[1, index] += bool(
                fallen_labels(uneven, *holdout, RULE) or rare_label_falls(tuning, validation, count, dealer)
            )
    return lost / holdouts


def main(holdouts):
    print(f"The most points of power lost in any cell, with {LABEL_COUNTS} labels, even and then uneven:")
    for name, scenario in SCENARIOS.items():
        cells = [power_lost(scenario, size, gain, holdouts) for size in SIZES for gain in GAINS[1:]]
        rows = (", ".join(f"{100 * each:.1f}" for each in row) for row in np.max(cells, axis=0))
        print(f"{name}: {'; '.join(rows)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
