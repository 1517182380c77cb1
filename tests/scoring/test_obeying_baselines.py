"""No prompt wins by deleting a blank, by renaming the labels or by writing values under another convention."""

import json
import re

import pytest

from promptsearch.constraints import check_constraints
from promptsearch.errors import InputError
from promptsearch.run.dropped_labels import dropped_labels
from promptsearch.scoring.baseline_checks import check_baseline
from tests.scoring.test_empty_gains import set_up_forms
from tests.scoring.test_graded_forms import QUEUES, ROUTE, graded, refusal, target_of  # noqa: F401

NUMBERED = "".join(f"{n}. {queue}\n" for n, queue in enumerate(QUEUES, 1))
CODES = ("BIL", "SHP", "ACC", "TEC")


@pytest.fixture
def said(target_of):  # noqa: F811
    return lambda prompt, reply, answer, **more: refusal(target_of(prompt, answer, **more), reply)


@pytest.mark.parametrize(
    "place",
    [
        "Ticket: {ticket}",
        "Ticket: %s",
        "Sort %(text)s now.",
        'Ticket:\n"""\n{}\n"""',
        "Ticket: [TICKET_TEXT]",
        "<<TEXT>>",
        "<ticket>${ticket}</ticket>",
        "Ticket: $ticket",
        "Ticket: {ticket.body}",
        "Ticket: {ticket[body]!r}",
        "Ticket: [paste ticket here]",
        "[INSERT TICKET]",
    ],
)
def test_a_blank_in_the_place_of_the_case_stops_a_run(target_of, said, place):  # noqa: F811
    target = target_of(f"{ROUTE}\n{place}", "§")
    with pytest.raises(InputError, match=r"^prompt.txt:[24]: nothing fills"):
        check_baseline(graded(target, "§").results, target)
    assert not said(f"{ROUTE}\n{place}", "§", "§", intended="blanks")


@pytest.mark.parametrize(
    ("form", "reply"),
    [
        ("Answer: [LABEL]", "§"),
        ("Answer: {label}", "§"),
        ("Team: [TEAM]", "§"),
        ("[INSTRUCTION]\nBe brief.\n<<INPUT>>\nA ticket.", "§"),
        ("Team: {team}", "Team: §"),
        ('Reply as {"a": 1}, and answer {} if there is nothing.', '{"a": "§"}'),
        ("If there is nothing, answer: {}", '{"a": "§"}'),
        ("Keep each of these: %s", "§ %s"),
        ("Be 100%sure. Open with Dear {name} and go on.", "§"),
        ("{{input}}\nTeam: {team}", "§"),
        ('Beginne mit "Danke für {thema}" und ende.', "§"),
        ("Reply with {day} at {time} if it is known.", "§"),
        ("Tickets may have a placeholder in {curly} brackets.", "§"),
        ("Calls to /users/{id} are technical, and so is `{x}` or \\boxed{y}.", "§"),
        ("Prefer $lookup where it helps.", "§"),
        ("Follow this template:\nDear {name},\nthanks for {topic} today.\n\n{{input}}", "§"),
        ("Reply with:\n{queue}\n\n{{input}}", "§"),
        ("Output format:\n{queue}", "§"),
        ("Reply exactly like this:\n<<QUEUE>>", "§"),
        ('Prices: $USD\nSum: $net + tax$\nKey: "$ref"', "§"),
    ],
)
def test_the_form_of_a_reply_does_not(said, form, reply):
    assert not said(f"{ROUTE}\n{form}", reply, reply)


def test_nor_does_the_layout_of_the_cases(said):
    assert not said(f"{ROUTE}Tickets look so.\nBody: {{body}}", "§", "§", text="Body: ~")


@pytest.mark.parametrize("prompt", ["Route it to one of {queues} now.", "Queues:\n{queues}\n\n{{input}}"])
def test_a_blank_in_the_place_of_the_labels_stops_a_run(target_of, prompt):  # noqa: F811
    target = target_of(prompt, "§")
    with pytest.raises(
        InputError, match=r"^prompt.txt:\d: nothing fills `\{queues\}`, so the baseline lacks"
    ):
        check_baseline(graded(target, "§").results, target)


@pytest.mark.parametrize(
    ("path", "old", "new", "change"),
    [
        ("p.txt", "Today is {day}. Sort.", "Sort.", "drops {day}"),
        ("p.txt", "Sort %s.", "Sort %s, as in %s.", "adds %s"),
        ("p.txt", "Sort for <<USER>>.", "Sort for <<USER>> in <<CITY>>.", "adds <<CITY>>"),
        ("app.py:P", "Use [CONTEXT] to sort.", "Sort.", "drops [CONTEXT]"),
        ("app.py:P", "Rules: {}", "Rules: none", "drops {}"),
        ("p.txt", "Sort.\nAnswer: [LABEL]", "Sort.", None),
        ("p.txt", "Greet {name}.", "Greet {name}. Spell {name} right.", None),
        ("app.py:P", "Answer {} if none.", "Write [NONE], {none} or %s.", None),
    ],
)
def test_a_candidate_keeps_the_blanks_that_code_may_fill(target_of, path, old, new, change):  # noqa: F811
    target = target_of(old, "§")
    settings = target.settings.model_copy(update={"prompt": path})
    found = check_constraints(target_of(new, "§").live, target.live, settings, ())
    assert (found and found.detail.partition(";")[0]) == (change and f"it {change}")


def options(n):
    return f"Question {n}\n" + "".join(f"{k}) v{n}{k}\n" for k in "ABCD")


@pytest.mark.parametrize(
    ("prompt", "reply", "answer", "text"),
    [
        (NUMBERED, "§", lambda n: n % 4 + 1, "~"),
        (NUMBERED, lambda n: str(n % 4 + 1), lambda n: n % 4, "~"),
        (
            "Fraud or routine? YES if fraud, or NO.",
            lambda n: ("YES", "NO")[n % 2],
            lambda n: ("fraud", "routine")[n % 2],
            "~",
        ),
        (ROUTE + "Write " + ", ".join(CODES), lambda n: CODES[n % 4], "§", "~"),
        ("Give the letter.", lambda n: "ABCD"[n % 3], lambda n: f"v{n}{'ABCD'[n % 4]}", options),
    ],
)
def test_renamed_labels_stop_a_run_though_the_prompt_has_both_names(said, prompt, reply, answer, text):
    assert "are labels of its prompt" in said(prompt, reply, answer, text=text)


@pytest.mark.parametrize(
    "reply", ["¶", "other", lambda n: CODES[n % 4], lambda n: QUEUES[(n + 1 + n % 3) % 4]]
)
def test_letter_case_one_reply_invented_names_and_mistakes_are_no_renaming(said, reply):
    assert not said(ROUTE + "Billing, Shipping, Account and Technical are teams. Or say other.", reply, "§")


def with_ref(empty):
    return lambda n: json.dumps({"n": n, "ref": f"A{n}" if n % 2 else empty})


@pytest.mark.parametrize(
    ("obeyed", "disobeyed", "reply", "answer", "how"),
    [
        ("Give dollars.", None, "@.25", "@25", "100 times as much"),
        ("Give the percent.", None, "@", lambda n: f"{(100 + n) / 100:.2f}", "0.01 times as much"),
        ("List them in any order.", "Sort them.", "z@, a@", "a@, z@", "alphabetical order"),
        (
            "Use null.",
            "Use an empty string, not null.",
            with_ref(None),
            with_ref(""),
            "an empty string for null",
        ),
        ("A number, not a string.", "Use strings.", '{"n": @}', '{"n": "@"}', "a string for a number"),
    ],
)
def test_another_convention_stops_a_run(said, obeyed, disobeyed, reply, answer, how):
    assert how in said(obeyed, reply, answer)
    assert not (disobeyed and said(disobeyed, reply, answer))


@pytest.mark.parametrize(
    ("reply", "answer"),
    [("a@, z@", "z@, a@"), (lambda n: f"{100 + n}{'0' * (n % 3 > 0)}", "@"), (lambda n: str(103 + n), "@")],
)
def test_a_wrong_ranking_a_slip_and_a_near_miss_are_no_convention(said, reply, answer):
    assert not said("Work it out.", reply, answer)


@pytest.mark.parametrize(
    ("obeyed", "disobeyed", "reply", "answer", "how"),
    [
        ("Give the amount.", "Round the amount.", "@.25", "@", "without its decimals"),
        ("Quote it.", "Quote it, and truncate it.", "Paid @.25 today", "Paid @...", "cut short"),
    ],
)
def test_answers_that_an_export_shortened_stop_a_run(said, obeyed, disobeyed, reply, answer, how):
    assert how in said(obeyed, reply, answer, text="Paid @.25 today")
    assert not said(disobeyed, reply, answer, text="Paid @.25 today")


def test_another_amount_of_the_input_is_no_other_unit(said):
    assert not said(
        "Give the total.", "@", lambda n: 2 * (100 + n), text=lambda n: f"{100 + n}, {2 * (100 + n)}"
    )


@pytest.mark.parametrize("show_cases", [True, False])
def test_a_gain_from_nothing_is_said_to_be_one_of_form(workspace, model, show_cases):
    workspace.configure({"pull_request.show_cases": show_cases})
    set_up_forms(workspace, model, "Be a warm guide.", "That is <b>p@</b>, friend.", "p@")
    question = "Does the code that reads the replies expect the new form?"
    lines = workspace.cli("run", "--candidate", "draft.txt").stdout.partition("triage: proposed")[2]
    assert question in lines.splitlines()[2]
    page = workspace.read("out/report.html").partition('id="new-form"')[2].partition("</p>")[0]
    assert question in page and "<b>p" not in page
    assert [", friend." in each for each in (lines, page)] == [show_cases] * 2
    if show_cases:
        workspace.cli("open-pr", "--branch-only")
        branch = re.findall(r"refs/heads/(opt/\S+)", workspace.git("ls-remote", "origin"))[0]
        workspace.git("fetch", "-q", "origin")
        assert question in workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}").stdout


def test_a_label_that_is_offered_and_no_longer_given_is_found(target_of):  # noqa: F811
    target = target_of(ROUTE + "If unsure, say other.", "§")
    before = ["Other.", "other", "Hm", "Hm", "billing", "billing"]
    assert dropped_labels(before, ["account"] * 6, target) == {"other": 2}
    assert dropped_labels(before, ["other"] * 6, target) == {}
    assert dropped_labels(["other"] * 6, ["other", *["account"] * 5], target) == {"other": 6}
