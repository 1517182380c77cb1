from collections import Counter

import pytest

from promptsearch.stats.intervals import cases_needed, detectable_gain
from promptsearch.verdict import describe
from promptsearch.verdict.advice import RunFacts
from tests.support.sample_manifest import manifest


@pytest.mark.parametrize(
    ("stored", "changes", "name", "reason", "step"),
    [
        ("skipped", {}, "unproven", "stopped before the holdout", "without `--search-only`"),
        ("skipped", {"finalists": {}}, "skipped", "nothing was searched", "`goal`"),
        ("no_candidate", {"finalists": {}}, "no_candidate", "no seed beat", "read the failing cases"),
        ("proposed", {"finalists": {}}, "unproven", "stopped before the holdout", "without `--search-only`"),
    ],
)
def test_a_search_only_run_is_unproven_only_with_a_winner(stored, changes, name, reason, step):
    view = describe(manifest(verdict=stored, unproven=True, scores=None, **changes))
    assert (view.name, view.is_proposal, view.headline) == (name, False, "")
    assert reason in view.reason and step in view.next_steps[0]


def test_the_advice_draws_on_how_the_search_went():
    run = RunFacts(seeds=3, seeds_out_of_budget=2, trials=5, rejections=Counter(duplicate=3))
    budget, proposer = describe(manifest(verdict="no_candidate", scores=None), run).next_steps
    assert budget == "raise `search.budget`: it ended 2 of 3 seeds"
    assert "repeats itself" in proposer


@pytest.mark.parametrize("tolerance", [None, 0.02])
@pytest.mark.parametrize(
    ("per_group", "step"), [(1, "add holdout cases"), (3, "holdout cases from new groups")]
)
def test_the_advice_never_asks_for_a_handful_of_cases(tolerance, per_group, step):
    cases = cases_needed(0.05, 0.1, -(tolerance or 0)) - 1
    changes = {"gain": 0.05, "cases": cases, "detectable_gain": detectable_gain(cases // per_group)}
    scores, rule = manifest().scores.model_dump() | changes, {"margin": 0.01, "tolerance": tolerance}
    (advice,) = describe(manifest(verdict="within_noise", scores=scores, rule=rule)).next_steps
    assert step in advice and "about 1 " not in advice


def test_a_renderer_escapes_the_new_models_name():
    arm = {"score": 0.8, "tokens": 8, "p95_ms": None, "cost_per_1k_usd": None}
    move = {"to": {"model": "new"}, "old": arm, "unchanged": arm, "tuned": None}
    view = describe(manifest(rule={"margin": 0.01, "tolerance": 0.02}, migration=move), quote="<{}>".format)
    assert view.headline.startswith("moves to <new> and is no worse")


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({"baseline": 0.18, "gain": 0.75}, "the baseline scores only 18.0%"),
        ({"baseline": None, "gain": 0.9}, "the baseline scores 10.0% at most"),
        ({"baseline": 0.45, "gain": 0.45, "evals": {"a": (0.9, 0.9), "b": (0, 0.9)}}, "on one eval"),
        ({"baseline": 0.15, "gain": 0.2}, None),
        ({"baseline": 0.5, "gain": 0.5}, None),
    ],
)
def test_a_leap_from_a_baseline_that_is_almost_never_right_is_doubted(changes, doubt):
    form = describe(manifest(scores=manifest().scores.model_dump() | changes)).new_form
    assert form.doubt.startswith(doubt) if doubt else form is None
