import pytest

from promptsearch.records.terms import Rule
from promptsearch.stats.labels import fallen_labels


def fallen(changes, clustered=False):
    """`changes` gives each label's cases as (lost, won, right on both)."""
    labels, pairs, clusters = {}, [], []
    for label, (lost, won, kept) in changes.items():
        cases = [(1, 0)] * lost + [(0, 1)] * won + [(1, 1)] * kept
        labels[label] = range(len(pairs), len(pairs) + len(cases))
        pairs += cases
        clusters += [label] * len(cases) if clustered else labels[label]
    return [
        each.split("`")[1]
        for each in fallen_labels(labels, *zip(*pairs, strict=True), clusters, Rule(margin=0.01))
    ]


@pytest.mark.parametrize(
    ("changes", "blamed"),
    [
        ({"ok": (0, 20, 60), "fraud": (6, 0, 2)}, ["fraud"]),
        ({"ok": (0, 20, 60), "fraud": (3, 1, 4)}, []),
        ({"ok": (0, 20, 60), "fraud": (2, 0, 0)}, ["fraud"]),
        ({"fraud": (6, 0, 2), **{f"other{n}": (1, 5, 5) for n in range(20)}}, []),
        ({"a": (2, 15, 30), "b": (3, 5, 30), "fraud": (3, 0, 0)}, ["fraud"]),
        ({"fraud": (5, 0, 0), **{f"other{n}": (2, 5, 8) for n in range(30)}}, ["fraud"]),
        ({"a": (0, 30, 9), "b": (0, 9, 9), **dict.fromkeys("vwxyz", (3, 0, 0))}, list("vwxyz")),
        ({"fraud": (3, 0, 0), **{f"other{n}": (1, 2, 2) for n in range(30)}}, []),
        ({"a": (0, 15, 30), "b": (0, 5, 30), "fraud": (2, 0, 0)}, []),
    ],
    ids=[
        "beyond noise",
        "within noise",
        "a constant answer",
        "one of many labels",
        "a rare label collapses",
        "among many labels",
        "several collapse",
        "where every label loses often",
        "two cases",
    ],
)
def test_a_label_falls_only_beyond_noise(changes, blamed):
    assert fallen(changes) == blamed


def test_the_cases_of_one_cluster_count_once():
    assert fallen({"ok": (0, 20, 60), "fraud": (6, 0, 2)}, clustered=True) == []
