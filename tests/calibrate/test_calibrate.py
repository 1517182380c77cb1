import json

import pytest

from promptsearch.config.project import open_project
from promptsearch.target import load_target
from tests.support.grading import use_judge, verdict

TONE = {"type": "llm-rubric", "value": "Is polite", "name": "tone"}


def pairs(**more):
    """An answer starts with its quality in points. In every other pair the better one is the longer."""
    return [
        {
            "input": f"question {n}",
            "better": f"{50 + points}" + " and so on" * (n % 2),
            "worse": "50" + " and so on" * (1 - n % 2),
            "gap": points / 100,
            **more,
        }
        for points in (5, 10, 25, 50)
        for n in range(6)
    ]


def resolutions(workspace):
    return load_target(open_project(workspace.root / "search.yaml"), "triage").rule.resolutions


@pytest.fixture
def judged(workspace, model):
    """The judge sees quality in steps of 25 points."""
    use_judge(workspace, model, lambda data, call: verdict(int(data["output"].split()[0]) // 25 / 4))
    workspace.configure({"targets.triage.evals": [TONE], "search.repeats": 2})
    workspace.write_cases(pairs(), "pairs.jsonl")
    return model


def test_it_records_resolution_agreement_and_preference_for_length(workspace, judged):
    assert "Resolution: 25 points" in workspace.cli("calibrate", "pairs.jsonl").stdout
    stored = workspace.json("search.calibration.json")
    tone = stored["targets"]["triage"]["tone"]
    assert stored["schema_version"] == 1
    assert (tone["resolution"], tone["agreement"], tone["length_preference"]) == (0.25, 0.5, 0)
    assert "127.0.0.1" not in workspace.read("search.calibration.json")
    assert {call.model for call in judged.calls} == {"claude-judge"}


def test_a_judge_that_rewards_length_resolves_nothing(workspace, judged):
    use_judge(workspace, judged, lambda data, call: verdict(len(data["output"]) / 20))
    found = json.loads(workspace.cli("calibrate", "pairs.jsonl", "--json").stdout)
    assert (found["resolution"], found["length_preference"]) == (None, 1)
    assert resolutions(workspace) == {"tone": None}


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ({"models.judge.timeout": 9}, {"tone": 0.25}),
        ({"targets.triage.evals": [TONE | {"name": "manner", "weight": 2}]}, {"manner": 0.25}),
        ({"models.judge.temperature": 1}, {}),
        ({"models.judge.model": "claude-other"}, {}),
        ({"targets.triage.evals": [TONE | {"value": "Is brief"}]}, {}),
    ],
)
def test_it_holds_while_the_judge_behaves_the_same(workspace, judged, change, left):
    workspace.cli("calibrate", "pairs.jsonl")
    workspace.configure(change)
    assert resolutions(workspace) == left


def test_several_judges_are_calibrated_one_by_one(workspace, judged):
    workspace.write_cases([{"input": "q", "checks": [{"type": "llm-rubric", "value": "Is brief"}]}])
    assert "--eval tone" in workspace.cli("calibrate", "pairs.jsonl", code=2).stderr
    workspace.cli("calibrate", "pairs.jsonl", "--eval", "tone")
    assert (
        "no `criteria`" in workspace.cli("calibrate", "pairs.jsonl", "--eval", "case-rubrics", code=2).stderr
    )
    workspace.write_cases(pairs(criteria="Is brief"), "pairs.jsonl")
    workspace.cli("calibrate", "pairs.jsonl", "--eval", "case-rubrics")
    assert resolutions(workspace) == {"tone": 0.25, "case-rubrics": 0.25}


def test_pairs_may_come_from_a_spreadsheet(workspace, judged):
    rows = "".join(f"{p['input']},{p['better']},{p['worse']},{p['gap']}\r\n" for p in pairs())
    workspace.write("pairs.csv", f"\ufeffInput,Better,Worse,Gap\r\n{rows}")
    assert "Resolution: 25 points" in workspace.cli("calibrate", workspace.root / "pairs.csv").stdout


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (pairs(gap=10), "pairs.jsonl:1: `gap` must be above 0"),
        (pairs(worse=""), "pairs.jsonl:1: this pair has no `worse`"),
        (pairs(better="x", worse="x"), "the same answer"),
        (pairs()[:1] * 9, "Give at least 5"),
    ],
)
def test_bad_pairs_are_refused_before_any_call(workspace, judged, rows, problem):
    workspace.write_cases(rows, "pairs.jsonl")
    assert problem in workspace.cli("calibrate", "pairs.jsonl", code=2).stderr
    assert not judged.calls


def test_a_failure_leaves_the_earlier_calibration(workspace, judged):
    workspace.cli("calibrate", "pairs.jsonl")
    use_judge(workspace, judged, lambda data, call: "Hmm.")
    workspace.cli("calibrate", "pairs.jsonl", code=3)
    assert resolutions(workspace) == {"tone": 0.25}
