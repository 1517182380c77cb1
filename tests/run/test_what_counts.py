"""A gain counts only on cases that no search could read, that are independent, and that stand for the rows."""

import random
import re
from collections import Counter

import pytest
import yaml

from benchmarks.word_lists import word
from tests.support import parity, pool


def sentence(seed, words=7):
    rng = random.Random(str(seed))
    return " ".join(word(rng) for _ in range(words))


def parcels(holdout=48):
    """The parity world, in texts that are long enough to be quoted."""
    return [
        case | {"input": f"{sentence(n)} Parcel {n}"}
        for n, case in enumerate(parity.cases(holdout=holdout), 100)
    ]


def run(workspace, cases, *options, code=0):
    workspace.write_cases(cases)
    workspace.commit()
    return workspace.cli("run", *(options or ("--seeds", "7")), code=code)


def scores(workspace):
    return workspace.json("out/manifest.json")["scores"]


def verify(workspace, code=0):
    workspace.git("fetch", "-q", "origin")
    (branch,) = re.findall(r"refs/heads/(opt/\S+)", workspace.git("ls-remote", "origin"))
    return workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}", code=code)


def assert_verifies(workspace):
    workspace.cli("open-pr", "--branch-only")
    verify(workspace)


def told(model):
    return "\n".join(call.text for call in model.calls_to("proposer"))


FORMS = {
    "turns": lambda shown, asked: [
        {"role": "user", "content": shown["input"]},
        {"role": "assistant", "content": shown["expected"]},
        {"role": "user", "content": asked},
    ],
    "lines": lambda shown, asked: f"Earlier:\n- {shown['input']} => {shown['expected']}\nNew ticket: {asked}",
    "one line": lambda shown, asked: f"Earlier: {shown['input']} => {shown['expected']}. New: {asked}",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("quoted", [8, 0], ids=["holdout cases", "other examples"])
def test_a_holdout_case_that_is_an_example_in_a_seen_case_is_left_out(workspace, model, form, quoted):
    cases = parcels()
    bank = [{"input": sentence(("bank", n), 5), "expected": "odd"} for n in range(5)]
    shown = [*cases[-8:][:quoted], *(bank[n % 5] for n in range(quoted, len(cases)))]
    run(workspace, [case | {"input": form(shown[n], case["input"])} for n, case in enumerate(cases)])
    assert (scores(workspace)["cases"], scores(workspace)["left_out"]) == (48 - quoted, quoted)
    assert_verifies(workspace)


def test_cases_that_are_all_each_others_examples_are_refused_before_any_call(workspace, model):
    cases = random.Random(0).sample(parcels(holdout=32), 64)
    rows = [
        case | {"input": FORMS["turns"](cases[n - 7], "")[:2] + FORMS["turns"](cases[n - 31], case["input"])}
        for n, case in enumerate(cases)
    ]
    assert "use examples that are not cases" in run(workspace, rows, code=2).stderr
    assert not model.calls


@pytest.mark.parametrize("value", ["{}", "file://rubric.txt"])
def test_a_holdout_case_that_a_rubric_quotes_is_left_out(workspace, model, value):
    cases = parcels()
    rubric = "It is right. " + " ".join(f'"{case["input"]}" is {case["expected"]}.' for case in cases[-4:])
    workspace.write("rubric.txt", rubric)
    evals = ["equals", {"type": "llm-rubric", "value": value.format(rubric)}]
    judge = {"model": "judge", "family": "other"}
    workspace.configure({"targets.triage.evals": evals, "models.judge": model_of(workspace) | judge})
    model.answer = lambda call: (
        '{"reason": "ok", "score": 1}' if call.model == "judge" else parity.answer(call)
    )
    run(workspace, cases)
    assert (scores(workspace)["cases"], scores(workspace)["left_out"]) == (44, 4)
    assert_verifies(workspace)


def model_of(workspace):
    return yaml.safe_load(workspace.read("search.yaml"))["models"]["task"]


def test_a_holdout_case_in_a_models_output_does_not_reach_the_proposer(workspace, model):
    cases = parcels()

    def answer(call):
        is_wrong = call.model == "task" and parity.RULE not in call.text and cases[1]["input"] in call.text
        return f"Like this one:\n{cases[-1]['input']}\nit is even" if is_wrong else parity.answer(call)

    model.answer = answer
    run(workspace, cases)
    assert "Like this one" in told(model) and cases[-1]["input"] not in told(model)
    assert scores(workspace)["cases"] == 48


def breaking(number):
    """The better prompt gets this one even parcel wrong."""
    return lambda call: (
        "odd" if parity.RULE in call.text and f"Parcel {number} " in call.text else parity.answer(call)
    )


def common(cases, number, how):
    (case,) = [each for each in cases if each["id"] == f"p{number}"]
    if how == "weight":
        return [each | {"weight": 60 if each is case else 1} for each in cases]
    return [*cases, *(case | ({"id": f"copy{n}"} if how == "ids" else {}) for n in range(59))]


def run_draft(workspace, cases):
    workspace.write("draft.txt", parity.BETTER)
    return run(workspace, cases, "--candidate", "draft.txt")


@pytest.mark.parametrize(
    ("number", "how", "verdict"),
    [
        (100, "rows", "no_candidate"),
        (100, "ids", "no_candidate"),
        (116, "weight", "no_candidate"),
        (140, "rows", "regression"),
        (140, "weight", "regression"),
    ],
)
def test_a_draft_that_breaks_the_commonest_case_is_not_proposed(workspace, model, number, how, verdict):
    model.answer = breaking(number)
    shown = run_draft(workspace, common(parity.cases(holdout=64), number, how)).output
    assert workspace.json("out/manifest.json")["verdict"] == verdict
    assert "counted as often as it occurs" in " ".join(shown.split())


@pytest.mark.parametrize("how", ["rows", "weight"])
def test_a_gain_that_keeps_the_commonest_case_is_proposed_with_both_figures(workspace, model, how):
    run_draft(workspace, common(parity.cases(), 140, how))
    assert (scores(workspace)["gain"], scores(workspace)["gain_over_rows"]) == (0.5, round(16 / 91, 6))
    assert_verifies(workspace)
    assert "Equal rows counted once" in workspace.read("out/pr_body.md")


def test_the_verifier_counts_the_rows_that_the_base_branch_has_now(workspace, model):
    model.answer, cases = breaking(140), parity.cases(holdout=64)
    run_draft(workspace, cases)
    assert_verifies(workspace)
    assert "Equal rows" not in workspace.read("out/pr_body.md")
    workspace.write_cases(common(cases, 140, "rows"))
    workspace.commit()
    assert "counted as often as it occurs" in " ".join(verify(workspace, code=1).output.split())


@pytest.mark.parametrize(("number", "verdict"), [(1100, "regression"), (0, "proposed")])
def test_the_commonest_input_of_a_pool_is_compared(workspace, model, number, verdict):
    pool.use_pool(workspace, model, {"targets.triage.unlabelled.disagreements": 20, "search.seeds": [7]})
    workspace.write_cases(pool.logs([*pool.NUMBERS, *[1100] * 150]), "logs.jsonl")
    workspace.commit()
    model.answer = breaking(number)
    workspace.cli("run")
    pool.label(workspace, pool.filled(workspace))
    assert workspace.json("out/manifest.json")["verdict"] == verdict


@pytest.mark.parametrize(("column", "clusters"), [("from", True), ("topic", False)])
def test_rows_of_one_sender_share_a_split_and_rows_of_one_topic_do_not(workspace, model, column, clusters):
    rows = [
        {
            "input": f"{sentence(n)} Parcel {n // 6}",
            column: sentence(n // 6, 2),
            "expected": ("even", "odd")[n // 6 % 2],
        }
        for n in range(600)
    ]
    shown = run(workspace, rows).output
    assert (f"`{column}` are one cluster" in shown) == clusters
    sizes = Counter(workspace.ledger()[-1]["clusters"]).values()
    assert set(sizes) == ({6} if clusters else {1})
    assert_verifies(workspace)


@pytest.mark.parametrize("shares", ["answer", "word"])
def test_a_column_whose_values_cannot_be_learned_by_heart_ties_nothing(workspace, model, shares):
    def number(n):
        return 2 * n + n // 6 % 2 if shares == "answer" else n

    rows = [
        {
            "input": f"{sentence(n)}{f' in town{n // 6}' * (shares == 'word')} Parcel {number(n)}",
            "desk": sentence(n // 6, 2),
            "expected": ("even", "odd")[number(n) % 2],
        }
        for n in range(600)
    ]
    assert "are one cluster" not in run(workspace, rows).output
    assert set(Counter(workspace.ledger()[-1]["clusters"]).values()) == {1}


@pytest.mark.parametrize(
    ("column", "is_weight"),
    [("Monthly Volume", True), ("tickets_per_day", True), ("word_count", False), ("price_per_month", False)],
)
def test_a_column_of_traffic_is_a_weight(workspace, model, column, is_weight):
    model.answer = breaking(116)
    cases = [each | {column: 60 if each["id"] == "p116" else 1} for each in parity.cases(holdout=64)]
    run_draft(workspace, cases)
    assert (workspace.json("out/manifest.json")["verdict"] == "no_candidate") == is_weight
