"""The labels that are guarded are those that the evals grade."""

import pytest

ROWS = [{"input": f"What is {n} + {n}?", "queue": "ab"[n % 2], "region": "xy"[n % 3 > 0]} for n in range(60)]


@pytest.mark.parametrize(
    ("body", "helper"),
    [
        ("return output == row['queue']", ""),
        ("return output == SimpleNamespace(**row).queue", ""),
        (
            "return helper.grade(output, **row)",
            "def grade(output, queue, **_):\n    return output == queue\n",
        ),
    ],
    ids=["a key", "an attribute", "a parameter in an imported module"],
)
def test_a_column_that_a_python_eval_reads_is_guarded_and_one_in_its_prose_is_not(load, body, helper):
    load.write("helper.py", helper)
    load.write(
        "checks.py", f"import helper\n\ndef routed(output, row):\n    {body}  # in any region at all\n"
    )
    evalset = load.target(ROWS, evals=[{"type": "python", "value": "checks.py:routed"}]).evalset
    assert sorted(evalset.guarded_labels.values()) == ["$.queue = a", "$.queue = b"]


def test_an_answer_whose_marks_are_blank_is_guarded_whole_as_it_is_graded(load):
    rows = [{"input": "Hello", "expected": "<a> </a>none"}, {"input": "Bye", "expected": "<a> ok </a>"}]
    cases = load.cases(rows, evals=[{"type": "equals", "extract": {"tag": "a"}}])
    assert [dict(case.parts).get("", case.answer) for case in cases] == ["ok", "<a> </a>none"]


def guarded(load, cells, **settings):
    rows = [{"input": f"What is {n} + {n}?", **cells(n)} for n in range(100)]
    return set(load.target(rows, **settings).evalset.guarded_labels.values())


def test_a_column_that_a_rubric_reads_is_guarded(load):
    load.write("rubric.txt", "{% if region == 'x' %}Refuses{% endif %} {{input}} in any queue")
    for value in ("Refuses in {{ region }}, in any queue", "file://rubric.txt"):
        labels = load.target(ROWS, evals=[{"type": "llm-rubric", "value": value}]).evalset.guarded_labels
        assert set(labels.values()) == {"$.region = x", "$.region = y"}


def test_an_optional_field_is_guarded_beside_the_whole_answers(load):
    def cells(n):
        return {"expected": {"queue": "ab"[n % 2], **({} if n % 5 else {"escalate": True})}}

    assert {"$.escalate = true", '{"queue": "a"}'} <= guarded(load, cells, evals="json-match")


def test_a_check_that_repeats_the_answer_adds_no_label(load):
    assert guarded(load, lambda n: {"checks": [f"icontains: {'ab'[n % 2]}"]}) == {"a", "b"}


def test_a_number_is_a_stock_answer_only_when_it_is_very_common(load):
    assert guarded(load, lambda n: {"expected": 0 if n % 3 else n + 1}, evals="numeric") == {"0"}
    assert guarded(load, lambda n: {"expected": n if n % 9 else 10}, evals="numeric") == set()
