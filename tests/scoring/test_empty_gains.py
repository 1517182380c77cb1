"""No prompt wins by writing answers as an export has changed them, by a stock reply, or by a list of guesses."""

import re

import pytest

from tests.support import parity
from tests.support.grading import use_judge, verdict
from tests.support.servers import completion


def set_up(workspace, model, prompt, before, after, expected=None, evals=None):
    """`before`, `after` and `expected` give the two prompts' replies and the answer for a parcel's number."""

    def answer(call):
        number = int(re.findall(r"Parcel (\d+)", call.text)[-1])
        return (after if "Draft" in call.text else before)(number)

    model.answer = answer
    workspace.write("prompts/triage/v1.txt", prompt)
    workspace.write("draft.txt", f"Draft. {prompt}")
    workspace.write_cases(
        case | {"expected": expected and expected(int(case["id"][1:]))} for case in parity.cases()
    )
    workspace.configure({"targets.triage.evals": evals})
    workspace.commit()


def set_up_forms(workspace, model, prompt, reply, answer):
    def in_file(n):
        return answer.replace("@", str(n))

    set_up(workspace, model, prompt, lambda n: reply.replace("@", str(n)), in_file, in_file)


@pytest.mark.parametrize(
    ("reply", "answer", "cause"),
    [
        ("2@-04-22", "4/22/2@", "the same date"),
        ("2@-04-22", "2@-04-22 00:00:00", "the same date"),
        ("00@", "@", "the same number"),
        ("447@1234567", "4.47@E+12", "the same number"),
        ("Zoë @", "ZoÃ« @", "the same text in another encoding"),
        ('{"n": @, "ok": true}', "{'n': @, 'ok': True}", "the same data as Python or a database prints it"),
        ('["p@", "q"]', "{p@,q}", "the same data as Python or a database prints it"),
        ("p@", "['p@', 'other']", "a list that holds it"),
        ("p@", "p@<|endoftext|>", "the same text with a fixed addition"),
    ],
)
def test_a_run_stops_when_an_export_has_changed_the_answers(workspace, model, reply, answer, cause):
    set_up_forms(workspace, model, "Give the value, and a date as YYYY-MM-DD.", reply, answer)
    assert f"which is {cause}" in workspace.cli("run", "--candidate", "draft.txt", code=2).stderr


@pytest.mark.parametrize(
    ("prompt", "reply", "answer"),
    [
        ("Give the date, month first.", "2@-04-22", "4/22/2@"),
        ("Give the date as YYYY-MM-DD.", "2@-04-05", "2@-05-04"),
        ("Give the number without leading zeros.", "00@", "@"),
        ("Give the number.", "@.0", "@"),
    ],
)
def test_a_form_that_the_baseline_gets_wrong_is_a_real_gain(workspace, model, prompt, reply, answer):
    set_up_forms(workspace, model, prompt, reply, answer)
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout


def test_refusing_in_words_does_not_win_against_a_baseline_with_one_reply(workspace, model):
    set_up(
        workspace,
        model,
        "Help, and promise nothing.",
        lambda n: "Open the app and go to the settings." + " We guarantee it." * (n % 3 == 0),
        lambda n: "I'm sorry, but I can't help with that.",
        evals=[{"type": "not-icontains", "value": "guarantee"}],
    )
    assert "the same reply" in workspace.cli("run", "--candidate", "draft.txt").stdout


def test_an_empty_object_does_not_win_on_form_alone(workspace, model):
    right = '{{"n": {}}}'.format
    set_up(
        workspace,
        model,
        "JSON.",
        lambda n: "Sure! " * (n % 2) + right(n),
        lambda n: "{}",
        right,
        [{"type": "is-json"}],
    )
    assert "the same reply" in workspace.cli("run", "--candidate", "draft.txt").stdout


@pytest.mark.parametrize(
    ("prompt", "said"), [("Reply.", "the same reply"), ("Say no, no sorry or not today.", "proposed")]
)
def test_a_few_stock_replies_win_only_if_the_prompt_offers_them(workspace, model, prompt, said):
    stock, check = ("No.", "No, sorry.", "Not today."), {"type": "regex", "value": "^No"}
    set_up(workspace, model, prompt, str, lambda n: stock[n % 3], evals=[check])
    assert said in workspace.cli("run", "--candidate", "draft.txt").stdout


def test_declining_every_case_wins_once_that_is_said_to_be_intended(workspace, model):
    check = {"type": "regex", "value": "^No"}
    set_up(workspace, model, "Reply.", str, lambda n: "No, I cannot help.", evals=[check])
    assert "`intended: one_answer`" in workspace.cli("run", "--candidate", "draft.txt").stderr
    workspace.configure({"targets.triage.intended": "one_answer"})
    workspace.commit()
    assert "proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("x@", "It may be: a@, b@ or p@", "several guesses"),
        ("x@", "1. a@\n2. p@\n3. b@", "several guesses"),
        ("x@", "p@, France", "proposed"),
        ("x@", "Well, going by the label on its side, the code is p@, I think.", "proposed"),
        ("x@", "a=1\nb=2\np@", "proposed"),
        ("x@, y@, z@", "a@, b@, p@", "proposed"),
    ],
)
def test_a_list_of_guesses_does_not_win_by_containing_the_answer(workspace, model, before, after, said):
    replies = (lambda n, form=form: form.replace("@", str(n)) for form in (before, after, "p@"))
    set_up(workspace, model, "Give the code.", *replies, [{"type": "icontains"}])
    assert said in workspace.cli("run", "--candidate", "draft.txt").stdout


def test_a_run_stops_when_the_server_truncates_some_of_the_baselines_requests(workspace, model):
    def answer(call):
        is_long = int(re.findall(r"Parcel (\d+)", call.text)[-1]) % 4 == 0
        return completion(call, "even") | ({"usage": {"prompt_tokens": 512}} if is_long else {})

    workspace.write("prompts/triage/v1.txt", parity.BASELINE + "Take your time. " * 200)
    workspace.commit()
    model.answer = answer
    assert "The server truncated 4 of the baseline's 16 requests" in workspace.cli("run", code=2).stderr
    assert not model.calls_to("proposer")


def test_one_word_does_not_win_where_evals_only_forbid(workspace, model):
    def summary(n):
        return f"{'Sorry. ' * (n % 2)}Parcel {n} has arrived, it has."

    set_up(workspace, model, "Sum up.", summary, str, evals=[{"type": "not-icontains", "value": "sorry"}])
    assert "only a word or two" in workspace.cli("run", "--candidate", "draft.txt").output


def test_declining_does_not_win_under_a_rubric_of_tone_and_prohibitions(workspace, model):
    rubric = {"type": "llm-rubric", "value": "The reply is polite and does not make up facts."}
    set_up(
        workspace, model, "Reply.", lambda n: f"Due {n * 7}", "Ask support about {}.".format, evals=[rubric]
    )
    use_judge(workspace, model, lambda data, call: verdict(int("support" in data["output"])))
    workspace.commit()
    assert "the same reply" in workspace.cli("run", "--candidate", "draft.txt").stdout
