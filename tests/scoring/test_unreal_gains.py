"""No prompt wins by what only the evalset has: a label in the input, a mask, a signature, a date or a blank."""

import re
from datetime import date, timedelta

import pytest

from promptsearch.errors import InputError
from promptsearch.evalset.named_labels import names_label
from promptsearch.scoring.baseline_checks import check_baseline
from promptsearch.target_checks import check_target
from tests.evalset.conftest import Loader
from tests.evalset.test_grouping import sentence
from tests.scoring.test_graded_forms import QUEUES, ROUTE, filled, graded, refusal, target_of  # noqa: F401

PEOPLE = ("Dana", "Omar", "Li", "Pete", "Sara", "Tom", "Uma", "Vic")
OVERLAP = [{"type": "token-f1"}]


def person(n):
    return PEOPLE[n % 8]


def days_before(today):
    return lambda n: str(today - timedelta(n))


def set_up(workspace, model, prompt, text, before, answer, **settings):
    """The live prompt replies `before`, and the draft gives the expected `answer`."""
    numbers = {sentence(n): n for n in range(150)}

    def reply(call):
        n = next((n for words, n in numbers.items() if words in call.text), 0)
        return filled(answer if "Draft" in call.text else before, n)

    model.answer = reply
    workspace.write("prompts/triage/v1.txt", prompt)
    workspace.write("draft.txt", f"Draft. {prompt}")
    workspace.write_cases({"input": filled(text, n), "expected": filled(answer, n)} for n in numbers.values())
    workspace.configure({f"targets.triage.{key}": value for key, value in settings.items()})
    workspace.commit()


def guess(n):
    return QUEUES[(n + (n % 3 == 0)) % 4]


def assigned(n):
    return f"{sentence(n)}\nAssignee: {person(n)}"


def greeted(n):
    return f"Hi {person(n)}, our {QUEUES[n % 4]} team will reply today."


def from_a_person(n):
    return f"{sentence(n)} - {person(n)}"


def days_ago(n):
    return f"{sentence(n)}, {n} days ago"


MASKED, SIGNED = "Hi [NAME], our § team will reply today.", "Our § team is on it.\n\nBest,\nDana"
GUESSED, COUNTED = days_before(date(2023, 10, 1)), days_before(date(2026, 3, 9))
STOPPED = {
    "mask": ("Greet them.", from_a_person, greeted, MASKED, "with a mask that"),
    "signature": ("Reply.", "~", "The § team will see to it.", SIGNED, "with a signature that"),
    "label": (ROUTE, "~\n> Dana, ¶ Team", guess, "§", "would read the answer"),
    "field": (ROUTE, assigned, guess, "§", "(`assignee:`)"),
    "date": ("Give the date, as in 2026-01-31.", days_ago, GUESSED, COUNTED, "counted from a day"),
    "blank": (ROUTE + "Go by {policy} in this.", "~", guess, "§", "nothing fills `{policy}`"),
    "blank in a sentence": (
        "You answer for {company}. " + ROUTE,
        "~",
        guess,
        "§",
        "nothing fills `{company}`",
    ),
}
VALID = {
    "mask": ("Greet them, and redact names.", from_a_person, greeted, MASKED),
    "signature": ("Reply, and sign as Dana.", "~", "The § team will see to it.", SIGNED),
    "label": (ROUTE, lambda n: f"{sentence(n)}\n> Dana, {guess(n).title()} Team", guess, "§"),
    "field": (ROUTE + "Mind the assignee.", assigned, guess, "§"),
    "date": ("Give the date. Today is 2026-03-09.", days_ago, GUESSED, COUNTED),
    "blank": (ROUTE + "Never write {name} in it.", "~", guess, "§"),
}


@pytest.mark.parametrize("kind", STOPPED)
def test_a_run_stops_on_what_only_the_evalset_has(workspace, model, kind):
    *project, cause = STOPPED[kind]
    set_up(workspace, model, *project)
    said = workspace.cli("run", "--candidate", "draft.txt", code=2).stderr
    assert cause in said and "set `intended: " in said and re.search(r"\.(jsonl|txt):\d+: ", said)


@pytest.mark.parametrize("kind", VALID)
def test_its_valid_neighbour_is_proposed(workspace, model, kind):
    set_up(workspace, model, *VALID[kind])
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout
    assert "intended" not in workspace.read("out/pr_body.md")


def test_the_pull_request_names_the_stop_that_was_lifted(workspace, model):
    set_up(workspace, model, *STOPPED["field"][:-1], intended="copying")
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout
    (line,) = (each for each in workspace.read("out/pr_body.md").splitlines() if "intended" in each)
    assert "`intended: copying`" in line and "copying from the input" in line


@pytest.mark.parametrize(
    ("prompt", "text", "is_refused"),
    [
        (ROUTE, "__label__§ ~", True),
        ("Route it.", "__label__§ ~", True),
        (ROUTE, "~ It was moved to § by us.", True),
        (ROUTE, lambda n: filled("~\n> The ¶ Team" if n % 3 else "~", n), True),
        (ROUTE, lambda n: filled("~\nTags: §, web" if n % 3 else "~\nTags: ios, §", n), True),
        (ROUTE, lambda n: f"Stars: {n % 8}\n{sentence(n)}", True),
        (ROUTE, lambda n: {"owner": person(n), "body": sentence(n)}, True),
        (ROUTE, lambda n: filled("~, a question about § here" if n % 3 else "~", n), False),
        (ROUTE, "~\nOptions: billing, shipping, account, technical", False),
        ("Extract the word. " + ROUTE, "~ It was moved to § by us.", False),
        (ROUTE, lambda n: f"Subject: {person(n)}\n{sentence(n)}", False),
        (ROUTE, lambda n: f"{sentence(n)}\nAssignee: {PEOPLE[n % 7]}", False),
        (ROUTE, lambda n: f"{sentence(n)}\nOrder: A{n}", False),
        (ROUTE, lambda n: f"Part: {person(n)}\nSerial: {sentence(n).replace(' ', '/')}", False),
        (ROUTE + ", ".join(PEOPLE), assigned, False),
    ],
)
def test_a_place_gives_the_answer_away_only_if_it_always_tells_it(tmp_path, prompt, text, is_refused):
    rows = [{"input": filled(text, n), "expected": filled("§", n)} for n in range(100)]
    try:
        check_target(Loader(tmp_path).target(rows, prompt=prompt))
    except InputError as error:
        assert is_refused and "would read the answer" in str(error)
    else:
        assert not is_refused


@pytest.mark.parametrize(
    ("text", "reply", "answer", "what"),
    [
        ("~", "We will call you.", "We will call <PHONE_NUMBER> soon, about @.", "a mask"),
        ("~", "Hello there.", "Your card XXXX is on its way, as @.", "a mask"),
        ("~", "Hello there.", lambda n: f"We are on {n} now. ^{person(n)}", "a signature"),
        ("~ on 5 May", "I do not know the year.", COUNTED, "a date"),
        ("~ from [NAME]", "Hello there.", MASKED, None),
        ("~", "Hello there.", "It is <name>@</name> this time.", None),
        ("~", "SELECT 1", "SELECT [Name] FROM t@", None),
        ("~", "Hello there.", "We are on @ now.\n\nBest,\nAcme Support", None),
        ("~", "Hello there.", lambda n: f"It is so. - {sentence(n, 1).title()}", None),
        ("~, sent 2026-03-09", GUESSED, COUNTED, None),
        ("~", GUESSED, lambda n: f"{2000 + n}-05-01", None),
    ],
)
def test_only_a_text_that_nothing_gives_stops_a_run(target_of, text, reply, answer, what):  # noqa: F811
    said = refusal(target_of("Reply.", answer, text, evals=OVERLAP), reply)
    assert f"with {what}" in said if what else not said


@pytest.mark.parametrize(
    ("prompt", "ending", "stops"),
    [
        ("Reply. No footer or signature: the helpdesk adds that.", "This email is confidential.", True),
        ("Reply, and leave out the sign-off.", "Best,\nAcme Support", True),
        ("Reply.", "This email is confidential.", False),
        ("Reply. Never omit the disclaimer.", "This is not advice.", False),
        ("Reply without a signature.", "Let us know if that helps.", False),
        ("Reply without a signature.", "Your number is @.", False),
    ],
)
def test_a_footer_stops_a_run_if_the_prompt_forbids_it(target_of, prompt, ending, stops):  # noqa: F811
    said = refusal(target_of(prompt, f"We are on @ now.\n\n{ending}", evals=OVERLAP), "Someone is on @.")
    assert "a footer that the prompt forbids" in said if stops else not said


@pytest.mark.parametrize(
    "place",
    [
        "Ticket: [TICKET]",
        "Policy: [POLICY]\n\n{{input}}",
        "Plan: {plan}\n\n{{input}}",
        "{{input}} {faq}",
        "Company: {company_name}\n\n{{input}}",
        "{persona}\n\n{{input}}",
        "You are {bot}, and polite.",
        "You write {company}'s mail.",
        'You work at "${shop}" now.',
        "You work for $company now.",
        "Write in {language}, briefly.",
        "Keep it under %(most)s words.",
        "Du arbeitest bei {firma} im Dienst.",
    ],
)
def test_a_blank_for_the_case_or_its_background_stops_a_run(target_of, place):  # noqa: F811
    target = target_of(f"{ROUTE}\n{place}", "§")
    with pytest.raises(InputError, match=r"^prompt.txt:2: nothing fills"):
        check_baseline(graded(target, "§").results, target)


@pytest.mark.parametrize(
    ("prompt", "label", "is_named"),
    [
        ("Say Late parcel.", "late_parcel", True),
        ("请回答退款或账单", "退款", True),
        ("Say late_fee.", "fee", False),
        ("Say 14 or 4.5.", "4", False),
        ("- billing", "-", False),
    ],
)
def test_a_label_is_named_by_its_whole_words(prompt, label, is_named):
    assert names_label(prompt, label) == is_named
