from itertools import product

import pytest
from scipy.stats import multinomial

from benchmarks import gate
from promptsearch.stats.change import breaks_guard, judge_change


@pytest.mark.parametrize("share", [0.05, 0.15, 0.3])
def test_an_edit_that_fixes_as_much_as_it_breaks_fails_at_most_3_percent_of_the_time(share):
    """Exact: every count of broken and fixed cases among 60 is judged."""
    counts = [(broken, fixed, 60 - broken - fixed) for fixed, broken in product(range(61), repeat=2)]
    failed = [
        (broken, fixed, same)
        for broken, fixed, same in counts
        if same >= 0
        and broken > fixed
        and judge_change([-1] * broken + [1] * fixed + [0] * same, range(60)).finding == "worse"
    ]
    assert 0 < multinomial.pmf(failed, 60, [share, share, 1 - 2 * share]).sum() <= 0.03


@pytest.mark.parametrize("edit", gate.NO_WORSE)
def test_a_simulated_edit_that_is_no_worse_fails_at_most_3_percent_of_the_time(edit):
    assert gate.share_failed(gate.NO_WORSE[edit], 60) <= 0.03


def test_a_simulated_edit_that_breaks_a_tenth_of_150_cases_fails():
    assert gate.share_failed(gate.WORSE["breaks 10%"], 150, sets=200) >= 0.95


def test_a_loss_within_the_tolerance_is_not_worse():
    gains = [-1] * 12 + [0] * 588
    assert judge_change(gains, range(600)).finding == "worse"
    assert judge_change(gains, range(600), tolerance=0.05).finding == "within tolerance"


def test_a_guard_is_broken_only_on_every_repeat():
    assert breaks_guard([1], [0]) and breaks_guard([1, 1, 0.8], [0.5, 0, 0])
    assert not breaks_guard([1, 1, 1], [1, 0, 0])
