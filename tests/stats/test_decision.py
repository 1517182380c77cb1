import pytest

from promptsearch.records.terms import Rule
from promptsearch.stats.decision import Contender, choose, rank, verdict_of
from promptsearch.stats.intervals import Interval

RULE = Rule(margin=0.01)


def chosen(**winners):
    baseline = [1] * 50 + [0] * 50
    return choose(rank({n: Contender(*w) for n, w in winners.items()}, baseline, range(100)), RULE)


def test_the_shortest_within_one_standard_error_is_chosen():
    best, close, far = [1] * 80 + [0] * 20, [0] * 5 + [1] * 79 + [0] * 16, [1] * 60 + [0] * 40
    assert chosen(best=(best, 300), close=(close, 200), far=(far, 10)) == "close"
    assert chosen(best=(best, 300), far=(far, 10)) == "best"


def test_a_gain_of_just_the_margin_is_not_worth_a_scoring():
    assert chosen(only=([1] * 51 + [0] * 49, 10)) is None


@pytest.mark.parametrize(
    ("gain", "low", "verdict"),
    [
        (-0.02, -0.1, "regression"),
        (0, -0.1, "tie"),
        (0.01, 0.001, "below_margin"),
        (0.05, 0, "within_noise"),
        (0.05, 0.001, "proposed"),
    ],
)
def test_verdicts(gain, low, verdict):
    assert verdict_of(gain, Interval(low, 1), RULE) == verdict
