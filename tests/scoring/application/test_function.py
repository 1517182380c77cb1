import pytest

from tests.support import parity
from tests.support.applications import calls, everything_shown, results, use_application, verify_candidate

HOLDOUT = [case["input"] for case in parity.cases() if case["split"] == "holdout"]


def test_a_two_step_application_reaches_a_verified_candidate_and_the_proposer_sees_its_trace(
    workspace, model
):
    code = """
        def answer(prompt, case):
            log(prompt, case)
            print("::error::printed", case["input"], flush=True)
            os.write(2, f"printed {case['input']}".encode())
            steps = [f"step 1 read {case['input'].split()[1]}", {"step": 2}]
            return {"output": parity(prompt, case), "trace": steps}
    """
    use_application(workspace, code)
    process = workspace.start("run")
    output = "".join(process.communicate(timeout=120))
    assert process.returncode == 0, output
    verify_candidate(workspace)

    assert "printed" not in output
    assert workspace.read("out/winner.txt") == parity.BETTER
    manifest = workspace.json("out/manifest.json")
    assert manifest["task"] == {"provider": "application", "model": "app.py:answer"}
    assert manifest["spend"]["calls"] == len(calls(workspace)) + len(model.calls)
    assert manifest["spend"]["usd"] is manifest["budget"]["cost_per_1k_usd"] is None
    assert {call["prompt"] for call in calls(workspace)} == {parity.BASELINE, parity.BETTER}
    assert not [call for call in calls(workspace) if {"odd", "even"} & set(call["case"].values())]
    assert "step 1 read 1" in model.calls[0].text
    assert '{"step": 2}' in model.calls[0].text


def test_an_async_function_in_a_package_keeps_one_loop_and_may_return_data(workspace, model):
    workspace.write("bot/__init__.py", "")
    workspace.write("bot/words.py", "NAMES = ('even', 'odd')\n")
    workspace.write(
        "bot/main.py",
        "import asyncio\nfrom .words import NAMES\nloops = set()\n\n"
        "async def answer(prompt, case):\n"
        "    loops.add(asyncio.get_running_loop())\n"
        "    return {'loops': len(loops), 'name': NAMES[1]}\n",
    )
    use_application(workspace, "", {"function": "bot/main.py:answer"})
    workspace.cli("run", "--search-only")
    assert {each["output"] for each in results(workspace)[parity.BASELINE]} == {'{"loops": 1, "name": "odd"}'}
    assert workspace.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import missing_module", "missing_module"),
        ("def other(prompt, case): ...", "no attribute 'answer'"),
        ("def answer(prompt): ...", "two arguments"),
        ("os._exit(4)", "exited with code 4"),
        ("def answer(prompt, case): return {'output': 'odd', 'usage': {'usd': -1}}", "`usage`"),
    ],
)
def test_a_function_that_cannot_be_used_is_refused_with_the_cause(workspace, model, code, said):
    use_application(workspace, code)
    assert said in workspace.cli("run", code=2).stderr
    assert model.calls == []


@pytest.mark.parametrize(
    ("application", "said"),
    [
        ({"timeout": 3}, "give `function"),
        ({"function": "app.py:answer", "command": ["app"]}, "not both"),
        ({"function": "gone.py:answer"}, "no file gone.py"),
        ({"command": ["./app.py"]}, "no program `./app.py`"),
    ],
)
def test_a_faulty_section_names_its_cure(workspace, model, application, said):
    use_application(workspace, "", changes={"targets.triage.application": application})
    assert said in workspace.cli("run", code=2).stderr


def test_a_dollar_cap_needs_the_most_per_call_and_then_holds(workspace, model):
    code = """
        def answer(prompt, case):
            log(prompt, case)
            return {"output": parity(prompt, case), "usage": {"input_tokens": 500, "output_tokens": 100}}
    """
    cap = {"search.budget": {"usd": 0.3}, "models.proposer.price": {"input": 0, "output": 0}}
    use_application(workspace, code, changes=cap)
    assert "max_usd_per_call" in workspace.cli("run", code=2).stderr
    assert calls(workspace) == []

    price = {"input": 1, "output": 5}
    use_application(workspace, code, {"max_usd_per_call": 0.0012, "price": price}, cap)
    workspace.cli("run")
    manifest = workspace.json("out/manifest.json")
    assert manifest["spend"]["usd"] == pytest.approx(0.001 * len(calls(workspace)))
    assert manifest["spend"]["usd"] <= 0.3
    assert manifest["budget"]["cost_per_1k_usd"] == pytest.approx(1)

    use_application(workspace, code, {"max_usd_per_call": 0.0005, "price": price}, cap)
    assert "cost $0.001, and `max_usd_per_call` is 0.0005" in workspace.cli("run", code=2).stderr


def test_a_failure_on_the_holdout_shows_no_case_and_the_same_command_completes_the_scoring(workspace, model):
    code = """
        def answer(prompt, case):
            if int(case["input"].split()[1]) > 140 and not (OUTSIDE / "mended").exists():
                raise ConnectionError(case["input"])
            return parity(prompt, case)
    """
    use_application(workspace, code, {"retry_minutes": 0.002})
    shown = everything_shown(workspace, workspace.cli("run", code=3))
    assert not [text for text in HOLDOUT if text in shown]
    assert [entry["kind"] for entry in workspace.ledger()] == ["open"]

    (workspace.root.parent / "mended").touch()
    workspace.cli("run")
    manifest = workspace.json("out/manifest.json")
    assert (manifest["scores"]["baseline"], manifest["scores"]["gain"]) == (0.5, 0.5)
    assert manifest["holdout_scorings_used"] == 1
