import pytest

from benchmarks import few_labels
from promptsearch.stats.labels import losing_labels
from promptsearch.stats.pool import stopping_point


def test_the_stop_is_just_after_the_wanted_disagreement():
    differs = [False, True, False, True, True]
    assert [stopping_point(differs, wanted) for wanted in (1, 2, 3, 4)] == [2, 4, 5, None]


@pytest.mark.parametrize("share", [0.1, 1])
def test_no_number_of_labels_passes_a_no_better_prompt_too_often(share):
    assert 0.02 < max(few_labels.exact_rate(labels, share) for labels in range(10, 70)) <= 0.03


def test_disagreements_prove_what_as_many_random_labels_do_not():
    assert few_labels.rates(few_labels.independent, 0.1, 0.05, 200)[0] > 0.9
    assert few_labels.rate_with_random_labels(0.1, 0.05, 200) < 0.2


def test_a_label_that_only_loses_is_a_breach_whatever_the_others_win():
    labels = {"refund": range(8), "billing": range(8, 60)}
    baseline, proposed = [1] * 8 + [0] * 52, [0] * 8 + [1] * 52
    assert losing_labels(labels, baseline, proposed, range(60)) == [
        "on inputs labelled `refund` it loses 8 disagreements and wins 0"
    ]
    assert losing_labels(labels, baseline, proposed, [0] * 8 + [*range(8, 60)]) == []
