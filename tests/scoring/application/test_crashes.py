"""A crash is a score only when it is the prompt's doing."""

import pytest

from promptsearch.scoring.application.function import _WorkerProcess
from tests.support import parity
from tests.support.applications import (
    calls,
    everything_shown,
    has_ended,
    results,
    use_application,
    verify_candidate,
    wait_until,
)
from tests.support.pool import use_pool


def baseline_score(workspace):
    return workspace.json("out/manifest.json")["validation"]["baseline"]


def test_a_broken_application_stops_the_run_early_and_shows_no_key(workspace, model):
    workspace.env["SHOP_API_KEY"] = "sk-not-a-real-key"
    code = """
        def answer(prompt, case):
            log(prompt, case)
            raise KeyError("no index for " + os.environ["SHOP_API_KEY"])
    """
    use_application(workspace, code)
    done = workspace.cli("run", code=3)
    assert "crashed on every call" in done.stderr
    assert "KeyError (app.py, line" in done.stderr
    assert "sk-not-a-real-key" not in everything_shown(workspace, done)
    assert len(calls(workspace)) < 16
    assert model.calls == workspace.ledger() == []


@pytest.mark.parametrize(
    "outage",
    [
        "if number <= 6: raise RuntimeError('down')",
        "if 5 < number <= 11: raise RuntimeError('down')",
        "if number < 30 and number % 3 == 0: os._exit(1)",
        # Only one case needs the failing service, so every control passes.
        "if '117' in case['input'] and next(TRIES) < 4: raise OSError('no index') from ConnectionError()",
    ],
)
def test_an_outage_during_the_baseline_is_retried_and_gives_no_gain(workspace, model, outage):
    code = f"""
        TRIES = iter(range(99))

        def answer(prompt, case):
            number = log(prompt, case)
            {outage}
            return truth(case) if "8" not in case["input"] else "wrong"
    """
    # With two calls in flight, every third call might by chance be the same case's each time.
    is_in_turn = "TRIES" in outage or "% 3" in outage
    use_application(workspace, code, changes={"search.concurrency": 1 if is_in_turn else 2})
    workspace.cli("run")
    assert baseline_score(workspace) == 14 / 16
    assert workspace.json("out/manifest.json")["verdict"] == "no_candidate"
    assert not [each for trial in results(workspace).values() for each in trial if each["note"]]


def test_a_lasting_outage_stops_the_run_and_its_crashes_are_not_scores_after_a_resume(workspace, model):
    code = """
        def answer(prompt, case):
            if log(prompt, case) > 5 and not (OUTSIDE / "mended").exists():
                raise RuntimeError("down")
            return truth(case)
    """
    use_application(workspace, code, {"retry_minutes": 0.005})
    assert "the prompt is not the cause" in workspace.cli("run", code=3).stderr
    (workspace.root.parent / "mended").touch()
    workspace.cli("run")
    assert baseline_score(workspace) == 1


def test_a_crash_that_a_candidate_causes_scores_zero_and_is_told_from_a_wrong_answer(workspace, model):
    code = """
        def answer(prompt, case):
            if is_better(prompt):
                raise ValueError("cannot parse the reply")
            return "even"
    """
    use_application(workspace, code)
    workspace.cli("run")
    assert workspace.json("out/manifest.json")["verdict"] == "no_candidate"
    found = results(workspace)
    assert {(each["score"], each["note"]) for each in found[parity.BASELINE]} == {(0, ""), (1, "")}
    for each in found[parity.BETTER]:
        assert each["score"] == 0
        assert each["note"].startswith("the application crashed: it raised ValueError")


def test_a_case_that_always_hangs_is_stopped_and_costs_each_prompt_the_same(workspace, model, monkeypatch):
    exchange = _WorkerProcess.exchange

    def with_time_for_the_other_cases(worker, request, timeout):
        return exchange(worker, request, timeout if b"116" in request else 600)

    monkeypatch.setattr(_WorkerProcess, "exchange", with_time_for_the_other_cases)
    code = """
        def answer(prompt, case):
            log(prompt, case)
            time.sleep(600 if "116" in case["input"] else 0)
            return parity(prompt, case)
    """
    use_application(workspace, code, {"timeout": 0.5})
    workspace.cli("run", "--search-only")
    for trial in results(workspace).values():
        assert [each["note"] for each in trial if each["note"]] == [
            "the application crashed: it gave no output within 0.5 s"
        ]
    assert baseline_score(workspace) == 7 / 16
    wait_until(lambda: all(map(has_ended, {call["pid"] for call in calls(workspace)})))


def test_a_retry_does_not_hide_that_a_candidate_often_crashes(workspace, model):
    code = """
        TRIED = set()

        def answer(prompt, case):
            if is_better(prompt) and case["input"] not in TRIED:
                TRIED.add(case["input"])
                raise ValueError("cannot parse the reply")
            return parity(prompt, case)
    """
    use_application(workspace, code, changes={"search.concurrency": 1})
    workspace.cli("run")
    assert workspace.json("out/manifest.json")["verdict"] == "no_candidate"


@pytest.mark.parametrize(("otherwise", "gain"), [("truth(case)", 0), ("parity(prompt, case)", 0.5)])
def test_the_baselines_crashes_are_no_gain_and_the_pull_request_counts_them(
    workspace, model, otherwise, gain
):
    code = f"""
        def answer(prompt, case):
            if not is_better(prompt) and int(case["input"].split()[1]) % 4 == 0:
                raise ValueError("HTTP Error 400: content_filter")
            return {otherwise}
    """
    use_application(workspace, code)
    workspace.write("draft.txt", parity.BETTER)
    workspace.cli("run", "--candidate", "draft.txt")
    manifest = workspace.json("out/manifest.json")
    assert (manifest["scores"]["gain"], manifest["verdict"]) == (gain, "proposed" if gain else "tie")
    assert "| Replies empty or lost to a crash | 8 | 0 |" in workspace.read("out/pr_body.md")


@pytest.mark.parametrize(
    ("reply", "first", "verdict"),
    [
        ("'Sorry, the service is busy.'", 132, "tie"),
        ("{'output': {'error': f'503 for request req_{number}f'}}", 132, "tie"),
        ("'Sorry, the service is busy.'", 100, "proposed"),
        ("('odd', 'even')[number % 2]", 132, "proposed"),
    ],
    ids=["fixed text", "error with an id", "also on validation", "wrong label"],
)
def test_an_outage_that_the_application_catches_is_no_gain(workspace, model, reply, first, verdict):
    code = f"""
        def answer(prompt, case):
            number = int(case["input"].split()[1])
            if not is_better(prompt) and number >= {first} and number % 4 < 2:
                return {reply}
            return parity(prompt, case) if number < 132 else truth(case)
    """
    use_application(workspace, code)
    workspace.write("draft.txt", parity.BETTER)
    done = workspace.cli("run", "--candidate", "draft.txt")
    manifest = workspace.json("out/manifest.json")
    assert manifest["verdict"] == verdict
    if verdict == "tie":
        assert manifest["scores"]["blocked"] == [16, 0]
        assert "gives a fixed error text" in done.output
        shown = everything_shown(workspace, done)
        assert "service is busy" not in shown and "503 for request" not in shown


def test_looking_for_a_caught_outage_makes_no_further_call(workspace, model):
    code = """
        def answer(prompt, case):
            log(prompt, case)
            return truth(case) if is_better(prompt) or truth(case) == "even" else "I cannot tell."
    """
    use_application(workspace, code)
    workspace.write("draft.txt", parity.BETTER)
    workspace.commit()
    workspace.cli("run", "--candidate", "draft.txt")
    made = [(call["prompt"], call["case"]["input"]) for call in calls(workspace)]
    assert len(made) == len(set(made))
    verify_candidate(workspace)


@pytest.mark.parametrize(("reply", "blocked"), [("Sorry, the service is busy.", True), ("even", False)])
def test_a_caught_outage_on_a_pool_is_blocked(workspace, model, reply, blocked):
    code = f"""
        def answer(prompt, case):
            is_down = not is_better(prompt) and int(case["input"].split()[1]) >= 1000
            return {reply!r} if is_down else parity(prompt, case)
    """
    use_pool(workspace, model)
    use_application(workspace, code)
    workspace.cli("run", code=None)
    (outputs,) = [entry for entry in workspace.ledger() if "serving" in entry]
    assert bool(outputs["serving"]["baseline"]["blocked"]) == blocked
