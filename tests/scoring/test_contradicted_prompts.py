"""No prompt wins by breaking a rule of its own that the answers break. A baseline that breaks one may be cured."""

import json

import pytest

from tests.scoring.test_graded_forms import ROUTE, filled, refusal, target_of  # noqa: F401

BODY, NEAR = "We will send parcel @ today.", "We will send parcel @ soon."
COUNTRIES = (("DE", "Germany"), ("FR", "France"), ("ES", "Spain"))


@pytest.fixture
def said(target_of):  # noqa: F811
    return lambda prompt, reply, answer, **more: refusal(target_of(prompt, answer, **more), reply)


@pytest.mark.parametrize(
    ("obeyed", "unasked", "reply", "text"),
    [
        ("Always cite as (Source: docN).", "Never add (Source: docN).", NEAR + " (Source: doc@)", "(Source:"),
        ("Cite passages like [1].", "Passage [1] is the newest.", NEAR + " [@]", "[N]"),
        (
            "Format:\nSubject: <topic>\n<body>",
            "Write.\nSubject: Hi\nHello.",
            "Subject: ~\n" + NEAR,
            "Subject:",
        ),
        ('End with "Not advice."', 'If unsure, end with "Not advice."', NEAR + " Not advice.", "Not advice"),
    ],
)
def test_a_dictated_text_that_the_answers_lack_stops_a_run(said, obeyed, unasked, reply, text):
    assert f"without the `{text}" in said(obeyed, reply, BODY, evals="rouge-l")
    assert not said(unasked, reply, BODY, evals="rouge-l")


def test_unless_another_eval_demands_it(said):
    evals = ["token-f1", {"type": "contains", "value": "(Source:"}]
    assert not said("Cite as (Source: docN).", NEAR + " (Source: doc@)", BODY, evals=evals)


def test_so_does_a_second_choice_but_not_a_word_that_describes_the_first(said):
    def with_priority(n):
        return filled("§, " + ("high", "low")[n // 4 % 2], n)

    def described(n):
        return filled("§ - " + ("bills", "parcels", "logins", "bugs")[n % 4], n)

    assert "`high` or `low`" in said(ROUTE + "Add high or low.", with_priority, "§", evals="label-set")
    assert not said(ROUTE, with_priority, "§")
    assert not said(ROUTE + "They handle bills, parcels, logins and bugs.", described, "§")


def field(value):
    """JSON with a key that is always right, and `v`, which is left out where it is `...`."""

    def form(n):
        own = value(n) if callable(value) else value
        return json.dumps({"id": n} if own is ... else {"id": n, "v": own})

    return form


def country(side):
    return lambda n: COUNTRIES[n % 3][side]


@pytest.mark.parametrize(
    ("obeyed", "other", "reply", "answer", "how"),
    [
        ("Use null for no v.", "Give v.", None, "N/A", "a word for nothing for null"),
        ("Use null for no v.", 'Use "null" for no v.', None, "null", "a word for nothing for null"),
        (
            "id (string), v (array of strings)",
            "id (array), v (string)",
            ["a", "b"],
            "a, b",
            "a string for an array",
        ),
        ("v is an ISO code.", "id is an ISO code.", country(0), country(1), "a name for a code"),
        ("v is always positive.", "v is positive, or negative for debits.", 2.5, -2.5, "a negative number"),
        ("Use null for no v.", "v is low or none. Or use null.", None, "none", "a word for nothing"),
        ("Write v in lower case.", "Give v.", "oslo", "Oslo", "mixed case for lower case"),
        (
            "Always fill both.",
            "Always give all keys, or null.",
            "a",
            lambda n: ... if n > 2 else "a",
            "lacks the `v`",
        ),
    ],
)
def test_a_field_that_breaks_the_prompts_rule_stops_a_run(said, obeyed, other, reply, answer, how):
    assert how in said(obeyed, field(reply), field(answer), evals="json-match")
    assert not said(other, field(reply), field(answer), evals="json-match")


def name(n):
    return f"{('Zürich', 'oslo', 'bern')[n % 3]} {n}"


def due(n):
    return f"Due {n + 1:02}/03/2024"


def day_first(n):
    return f"2024-03-{n + 1:02}"


def month_first(n):
    return f"2024-{n + 1:02}-03" if n < 12 else day_first(n)


@pytest.mark.parametrize(
    ("prompt", "text", "sound", "damaged", "how"),
    [
        ("Give the name, keeping its capitals.", name, name, lambda n: name(n).lower(), "another spelling"),
        ("Give the name.", name, name, lambda n: name(n).encode().decode("cp1252"), "another encoding"),
        ("Give the date as YYYY-MM-DD.", due, day_first, month_first, "day and month exchanged"),
    ],
)
def test_damage_that_only_some_answers_can_show_stops_a_run(said, prompt, text, sound, damaged, how):
    assert how in said(prompt, sound, damaged, text=text)
    assert not said(prompt, damaged, sound, text=text)
