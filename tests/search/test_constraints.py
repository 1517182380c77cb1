import itertools
import random

import pytest

from promptsearch.stats.intervals import added_p95_ms
from tests.support import parity
from tests.support.latency import script_latency
from tests.support.servers import completion


def proposing(model, text):
    model.answer = lambda call: f"```\n{text}\n```" if call.model == "proposer" else parity.answer(call)


def search(workspace, changes=None, seeds="7"):
    workspace.configure(changes or {})
    workspace.cli("run", "--search-only", "--seeds", seeds)
    return workspace.json("out/manifest.json")


def scored(model, text):
    return any(text in call.text for call in model.calls_to("task"))


@pytest.mark.parametrize(
    ("proposal", "told"),
    [
        ("Odd or even? MARK", "drops {{input}}"),
        ("Odd or even? MARK {{input}} {{expected}}", "adds {{expected}}"),
        ("Odd or even? MARK {% if input %}{{input}}{% endif %}", "adds {%endif%}"),
        ("Odd or even? MARK {{input}} {% if", "not a valid jinja template"),
    ],
)
def test_changed_template_tags_are_rejected_unscored_and_the_proposer_is_told(
    workspace, model, proposal, told
):
    workspace.write("prompts/triage/v1.txt", "Odd or even? {{ input }}")
    proposing(model, proposal)
    manifest = search(workspace)
    assert manifest["constraints"]["reject_reasons"] == {"template_tags": len(model.calls_to("proposer"))}
    assert not scored(model, "MARK")
    assert told in model.calls_to("proposer")[-1].text
    rejected = workspace.json_lines("out/trials.jsonl")[1]
    assert (rejected["prompt"], rejected["fate"]) == (proposal, "rejected")


def test_a_proposer_that_pads_is_told_the_cap_and_the_cap_holds(workspace, model):
    rounds = itertools.count(1)
    model.answer = lambda call: (
        parity.BETTER + "word " * 100 * next(rounds) if call.model == "proposer" else parity.answer(call)
    )
    manifest = search(
        workspace, {"targets.triage.constraints.max_tokens": 200, "search.algorithm": "rewrite"}
    )
    assert all("within 200 tokens" in call.text for call in model.edit_requests)
    assert manifest["budget"]["tokens"] <= 200
    assert not scored(model, "word " * 199)

    model.answer = lambda call: "word " * 200 if call.model == "proposer" else "even"
    assert search(workspace)["constraints"]["reject_reasons"] == {"length": 3}


@pytest.mark.parametrize(
    "quoted", ["Ask kim@example.invalid.", "If the box was left out in the rain all night: odd."]
)
def test_text_copied_from_a_case_is_rejected_and_labels_are_not(workspace, model, quoted):
    more = " for kim@example.invalid, but the box was left out in the rain all night"
    workspace.write_cases([{**case, "input": case["input"] + more} for case in parity.cases()])
    proposing(model, f"{parity.BETTER}\nThe labels are odd and even.\n\n{quoted}")
    assert search(workspace)["constraints"]["reject_reasons"]["copied_case"] >= 1
    assert not scored(model, quoted)
    assert scored(model, "The labels are odd and even.")
    assert workspace.read("out/winner.txt") == parity.BETTER


def test_a_lookup_table_of_short_cases_is_rejected(workspace, model):
    table = "\n".join(f"{case['input']} -> {case['expected']}" for case in parity.cases())
    proposing(model, f"{parity.BASELINE}MARK\n{table}")
    assert search(workspace)["constraints"]["reject_reasons"]["copied_case"] >= 1
    assert not scored(model, table)


@pytest.mark.parametrize(
    ("constraints", "reason"),
    [
        ({"frozen": "Rate 1 to 5."}, "frozen"),
        ({"banned": "(?i)LAST digit"}, "banned"),
        ({"function": "rules.py:polite"}, "function"),
        ({"max_cost_per_1k_usd": 0.012}, "cost"),
    ],
)
def test_a_better_prompt_that_breaks_a_constraint_does_not_win(workspace, model, constraints, reason):
    workspace.write("prompts/triage/v1.txt", baseline := f"{parity.BASELINE}Rate 1 to 5.\n")
    workspace.write("rules.py", "def polite(text):\n    return None if 'please' in text else 'no please'\n")
    proposing(model, f"{parity.BASELINE}{parity.RULE} Rate 1 to 3.")
    assert (
        reason
        in search(workspace, {"targets.triage.constraints": constraints})["constraints"]["reject_reasons"]
    )
    assert workspace.read("out/winner.txt") == baseline


@pytest.mark.parametrize("split", ["tuning", "validation", "holdout"])
def test_a_gain_does_not_offset_a_case_that_must_not_regress(workspace, model, split):
    odd_one = {
        "input": "Parcel 901 has arrived",
        "expected": "even",
        "split": split,
        "must_not_regress": True,
    }
    workspace.write_cases([*parity.cases(), odd_one])
    workspace.commit()
    workspace.cli("run")
    manifest = workspace.json("out/manifest.json")
    assert manifest["verdict"] == ("regression" if split == "holdout" else "no_candidate")
    assert ("must_not_regress" in manifest["constraints"]["reject_reasons"]) == (split != "holdout")


def test_a_gain_does_not_offset_a_floor(workspace, model):
    evals = [{"type": "equals"}, {"type": "contains", "value": "e", "weight": 0.1, "floor": 0.9}]
    assert "floor" in search(workspace, {"targets.triage.evals": evals})["constraints"]["reject_reasons"]
    assert workspace.read("out/winner.txt") == parity.BASELINE


def test_a_slow_candidate_is_rejected_on_fresh_interleaved_calls(workspace, model, monkeypatch):
    script_latency(monkeypatch, lambda name, text: name == "task" and parity.RULE in text)
    changes = {
        "targets.triage.constraints.max_added_p95_ms": 1,
        "search.concurrency": 16,
        "search.algorithm": "rewrite",
    }
    assert search(workspace, changes)["constraints"]["reject_reasons"]["latency"] == 1
    timed = [parity.RULE in call.text for call in model.calls_to("task")[-120:]]
    assert sum(timed) == 60
    assert 15 <= sum(timed[:60]) <= 45


def test_noise_alone_rarely_puts_latency_over_the_cap():
    rng = random.Random(0)
    draws = [[[rng.lognormvariate(-0.7, 0.4) for _ in range(60)] for _ in range(2)] for _ in range(60)]
    assert sum(added_p95_ms(*sides).low > 60 for sides in draws) <= 2


def test_a_cut_off_proposal_is_rejected_and_gets_more_room(workspace, model):
    model.answer = lambda call: (
        completion(call, "<think>Okay, so", "length") if call.model == "proposer" else parity.answer(call)
    )
    assert set(search(workspace)["constraints"]["reject_reasons"]) == {"cut_off"}
    assert not scored(model, "Okay")
    first, *_, last = model.calls_to("proposer")
    assert last.body["max_tokens"] > first.body["max_tokens"]
