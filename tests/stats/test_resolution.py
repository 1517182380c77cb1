import pytest

from promptsearch.stats.judges import Ranking, bands_of, length_preference_of, resolution_of
from promptsearch.stats.resolution import check_resolution, is_below_resolution

BASELINE = {"tone": [(0.5, 0.5, 0.5), (), (0.2, 0.2, 0.2)]}


@pytest.mark.parametrize(
    ("cases", "resolutions", "result"),
    [
        ([(0.5, 0.5, 0.5), (), (0.3, 0.3, 0.3)], {"tone": 0.1}, "passed"),
        ([(0.9, 0.9, 0.5), (), (0.2, 0.9, 0.9)], {"tone": 0.1}, "failed"),
        ([(0.59, 0.59, 0.59), (), (0.29, 0.29, 0.29)], {"tone": 0.1}, "failed"),
        ([(0.9, 0.9), (), (0.2, 0.2, 0.2)], {"tone": 0.1}, "failed"),
        ([(1, 1, 1), (), (1, 1, 1)], {"tone": None}, "failed"),
        ([(1, 1, 1), (), (1, 1, 1)], {"other": 0.1}, "skipped"),
    ],
)
def test_one_answer_must_gain_the_resolution_on_every_repeat(cases, resolutions, result):
    checks = check_resolution(BASELINE, {"tone": cases}, resolutions)
    assert checks["tone"].result == result
    assert checks["tone"].summary.startswith(result)
    assert is_below_resolution(checks) == (result == "failed")


def test_each_judge_is_held_to_its_own_resolution():
    old, new = ({label: [(score, score)] for label in ("fine", "coarse")} for score in (0.5, 0.7))
    checks = check_resolution(old, new, {"fine": 0.1, "coarse": 0.3})
    assert (checks["fine"].result, checks["coarse"].result) == ("passed", "failed")
    assert not is_below_resolution(checks)


def resolution(*levels):
    """Each level is a gap, its pairs ranked right, and its pairs tied."""
    rankings = [Ranking(gap, [lead], 0) for gap, right, tied in levels for lead in [1] * right + [0] * tied]
    return resolution_of(bands_of(rankings))


def test_the_resolution_is_the_smallest_gap_above_which_all_are_reliable():
    assert resolution((0.4, 10, 0), (0.2, 9, 1), (0.1, 8, 2)) == 0.2
    assert resolution((0.4, 10, 0), (0.2, 5, 5), (0.1, 10, 0)) == 0.4
    assert resolution((0.4, 5, 5), (0.2, 10, 0)) is None


def test_a_few_lucky_pairs_do_not_set_the_resolution():
    assert resolution((0.4, 10, 0), (0.01, 2, 0)) == 0.4
    assert resolution((0.4, 10, 0), (0.2, 3, 0), (0.01, 2, 0)) == 0.2


def test_preference_for_length_is_not_confused_with_quality():
    assert length_preference_of([Ranking(0.2, [1], 1)] * 9 + [Ranking(0.2, [1], -1)]) == 0
    assert length_preference_of([Ranking(0.2, [1], 1), Ranking(0.2, [-1], -1)]) == 1
    assert length_preference_of([Ranking(0.2, [1], 1)]) is None
