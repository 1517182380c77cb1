import pytest

from tests.support import parity
from tests.support.grading import evaluated, use_judge, verdict

OTHER = {"prompt": "other.txt", "evalset": "cases.jsonl"}


@pytest.fixture
def gated(workspace, model):
    """The live prompt scores 50%, and `parity.BETTER` 100%."""
    workspace.configure({"targets.triage.threshold": 0.8})
    workspace.commit()
    return model


def summary(results):
    return [(each["prompt"], each["status"]) for each in results]


def test_below_the_threshold_it_fails_and_shows_the_cases(workspace, gated):
    said = workspace.cli("eval", code=1).stdout
    assert "triage: failed: prompts/triage/v1.txt has 50.0% on 16 validation cases" in said
    assert 'cases.jsonl:18: scored 0: wrong label; expected "odd"' in said and "Parcel 117" in said
    assert len(gated.calls) == 16
    assert not workspace.git("status", "--porcelain") and not workspace.ledger()


@pytest.mark.parametrize(("threshold", "status"), [(0.5, "passed"), (None, "scored")])
def test_it_passes_at_the_threshold_and_only_scores_without_one(workspace, model, threshold, status):
    workspace.configure({"targets.triage.threshold": threshold})
    assert evaluated(workspace)[0]["status"] == status


def test_it_scores_a_given_file(workspace, gated):
    workspace.write("../draft.txt", parity.BETTER)
    assert summary(evaluated(workspace, "--prompt", "../draft.txt", "--split", "tuning")) == [
        ("../draft.txt", "passed")
    ]
    assert "Parcel 100" in "".join(call.text for call in gated.calls)


@pytest.mark.parametrize("text", ["{{input}} is {{expected}}", "Classify {input}"])
def test_a_file_that_the_cases_cannot_fill_is_refused(workspace, gated, text):
    workspace.write("draft.txt", text)
    assert "draft.txt" in workspace.cli("eval", "--prompt", "draft.txt", code=2).stderr
    assert not gated.calls


def test_each_enabled_target_is_scored_whatever_happens_to_another(workspace, model):
    workspace.write("other.txt", parity.BETTER)
    workspace.configure(
        {
            "targets.broken": OTHER | {"evalset": "absent.jsonl"},
            "targets.off": OTHER | {"enabled": False},
            "targets.watched": OTHER | {"optimize": False, "threshold": 1},
        }
    )
    assert [each["status"] for each in evaluated(workspace, code=2)] == [
        "scored",
        "error",
        "skipped",
        "passed",
    ]
    assert "--target" in workspace.cli("eval", "--prompt", "other.txt", code=2).stderr


def test_with_a_base_it_scores_only_what_changed(workspace, gated):
    workspace.write("prompts/triage/README.md", "Notes")
    workspace.write("prompts/triage/v1.txt", parity.BASELINE.replace("\n", "\r\n"))
    assert summary(evaluated(workspace, "--base", "main")) == [(None, "skipped")]
    assert not gated.calls

    workspace.write("prompts/triage/v2-optimised.txt", parity.BETTER)
    workspace.write("prompts/triage/v2-manifest.json", "{}")
    workspace.write("prompts/triage/v2-annotation.md", "Why")
    assert summary(evaluated(workspace, "--base", "main")) == [("prompts/triage/v2-optimised.txt", "passed")]

    workspace.write("prompts/triage/v3.txt", "Guess.")
    assert [each["status"] for each in evaluated(workspace, "--base", "main", code=1)] == ["passed", "failed"]

    workspace.commit()
    workspace.write("prompts/triage/current", "v3.txt")
    assert summary(evaluated(workspace, "--base", "main", code=1)) == [("prompts/triage/v3.txt", "failed")]


@pytest.mark.parametrize("change", [{"models.task.model": "cheaper"}, {"targets.triage.evals": "contains"}])
def test_with_a_base_a_change_of_model_or_evals_alone_is_scored(workspace, gated, change):
    workspace.configure(change)
    (result,) = evaluated(workspace, "--base", "main", code=None)
    assert (result["prompt"], result["score"]) == ("prompts/triage/v1.txt", 0.5)


def test_with_a_base_it_scores_a_new_target_and_an_edited_file(workspace, gated):
    workspace.write("other.txt", parity.BETTER)
    workspace.configure({"targets.other": OTHER})
    assert summary(evaluated(workspace, "--base", "main")) == [(None, "skipped"), ("other.txt", "scored")]
    workspace.commit()
    workspace.write("other.txt", parity.BASELINE)
    assert evaluated(workspace, "--base", "main", code=1)[1]["score"] == 0.5
    assert "`mian` is no commit" in workspace.cli("eval", "--base", "mian", code=2).stderr


@pytest.mark.parametrize("split", ["validation", "holdout"])
@pytest.mark.parametrize("role", ["task", "judge"])
def test_without_a_key_it_is_not_run(workspace, gated, role, split):
    use_judge(workspace, gated, lambda data, call: verdict(1))
    workspace.configure(
        {
            "targets.triage.evals": [{"type": "llm-rubric", "value": "Is right"}],
            f"models.{role}.api_key_env": "UNSET_KEY",
        }
    )
    workspace.commit()
    said = workspace.cli("eval", "--split", split).stdout
    assert "not run" in said and "UNSET_KEY" in said and "passed" not in said
    assert not gated.calls and not workspace.ledger()


def test_a_refused_key_is_a_failure_of_the_service(workspace, gated):
    gated.answer = lambda call: (401, {"error": {"message": "no"}}, {})
    assert not workspace.cli("eval", code=3).stdout


def test_the_minimum_size_is_checked_on_the_split_in_use(workspace, model):
    workspace.write_cases(parity.cases(tuning=3, validation=16, holdout=0))
    assert "3 tuning cases" in workspace.cli("eval", "--split", "tuning", code=2).stderr
    assert not model.calls
    workspace.cli("eval")


def test_a_budget_that_is_too_small_is_refused_up_front(workspace, model):
    workspace.configure({"search.budget": {"calls": 15}})
    assert "about 16 calls" in workspace.cli("eval", code=2).stderr
    assert not model.calls


def test_retries_count_against_the_budget(workspace, model):
    workspace.configure({"search.budget": {"calls": 17}})
    model.answer = lambda call: (500, {}, {"Retry-After": "0"}) if len(model.calls) > 1 else "even"
    assert "search.budget.calls ran out" in workspace.cli("eval", code=2).stderr
    assert len(model.calls) <= 17


def test_the_holdout_is_a_logged_scoring_that_shows_no_case_and_is_not_rolled_twice(workspace, gated):
    done = workspace.cli("eval", "--split", "holdout", code=1)
    assert "50.0% on 32 holdout cases" in done.stdout and "Parcel" not in done.output
    opening, score = workspace.ledger()
    assert (opening["purpose"], opening["run_id"][:5], score["score"]) == ("eval", "eval-", 0.5)

    (again,) = evaluated(workspace, "--split", "holdout", code=1)
    assert (again["score"], again["failures"], again["scorings_used"]) == (0.5, [], 1)
    assert (len(gated.calls), len(workspace.ledger())) == (32, 2)


def test_a_file_scored_on_the_holdout_must_be_committed_and_within_the_quarters_budget(workspace, gated):
    workspace.configure({"holdout.scorings_per_quarter": 1})
    workspace.commit()
    workspace.write("draft.txt", parity.BETTER)
    arguments = ("--split", "holdout", "--prompt", "draft.txt")
    assert "Not committed" in workspace.cli("eval", *arguments, code=2).stderr
    assert not gated.calls
    workspace.commit()
    assert summary(evaluated(workspace, *arguments)) == [("draft.txt", "passed")]
    assert "1 of its 1 scorings" in workspace.cli("eval", "--split", "holdout", code=2).stderr
