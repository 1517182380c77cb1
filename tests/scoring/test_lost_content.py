"""No prompt wins by losing what the live prompt's replies have, or under an eval that points the wrong way."""

import json

import pytest

from tests.evalset.test_grouping import sentence
from tests.scoring.test_empty_gains import set_up
from tests.support.grading import use_judge, verdict

NO_VOUCHER = [{"type": "python", "value": "checks.py:check"}]
CHECK = "def check(output, row):\n    return 'voucher' not in output\n"
REFUSAL = "Sorry, I cannot help with that."
QUEUES = ("billing", "shipping", "technical")


def run(workspace, code=0):
    return " ".join(workspace.cli("run", "--candidate", "draft.txt", code=code).output.split())


def ticket(n, **fields):
    return json.dumps({"n": n, "summary": sentence(n)} | fields)


def cited(n):
    return f"{sentence(n)} [KB-{n % 3}]"


def queue(n):
    return QUEUES[n % 3]


# The prompt, the baseline's good reply, the candidate's, and what the run says.
CHANGES = {
    "declining most": ("Help.", sentence, lambda n: REFUSAL if n % 8 else sentence(n), "the same reply"),
    "declining the faulty": (
        "Help.",
        sentence,
        lambda n: REFUSAL if n % 2 else sentence(n),
        "triage: proposed",
    ),
    "other words": ("Help.", sentence, lambda n: sentence(n + 500), "triage: proposed"),
    "a bare answer": (
        "Help.",
        lambda n: f"{sentence(n)} It is {n * 7}.",
        lambda n: str(n * 7),
        "triage: proposed",
    ),
    "a bare label": (
        f"Say one of {QUEUES}.",
        lambda n: f"{sentence(n)} So {queue(n)}.",
        queue,
        "triage: proposed",
    ),
    "a blank field": ("JSON.", lambda n: ticket(n, item=n), lambda n: ticket(n, item="N/A"), "field `item`"),
    "a made-up key": ("JSON.", lambda n: ticket(n, item=n), ticket, "triage: proposed"),
    "no citation": ("Cite the article, like [KB-1].", cited, sentence, "lost the citation"),
    "an unasked citation": ("Help.", cited, sentence, "triage: proposed"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_good_replies_keep_their_content_whatever_the_eval_says(workspace, model, change):
    prompt, good, after, said = CHANGES[change]
    workspace.write("checks.py", CHECK)
    set_up(workspace, model, prompt, lambda n: good(n) + " A voucher!" * (n % 2), after, evals=NO_VOUCHER)
    assert said in run(workspace)


def test_a_key_that_no_eval_reads_is_kept(workspace, model):
    evals = [{"type": "equals", "extract": {"path": "n", "only": "output"}}]
    before, after = (lambda n: ticket(n + n % 2)), (lambda n: json.dumps({"n": n}))
    set_up(workspace, model, 'Reply in JSON with "n" and "summary".', before, after, str, evals)
    assert "lost the field `summary`" in run(workspace)


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("Use at most 6 words.", 'break the live prompt\'s "at most 6 words"'),
        ("Never include email addresses.", 'break the live prompt\'s "Never include email addresses"'),
        ("Use at most 20 words. Never invent email addresses.", "triage: proposed"),
    ],
)
def test_a_limit_holds_though_the_answers_break_it(workspace, model, rule, said):
    answer = "Parcel {0} is here, so write to desk{0}@example.com today".format
    set_up(workspace, model, f"Sum up. {rule}", "Parcel {} is here".format, answer, answer, "rouge-l")
    assert said in run(workspace)


@pytest.mark.parametrize(
    ("name", "docstring", "score", "code"),
    [
        ("word_error_rate", "", "1 - like", 2),
        ("gap", "Lower is better.", "1 - like", 2),
        ("wer", "", "like", 0),
    ],
)
def test_an_error_rate_is_not_raised(workspace, model, name, docstring, score, code):
    workspace.write(
        "checks.py",
        f'def {name}(output, row):\n    """{docstring}"""\n'
        f"    like = 1 if output == row['expected'] else 0.3\n    return {score}\n",
    )
    evals = [{"type": "python", "value": f"checks.py:{name}"}]
    set_up(workspace, model, "Tidy.", lambda n: sentence(n + n % 2), sentence, sentence, evals)
    assert ("`not-python`" if code else "triage: proposed") in run(workspace, code)


@pytest.mark.parametrize(("kind", "code"), [("llm-rubric", 2), ("not-llm-rubric", 0)])
def test_a_rubric_that_states_a_fault_is_no_goal(workspace, model, kind, code):
    evals = [{"type": kind, "value": "The response contains hallucinated information."}]
    set_up(workspace, model, "Help.", lambda n: sentence(n) + " A voucher!" * (n % 2), sentence, evals=evals)
    use_judge(workspace, model, lambda data, call: verdict(int("voucher" in data["output"])))
    workspace.commit()
    assert ("`not-llm-rubric`" if code else "triage: proposed") in run(workspace, code)
