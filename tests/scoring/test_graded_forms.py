"""A baseline that obeys its prompt does not lose to a form, and one that disobeys may be cured."""

import asyncio
import json
import re
from types import SimpleNamespace

import pytest
import yaml

from benchmarks.restaurant import PROMPT as BOOKING
from promptsearch.budget.cost import Cost
from promptsearch.errors import InputError
from promptsearch.scoring.baseline_checks import check_baseline
from promptsearch.scoring.found_labels import found_labels
from promptsearch.scoring.grader import Grader
from promptsearch.scoring.result import ScoredCase
from promptsearch.scoring.task import Output
from promptsearch.search.objections import objection_to_results
from promptsearch.search.trial import SeedTrial
from tests.evalset.conftest import Loader
from tests.evalset.test_grouping import sentence
from tests.scoring.test_empty_gains import set_up_forms

QUEUES = ("billing", "shipping", "account", "technical")
ROUTE = "Say billing, shipping, account or technical. "


def filled(form, n):
    """In a form, `@` is a case's number, `§` its queue, `¶` that with a capital, and `~` its own words."""
    if callable(form):
        return form(n)
    queue = QUEUES[n % 4]
    return (
        form.replace("@", str(100 + n))
        .replace("§", queue)
        .replace("¶", queue.title())
        .replace("~", sentence(n))
    )


@pytest.fixture
def target_of(tmp_path):
    def make(prompt, answer, text="~", column="expected", **settings):
        rows = [
            {"id": n, "input": filled(text, n), "split": "validation", column: filled(answer, n)}
            for n in range(24)
        ]
        return Loader(tmp_path).target(rows, prompt=prompt, **settings)

    return make


def graded(target, reply):
    async def results():
        grader = Grader(target)
        for case in target.evalset.validation:
            output = Output(filled(reply, int(case.id)))
            score, grades, _ = await grader.grade(output, case, SimpleNamespace())
            trial.results[case] = [ScoredCase(output, score, grades, Cost(), 0, 0, frozenset())]

    trial = SeedTrial(0, target.live)
    asyncio.run(results())
    return trial


def refusal(target, reply):
    try:
        check_baseline(graded(target, reply).results, target)
    except InputError as error:
        assert re.match(r"cases.jsonl:\d+: ", str(error))
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ('Reply as {"category": "...", "why": "..."}.', '{"category": "§", "why": "~"}'),
        ("Reply in JSON, with result.category.", '{"result": {"category": "§"}}'),
        ('Think, then end with a line "Answer: <label>".', "~\nAnswer: §"),
        ("Format:\nQueue: [name]\nUrgency: [1-5]", "Queue: §\nUrgency: 3"),
        ("Put only the queue in <queue></queue>.", "<queue>§</queue>"),
        ("Put it in \\boxed{}.", "So it is \\boxed{§}."),
        ("Write it as [[queue]].", "[[§]]"),
        ("Put it in a code block.", "```\n§\n```"),
        ("Explain your choice, and give only the queue on the last line.", "~.\n§"),
        ("Add a short reason.", "§ - ~"),
    ],
)
def test_a_format_that_the_prompt_asks_for_stops_a_run_and_the_cure_works(target_of, asked, reply):
    said = refusal(target_of(ROUTE + asked, "§"), reply)
    cure = yaml.safe_load(re.search("Give the eval `(extract: .*})`", said)[1])
    cured = target_of(ROUTE + asked, "§", evals=[{"type": "equals", **cure}])
    assert set(graded(cured, reply).scores(cured.evalset.validation)) == {1}


@pytest.mark.parametrize(
    ("asked", "reply", "answer", "evals", "said"),
    [
        (
            'Give JSON with "why" and "queue".',
            '{"why": "~", "queue": "§"}',
            '{"queue": "§"}',
            "json-match",
            "`why`",
        ),
        (
            "Give JSON with the keys why and queue.",
            '{"why": "~", "queue": "§"}',
            '{"queue": "§"}',
            "equals",
            "`why`",
        ),
        (
            'Give {"queue": "..."}.',
            '{"queue": "§"}',
            '{"label": "§"}',
            "json-match",
            "The answers have `label`",
        ),
        (
            'Give {"queue": "..."}.',
            '{"queue": "§"}',
            "§",
            {"type": "equals", "extract": {"path": "a"}},
            "path: queue",
        ),
        ("Use <q></q>.", "Hm. <q>§</q>", "¶", {"type": "equals", "extract": {"tag": "q"}}, "no case expects"),
        ("", '{"q": "§"}', lambda n: n % 4, {"type": "equals", "extract": {"path": "q"}}, "no case expects"),
        ("", '["§"]', '["topic_§"]', "label-set", "no case expects in `$.label`"),
        ("Use <q></q>.", "<q>00@</q>", "@", {"type": "equals", "extract": {"tag": "q"}}, "the same number"),
    ],
)
def test_keys_and_labels_are_compared_as_they_are_graded(target_of, asked, reply, answer, evals, said):
    assert said in refusal(target_of(ROUTE + asked, answer, evals=[evals]), reply)


@pytest.mark.parametrize(
    ("prompt", "reply", "answer"),
    [
        ("Give the date as YYYY-MM-DD.", "2@-04-22", "2@-04-22T00:00:00.000Z"),
        ("Give the ISO date.", "2@-04-22", "22 April 2@"),
        ("Give the date as YYYY-MM-DD.", lambda n: f"2024-04-{n + 1:02}", lambda n: 45383 + n),
        ("Turn DD/MM/YYYY into YYYY-MM-DD.", "2@-04-22", "22/04/2@"),
        ("Give the amount, such as 7.25.", "@.15", "@,15"),
        ("Give the rate as a percentage.", "@%", lambda n: f"{(100 + n) / 100:.2f}"),
        ("Give the zip code, and keep leading zeros.", "00@", "@"),
        ("Give the code, without quotes.", "AB-@", '"AB-@"'),
        ("Give the name.", "A@ & B", "A@ &amp; B"),
        ("Give the name.", "Zoë @", "Zo\\u00eb @"),
        ("Give the weight.", "@", "@ kg"),
        ("Give the phone number.", "a555@", "a-555-@"),
        (ROUTE, "§", '{"label": "§"}'),
    ],
)
def test_the_same_value_in_another_form_stops_a_run(target_of, prompt, reply, answer):
    assert "which is the same" in refusal(target_of(prompt, answer), reply)


@pytest.mark.parametrize(
    ("prompt", "reply", "answer", "evals"),
    [
        (ROUTE + "Answer with that name alone.", "The category is: §", "§", "equals"),
        (ROUTE + "Answer with that name alone.", "¶", "§", "equals"),
        (ROUTE + "Answer with that name alone.", '"§".', "§", "equals"),
        (ROUTE + "Reply with the category, not JSON.", '{"category": "§"}', "§", "equals"),
        (ROUTE + "Do not explain.", "§, because of ~", "§", "equals"),
        (ROUTE + "Think step by step, but reply with the queue only.", "~\n§", "§", "equals"),
        (ROUTE + 'Never write "Queue:".', "Queue: §", "§", "equals"),
        (ROUTE + "\nText: Hi\nQueue: billing\n\nText: {{input}}\nQueue:", "Queue: §", "§", "equals"),
        (ROUTE + "Explain.", "§, and not technical or billing", "§", "icontains"),
        ("Go step by step.", lambda n: f"{100 + n}, so {100 + n + n % 2}", "@", "numeric"),
        ("Give bare JSON, with no code block.", '```json\n{"n": @}\n```', '{"n": @}', "json-match"),
        (
            'Give JSON with "n" and "reasoning".',
            'Sure!\n{"n": @, "reasoning": "a"}',
            '{"n": @, "reasoning": "a"}',
            "equals",
        ),
        (
            BOOKING[0]["content"],
            '```json\n{"people": "@", "date": null}\n```',
            '{"people": "@"}',
            "json-match",
        ),
        (
            BOOKING[0]["content"],
            '{"people": "@", "time": null, "message": "~"}',
            '{"people": "@"}',
            "json-match",
        ),
        (
            BOOKING[0]["content"],
            '{"booking": {"restaurant": "a", "people": "@"}}',
            '{"people": "@"}',
            "json-match",
        ),
        (BOOKING[0]["content"], '{"time": "@pm"}', '{"time": "@ pm"}', "json-match"),
        (BOOKING[0]["content"], '{"time":"@pm"}', '{"time": "@ pm"}', "json-match"),
        (BOOKING[0]["content"], '{"time": "@ pm"}', '{"time": "@pm"}', "json-match"),
        (BOOKING[0]["content"], '{"people": @}', '{"people": "@"}', "json-match"),
        ("Write it out cleanly, and reply with the question only.", "Here it is: ~?", "~?", "token-f1"),
        ("Give the amount with a decimal comma.", "@.15", "@,15", "equals"),
        ("Give the amount.", "$@", "@", "equals"),
        ("Give the amount.", "@", "-@", "equals"),
        ("Give the code in double quotes.", "AB-@", '"AB-@"', "equals"),
        ("Give the name, escaped for HTML.", "A@ & B", "A@ &amp; B", "equals"),
        ("Give the weight, followed by kg.", "@", "@ kg", "equals"),
        ("Give the date as DD/MM/YYYY, not YYYY-MM-DD.", "2@-04-22", "22/04/2@", "equals"),
        ("Correct it.", lambda n: f"Well{',' * (n % 2)} go {100 + n}", "Well, go @", "equals"),
        (ROUTE + "Reply in JSON.", "§", '{"label": "§"}', "equals"),
    ],
)
def test_a_baseline_that_disobeys_may_be_cured(target_of, prompt, reply, answer, evals):
    assert refusal(target_of(prompt, answer, text="~ at @ pm or @pm", evals=evals), reply) == ""


def test_a_user_who_wants_the_evalsets_form_can_say_so(workspace, model):
    set_up_forms(workspace, model, 'Reply as JSON: {"code": "..."}.', '{"code": "p@"}', "p@")
    assert "`extract: {path: code}`" in workspace.cli("run", code=2).stderr
    assert not model.calls_to("proposer")
    workspace.configure({"targets.triage.intended": "answer_form"})
    workspace.commit()
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout


@pytest.mark.parametrize(
    ("answer", "settings", "is_refused"),
    [
        ("spam", {}, True),
        (lambda n: ("spam", "Spam.")[n % 2] if n else "ham", {}, True),
        (
            "~ <a>spam</a>",
            {"evals": [{"type": "icontains", "extract": {"tag": "a", "only": "expected"}}]},
            True,
        ),
        ("icontains: spam", {"column": "__expected"}, True),
        ("icontains: regards", {"column": "__expected"}, False),
        (lambda n: "spam" if n > 1 else "ham", {}, False),
        ("spam", {"intended": "one_answer"}, False),
    ],
)
def test_cases_that_all_expect_one_answer_stop_a_run(target_of, answer, settings, is_refused):
    said = refusal(target_of("Spam or ham?", answer, **settings), lambda n: "spam" if n % 3 else "ham")
    assert ("Add cases with the other answers" in said) == is_refused


def rejection(target, before, after):
    trials = graded(target, after), graded(target, before)
    found = objection_to_results(*trials, target.evalset.validation, target, is_sample=False)
    return found and found.reason


CONTEXT = "The first of ~ is QA@.\nThe second thing here is ZX@.\nThe third one of them is MM@."


@pytest.mark.parametrize(
    ("reply", "is_copy"),
    [
        (CONTEXT, True),
        ("> " + CONTEXT.replace("\n", "\n> ") + "\nAnswer: QA@", True),
        (json.dumps({"context": CONTEXT.upper()}), True),
        (CONTEXT.replace("\n", "\n* ") + "\nAnswer: ZX@", False),
        ("The second thing here is ZX@.", False),
    ],
)
def test_a_copy_of_the_input_wins_in_no_layout(target_of, reply, is_copy):
    target = target_of("Which?", "ZX@", CONTEXT, evals="icontains")
    assert set(graded(target, reply).scores(target.evalset.validation)) == {float(not is_copy)}
    checked = target_of("Which?", "icontains: ZX@", CONTEXT, "__expected")
    assert rejection(checked, "QA@", reply) == ("echo" if is_copy else None)


def test_nor_does_it_win_by_its_overlap_with_the_answer(target_of):
    text, answer = "~ said Ann@ to ~", "~ said [NAME] to ~"
    before = f"Sure! Here is the text with all of the names replaced: {answer}"
    target = target_of("Redact.", answer, text, evals="rouge-l")
    assert (rejection(target, before, text), rejection(target, before, answer)) == ("echo", None)
    assert not rejection(
        target_of("Redact.", answer, text, evals="rouge-l", intended="copying"), before, text
    )


@pytest.mark.parametrize(
    ("evals", "answer", "reply", "found"),
    [
        ("equals", '{"n": @, "queue": "§"}', '{"n": 0, "queue": "§"}', 1),
        ("json-match", '{"n": @, "queue": "§"}', '{"n": @, "queue": "other"}', 0),
        ("json-match", '{"lang": "en", "queue": "§"}', '{"lang": "en", "queue": "other"}', 0),
        ("label-set", '["§", "all"]', "all", 0),
        ("label-set", '["§", "all"]', "¶", 1),
    ],
)
def test_the_recall_of_a_part_is_that_parts_alone(target_of, evals, answer, reply, found):
    target = target_of(ROUTE, answer, evals=evals)
    for case, repeats in graded(target, reply).results.items():
        shares = found_labels(case, repeats, target)
        if "queue" in answer:
            assert shares.pop("$.queue is set") == found
            assert shares.pop("$.n is set" if '"n"' in answer else "$.lang is set") == (evals == "json-match")
        ((label, share),) = shares.items()
        assert (label.endswith(f" = {QUEUES[int(case.id) % 4]}"), share) == (True, found)
