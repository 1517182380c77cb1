"""A judge's grade is read on the scale that it meant, and rests on what the rubric refers to."""

import json

import pytest

from promptsearch.scoring.evals.own_scale import may_state_a_scale
from tests.run.test_cheaper import propose
from tests.support import parity
from tests.support.applications import use_application
from tests.support.grading import grades, use_judge, use_outputs, verdict


def rubric(value, **settings):
    return [{"type": "llm-rubric", "value": value, **settings}]


def on_one_to_five(data, call):
    """The output is its own grade. The judge keeps to the rubric's scale until it is told how to convert."""
    grade = int(data["output"])
    return verdict((grade - 1) / 4 if "convert" in call.text else grade)


@pytest.mark.parametrize("value", ["From 1 (useless) to 5 (excellent).", "1〜5で評価", "Stars out of 5"])
def test_the_worst_grade_of_a_rubrics_own_scale_is_not_full_marks(workspace, model, value):
    use_outputs(workspace, model, rubric(value), [{"says": "1"}, {"says": "1"}])
    use_judge(workspace, model, on_one_to_five)
    assert [score for score, _ in grades(workspace, 2)] == [0, 0]


def test_a_scale_in_words_is_known_by_the_judges_other_grades(workspace, model):
    rows = [{"says": grade} for grade in "3151"]
    use_outputs(workspace, model, rubric("From one to five"), rows)
    use_judge(workspace, model, on_one_to_five)
    assert [score for score, _ in grades(workspace, 4)] == [0.5, 0, 1, 0]


def test_full_marks_stand_when_the_judge_meant_them(workspace, model):
    use_outputs(workspace, model, rubric("Has 1 to 3 sentences"), [{"says": "Hi"}])
    use_judge(workspace, model, lambda data, call: verdict(1))
    assert grades(workspace, 1) == [(1, "")]


@pytest.mark.parametrize(
    "criteria", ["Is polite", "1. Is polite\n2. Has 3 steps", "0 if rude, else 1 or 0.5"]
)
def test_an_ordinary_rubric_costs_no_second_call(criteria):
    assert not may_state_a_scale(criteria)


def with_references(workspace, model, evals, lacks=lambda data: None, checks=None):
    """`lacks(data)` is what the judge answers when it is asked what it is missing."""

    def judge(data, call):
        if '"missing"' in call.messages[0]["content"]:
            return json.dumps({"missing": lacks(data)})
        return verdict(int(data["output"] in data["expected"]))

    cells = {"agent_reply": "We are on it.", "response": "It was logged.", "checks": checks}
    workspace.write_cases(case | cells for case in parity.cases())
    use_judge(workspace, model, judge)
    workspace.configure({"targets.triage.evals": evals, "search.repeats": 1, "search.seeds": [7]})
    workspace.write("draft.txt", parity.BETTER)
    workspace.commit()


@pytest.mark.parametrize(
    "value", ["States the facts of agent_reply.", "Agrees with `response`.", "Like agentReply"]
)
def test_a_rubric_that_names_an_unsent_column_is_refused_before_any_call(workspace, model, value):
    with_references(workspace, model, rubric(value))
    assert "which the judge is not given" in workspace.cli("run", code=2).stderr
    assert not model.calls


@pytest.mark.parametrize(
    "value", ["The response is right", "Is like agent_reply: {{agent_reply}}", "Is `expected`"]
)
def test_a_rubric_whose_judge_has_it_all_is_proved(workspace, model, value):
    with_references(workspace, model, rubric(value), lambda data: "none")
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout


@pytest.mark.parametrize("arguments", [(), ("--candidate", "draft.txt")])
@pytest.mark.parametrize("is_own", [False, True])
def test_a_run_stops_when_the_judge_says_what_it_lacks(workspace, model, arguments, is_own):
    blind = rubric("Follows the rules in the system prompt")
    evals, checks = (None, blind) if is_own else (blind, None)
    with_references(workspace, model, evals, lambda data: "the rules in the system prompt", checks)
    said = workspace.cli("run", *arguments, code=2).stderr
    assert "on 8 of 8 cases" in said and "It said: the rules in the system prompt" in said
    assert model.calls_to("proposer") == workspace.ledger() == []
    assert any("left out: `id`" in call.text and "`agent_reply`" in call.text for call in model.calls)


def test_a_judge_that_seldom_says_so_or_is_overruled_goes_on(workspace, model):
    with_references(workspace, model, rubric("Is right"), lambda data: "right" * ("116" in str(data)))
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout
    workspace.configure({"targets.triage.intended": "blind_judge"})
    with_references(workspace, model, rubric("Is like agent_reply"), lambda data: "agent_reply")
    workspace.cli("run", "--search-only")


def test_the_pull_request_says_when_the_check_was_lifted(workspace, model):
    workspace.configure({"targets.triage.intended": "blind_judge"})
    with_references(workspace, model, rubric("Is like agent_reply"))
    workspace.cli("run", "--candidate", "draft.txt")
    assert "The target has `intended: blind_judge`" in workspace.read("out/pr_body.md")


def test_a_refresh_under_a_blind_rubric_stops(workspace, model):
    with_references(workspace, model, rubric("Is right"), lambda data: "the policy")
    workspace.cli("run", "--candidate", "draft.txt")
    branch = propose(workspace)[0].removeprefix("origin/")
    workspace.configure({"targets.triage.evals": rubric("Keeps to the policy")})
    workspace.commit()
    assert "grade blind" in workspace.cli("refresh", branch, "--branch-only", code=2).stderr


@pytest.mark.parametrize("trace", [False, True])
def test_a_rubric_about_retrieved_passages_needs_the_trace(workspace, model, trace):
    code = """
        def answer(prompt, case):
            return {"output": parity(prompt, case), "trace": ["a passage"]}
    """
    use_application(workspace, code)
    evals = rubric("Is supported by the passages", trace=trace)
    with_references(workspace, model, evals, lambda data: None if "trace" in data else "the passages")
    done = workspace.cli("run", "--candidate", "draft.txt", code=0 if trace else 2)
    assert ("Set `trace: true`" in done.stderr) != trace


def test_a_judge_that_finds_every_rubric_lacking_stops_nothing(workspace, model):
    with_references(workspace, model, rubric("The reply is right."), lacks=lambda data: data["criteria"])
    workspace.cli("run", "--candidate", "draft.txt")
    assert workspace.json("out/manifest.json")["verdict"] == "proposed"
