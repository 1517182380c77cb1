"""A whole run against providers that fail, refuse or are dear."""

import itertools
import random
import re

import pytest

from promptsearch.models import caller
from tests.support import parity
from tests.support.calls import failure, stored_text
from tests.support.servers import ScriptedModel, completion, model_config

CALM = {"baseline": 0.5, "gain": 0.5}


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.002)
    monkeypatch.setattr(caller, "LONGEST_BACKOFF", 0.1)


def scores(workspace):
    found = workspace.json("out/manifest.json")["scores"]
    return {name: found[name] for name in CALM}


def test_a_proposer_that_is_forbidden_is_a_failure_and_spends_no_holdout(workspace, model):
    model.answer = lambda call: failure(403) if call.model == "proposer" else parity.answer(call)
    assert "proposer model `proposer` answered HTTP 403" in workspace.cli("run", code=3).stderr
    assert workspace.json("out/status.json")["state"] == "failed"
    assert workspace.ledger() == []


def test_rate_limits_on_the_baseline_alone_make_no_gain(workspace, model):
    refusals = itertools.count()

    def answer(call):
        if call.model == "proposer":
            return "```\nSay odd or even, please.\n```"
        return failure(429) if parity.BASELINE in call.text and next(refusals) % 2 else "even"

    model.answer = answer
    workspace.cli("run")
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"], manifest["validation"]["baseline"]) == ("no_candidate", 0.5)


def test_random_faults_and_a_short_outage_change_no_score(workspace, model):
    rng = random.Random(0)

    def answer(call):
        if 40 <= len(model.calls) < 60 or rng.random() < 0.15:
            return rng.choice([failure(429), failure(503), {"choices": []}])
        if rng.random() < 0.05:
            raise ConnectionError
        return parity.answer(call)

    model.answer = answer
    workspace.cli("run")
    assert scores(workspace) == CALM
    assert workspace.json("out/manifest.json")["spend"]["calls"] == len(model.calls)


def test_an_outage_that_outlasts_the_retries_keeps_the_progress(workspace, model):
    workspace.configure({"models.task.retry_minutes": 0, "search.concurrency": 1})
    workspace.commit()
    model.answer = lambda call: failure(503) if len(model.calls) == 45 else parity.answer(call)
    assert "The same command continues" in workspace.cli("run", code=3).stderr
    paid = [call.body for call in model.calls[:44]]
    workspace.cli("run")
    assert scores(workspace) == CALM
    assert not [call for call in model.calls[45:] if call.body in paid]


def test_a_reasoning_model_is_adapted_to_and_the_records_say_what_was_sent(workspace, model):
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "seed": "Unknown parameter: 'seed'.",
    }

    def answer(call):
        if refused := next((name for name in complaints if name in call.body), None):
            return failure(400, complaints[refused])
        assert call.body["max_completion_tokens"] > 0
        return completion(call, parity.answer(call)) | {"model": f"{call.model}-0611"}

    model.answer = lambda call: failure(401) if "Parcel 150" in call.text else answer(call)
    assert "The proposer model refuses `seed`" in workspace.cli("run", code=3).stderr
    model.answer = answer
    workspace.cli("run")
    sent = "task: task-0611 (sent max_completion_tokens, no temperature)"
    assert scores(workspace) == CALM
    assert workspace.json("out/manifest.json")["answered_by"] == [sent]
    assert {tuple(entry["answered_by"]) for entry in workspace.ledger()[1:]} == {(sent,)}


def test_each_role_reaches_only_its_own_server_and_no_key_is_recorded(workspace, model, serve):
    def boastful(call):
        text = parity.answer(call)
        return (
            f"{text} {call.headers['authorization']} {call.headers['x-team']}" if "101" in call.text else text
        )

    other = serve(ScriptedModel(parity.answer))
    model.answer = boastful
    workspace.env |= {"TASK_KEY": "task-key-1234", "OTHER_KEY": "other-key-1234", "TEAM": "team-secret-1234"}
    workspace.configure(
        {
            "models.task.api_key_env": "TASK_KEY",
            "models.task.headers": {"X-Team": "${TEAM}"},
            "models.proposer": model_config(other, "proposer", api_key_env="OTHER_KEY"),
        }
    )
    workspace.commit()
    result = workspace.cli("run")

    def seen(server):
        return {
            (call.model, call.headers["authorization"], "x-team" in call.headers) for call in server.calls
        }

    assert seen(model) == {("task", "Bearer task-key-1234", True)}
    assert seen(other) == {("proposer", "Bearer other-key-1234", False)}
    recorded = stored_text(workspace) + result.output + str([call.body for call in other.calls])
    assert "[key]" in recorded
    assert not re.search("-1234|X-Team", recorded)


def test_a_cap_of_100_calls_holds_with_8_workers(workspace, model):
    workspace.configure({"search": {"budget": {"calls": 100}, "concurrency": 8, "seeds": [7]}})
    workspace.write_cases(parity.cases(12, 10, 0))
    edits = itertools.count()
    model.answer = lambda call: (
        f"```\nSay it, take {next(edits)}.\n```" if call.model == "proposer" else "even"
    )
    workspace.cli("run", "--search-only")
    assert 50 < len(model.calls) <= 100
    assert workspace.json("out/manifest.json")["spend"]["calls"] == len(model.calls)


@pytest.mark.parametrize(("cap", "small"), [("calls", 50), ("usd", 0.001)])
def test_too_small_a_budget_is_refused_with_a_minimum_that_is_enough(workspace, model, cap, small):
    workspace.configure({"search.budget": {cap: small}})
    workspace.commit()
    minimum = re.search(rf"minimum is \{{{cap}: ([\d.]+)", workspace.cli("run", code=2).stderr)[1]
    assert model.calls == []
    workspace.configure({f"search.budget.{cap}": type(small)(minimum)})
    workspace.commit()
    workspace.cli("run")
    assert workspace.json("out/manifest.json")["spend"][cap] <= float(minimum)


def test_a_dollar_cap_with_an_unknown_price_is_refused(workspace, model):
    workspace.configure({"models.proposer.price": None})
    workspace.commit()
    assert "price of the proposer" in workspace.cli("run", code=2).stderr
    assert model.calls == []


def test_a_model_that_refuses_temperature_0_gets_three_repeats(workspace, model):
    refusal = failure(400, "Unsupported parameter: 'temperature'")
    model.answer = lambda call: refusal if "temperature" in call.body else parity.answer(call)
    workspace.cli("run", "--seeds", "7")
    assert workspace.ledger()[0]["repeats"] == 3
    assert sum("Parcel 140 " in call.text for call in model.calls) == 6


def test_half_an_emoji_in_a_reply_or_a_reason_ends_no_run(workspace, model):
    model.answer = lambda call: parity.answer(call) + " \ud83d"
    workspace.write(
        "checks.py", "def check(output, row):\n    return row['expected'] in output, 'no \\ud83d'\n"
    )
    workspace.configure({"targets.triage.evals": {"type": "python", "value": "checks.py:check"}})
    workspace.commit()
    workspace.cli("run")
    assert scores(workspace) == CALM


def test_a_server_s_own_words_for_a_long_input_cost_only_that_case(workspace, model):
    too_long = (422, {"error": "Input validation error: `inputs` must have less than 512 tokens"}, {})
    model.answer = lambda call: too_long if "Parcel 140 " in call.text else parity.answer(call)
    workspace.cli("run")
    assert workspace.json("out/manifest.json")["verdict"] == "proposed"
