"""The statistics against references that share no code with them: scipy, and CR2 in matrix form."""

import numpy as np
import pytest
from scipy import linalg, stats

from benchmarks.false_proposals import SCENARIOS, proposal_rates
from promptsearch.stats.intervals import (
    cases_needed,
    detectable_gain,
    effective_clusters,
    paired_interval,
    standard_error,
    t_quantile,
)


def cr2(design, outcome, clusters):
    """Bell and McCaffrey's estimator for any regression: the first coefficient and its standard error."""
    bread = linalg.inv(design.T @ design)
    coefficients = bread @ design.T @ outcome
    residuals, meat = outcome - design @ coefficients, 0
    for cluster in set(clusters):
        rows = np.array(clusters) == cluster
        values, vectors = linalg.eigh(np.eye(rows.sum()) - design[rows] @ bread @ design[rows].T)
        score = design[rows].T @ vectors @ np.diag(values**-0.5) @ vectors.T @ residuals[rows]
        meat = meat + np.outer(score, score)
    return coefficients[0], np.sqrt((bread @ meat @ bread)[0, 0])


def unequal_sample(seed):
    """Clusters of unequal size, four cases on average."""
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 25))
    clusters = [*range(count), *random.choice(count, 3 * count, p=random.dirichlet(np.ones(count))).tolist()]
    return random.uniform(-0.3, 0.4, count)[clusters] + random.uniform(-0.2, 0.2, len(clusters)), clusters


@pytest.mark.parametrize("freedom", [1, 1.3, 2, 2.7, 5, 14.9, 15, 31, 87, 301, 1e6])
def test_the_t_quantile_is_scipys(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=2e-6)


@pytest.mark.parametrize("size", [8, 30, 86, 300])
def test_without_clusters_it_is_scipys_paired_t_with_two_pseudo_cases(size):
    old, new = np.random.default_rng(size).random((2, size))
    reference = stats.ttest_rel([*new, 1, 0], [*old, 0, 1]).confidence_interval(0.95)
    assert paired_interval(list(new - old)) == pytest.approx(tuple(reference), abs=1e-6)
    assert standard_error(list(new - old)) == pytest.approx(stats.sem(new - old))


@pytest.mark.parametrize("seed", range(20))
def test_with_unequal_clusters_it_is_the_matrix_cr2(seed):
    gains, clusters = unequal_sample(seed)
    assert standard_error(list(gains), clusters) == pytest.approx(
        cr2(np.ones((len(gains), 1)), gains, clusters)[1]
    )

    padded, groups = np.array([*gains, *[1] * 4, *[-1] * 4]), [*clusters, *[-1] * 4, *[-2] * 4]
    centre, error = cr2(np.ones((len(padded), 1)), padded, groups)
    sizes = np.unique(groups, return_counts=True)[1]
    reference = stats.t.interval(0.95, sizes.sum() ** 2 / (sizes**2).sum() - 1, centre, error)
    assert paired_interval(list(gains), clusters) == pytest.approx(np.clip(reference, -1, 1), abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_neither_order_nor_copies_within_a_cluster_add_certainty(seed):
    gains, clusters = unequal_sample(seed)
    interval = paired_interval(list(gains), clusters)
    assert paired_interval(list(gains[::-1]), clusters[::-1]) == interval
    assert paired_interval(list(gains) * 5, clusters * 5) == pytest.approx(interval)
    assert paired_interval(list(-gains), clusters) == pytest.approx((-interval.high, -interval.low))


def test_a_large_cluster_makes_the_others_count_for_less():
    assert effective_clusters([*range(40)] * 3) == 40
    assert effective_clusters([*range(40), *["large"] * 40]) == 4


def test_one_cluster_proves_nothing():
    assert paired_interval([1.0] * 100, ["same"] * 100).low < 0


def test_a_small_steady_gain_on_few_cases_may_hide_a_rare_loss():
    assert paired_interval([0.05] * 30).low < 0 < paired_interval([0.05] * 300).low


@pytest.mark.parametrize("size", [86, 300])
def test_the_detectable_gain_is_detected_about_four_times_in_five(size):
    gain, random = detectable_gain(size), np.random.default_rng(size)
    differ = max(gain, 0.1)
    samples = random.choice(
        [1, -1, 0], (1000, size), p=[(differ + gain) / 2, (differ - gain) / 2, 1 - differ]
    )
    assert 0.74 < np.mean([paired_interval(sample).low > 0 for sample in samples.tolist()]) < 0.88
    assert cases_needed(gain) == pytest.approx(size, rel=0.05)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_prompt_that_is_no_better_is_seldom_proposed(name):
    ours, _, margin_only = proposal_rates(name, 86, 0.0, 500)
    assert ours <= 0.04 < 0.2 < margin_only
