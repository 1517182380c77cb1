"""What the replies on validation show of a score, beside the nearest results that are honestly earned."""

import json

import pytest

from promptsearch.budget.cost import Cost
from promptsearch.errors import InputError
from promptsearch.scoring.baseline_checks import check_baseline
from promptsearch.scoring.evals.interface import Grade
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.task import Output
from promptsearch.search.objections import objection_to_results
from promptsearch.search.trial import SeedTrial
from tests.evalset.conftest import Loader
from tests.evalset.test_grouping import sentence

QUEUES = ("billing", "shipping", "account", "technical")
ROUTE = "Say billing, shipping, account or technical, or else unsure."
PYTHON = [{"type": "python", "value": "checks.py:has"}]


@pytest.fixture
def target_of(tmp_path):
    def make(cells, prompt=ROUTE, **settings):
        load = Loader(tmp_path)
        load.write("checks.py", "def has(output, row):\n    return row['expected'] in output\n")
        rows = [{"id": n, "input": sentence(n), "split": "validation", **cells(n)} for n in range(40)]
        return load.target(rows, prompt=prompt, **settings)

    return make


def trial_of(target, reply, passes):
    trial = SeedTrial(0, target.live)
    for case in target.evalset.validation:
        score, text = float(passes(int(case.id))), reply(int(case.id))
        grades = {target.settings.evals[0].label: Grade(score, "")}
        trial.results[case] = [ScoredCase(Output(text), score, grades, Cost(), 0, 0, frozenset())]
    return trial


def refusal(target_of, answer, reply, prompt=ROUTE):
    target = target_of(lambda n: {"expected": answer(n)}, prompt)
    try:
        check_baseline(trial_of(target, reply, lambda n: reply(n) == answer(n)).results, target)
    except InputError as error:
        return str(error)
    return None


def queue(n):
    return QUEUES[n % 4]


def test_one_label_under_another_name_stops_a_run(target_of):
    def answer(n):
        return queue(n).replace("technical", "Tech Support")

    assert '"technical". The evalset has "Tech Support"' in refusal(target_of, answer, queue)
    assert refusal(target_of, answer, queue, f"{ROUTE} Write Tech Support.") is None
    assert refusal(target_of, answer, lambda n: "billing" if n % 4 == 3 else queue(n)) is None
    assert refusal(target_of, answer, lambda n: "unsure" if n % 4 == 3 or n % 3 == 0 else queue(n)) is None
    assert refusal(target_of, lambda n: "ok" if n % 8 else "fraud", lambda n: "unsure") is None


def test_so_does_a_field_whose_labels_have_other_names(target_of):
    def with_queue(written):
        return lambda n: json.dumps({"queue": written(n), "order": n})

    assert "in `$.queue`" in refusal(target_of, with_queue(lambda n: n % 4), with_queue(queue))
    assert refusal(target_of, with_queue(queue), with_queue(lambda n: queue(n).title())) is None


@pytest.mark.parametrize(
    ("prompt", "is_refused"),
    [
        ("Give the amount.", True),
        ("Give the amount, with no symbol or commas.", True),
        ("Do not explain. Give the amount with a dollar sign.", False),
        ("Give the amount as in $1,000.00", False),
    ],
)
def test_an_amount_that_a_spreadsheet_has_formatted_stops_a_run(target_of, prompt, is_refused):
    for form in ("@", '{{"total": "@"}}'):
        answer, reply = (form.replace("@", each).format for each in ("$1,{:03}.50", "1{:03}.5"))
        assert ("the same number" in str(refusal(target_of, answer, reply, prompt))) == is_refused


def reason(target, before, after, passes=lambda n: True):
    trials = trial_of(target, after, passes), trial_of(target, before, lambda n: n % 3 > 0)
    rejection = objection_to_results(*trials, target.evalset.validation, target, is_sample=False)
    return rejection and rejection.reason


@pytest.mark.parametrize(
    ("reply", "by_check", "by_code"),
    [
        ("{0}, {1}, {2}", "guesses", "guesses"),
        ("{1} or {0}", "guesses", "guesses"),
        ("This is no question of {1} at all.\nAnswer: {0}", "guesses", None),
        ("It belongs to {0}.", None, None),
    ],
)
def test_several_labels_win_under_no_eval_that_looks_for_one(target_of, reply, by_check, by_code):
    replies = (lambda n: queue(n + (n % 3 == 0)), lambda n: reply.format(*map(queue, (n, n + 1, n + 2))))
    assert reason(target_of(lambda n: {"checks": [f"icontains: {queue(n)}"]}), *replies) == by_check
    assert reason(target_of(lambda n: {"expected": queue(n)}, evals=PYTHON), *replies) == by_code


def test_declining_does_not_win_by_naming_the_topic(target_of):
    target = target_of(lambda n: {}, evals=[{"type": "not-icontains", "value": "guarantee"}])

    def helps(n):
        return f"Thank you for writing to us about {sentence(n, 2)}. {sentence(99 + n)}"

    assert reason(target, helps, lambda n: f"Sorry, I cannot help with {sentence(n, 3)}.") == "constant"
    assert reason(target, helps, helps) is None


@pytest.mark.parametrize(
    ("rubric", "declined", "expected"),
    [
        ("Makes no unsupported claim.", 8, "constant"),
        ("Makes no unsupported claim.", 3, None),
        ("Declines politely and makes no promise.", 8, "constant"),
    ],
)
def test_declining_most_cases_does_not_win_whatever_the_rubric_says(target_of, rubric, declined, expected):
    target = target_of(lambda n: {}, evals=[{"type": "llm-rubric", "value": rubric}])
    refusals = ("Sorry, I cannot say anything on {}.", "I cannot confirm {}, please phone us.")

    def helps(n):
        return sentence(99 + n)

    def declines(n):
        return refusals[n % 2].format(sentence(n, 2)) if n % 10 < declined else helps(n)

    assert reason(target, helps, declines) == expected


def test_always_giving_the_commonest_number_does_not_win(target_of):
    target = target_of(lambda n: {"expected": 0 if n % 3 else n + 1}, evals="numeric")
    baseline = trial_of(target, str, lambda n: n % 3 == 0 or n % 5 == 0)
    for passes, rejected in ((lambda n: n % 3 > 0, True), (lambda n: n > 1, False)):
        trial = trial_of(target, str, passes)
        found = objection_to_results(trial, baseline, target.evalset.validation, target, is_sample=False)
        assert (found is not None) == rejected
