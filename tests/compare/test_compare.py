import json
import time

import pytest

from tests.support import parity
from tests.support.servers import completion, model_config


def compared(workspace, *arguments):
    return json.loads(workspace.cli("compare", "--json", *arguments).stdout)


@pytest.fixture
def draft(workspace, model):
    workspace.write("../draft.txt", parity.BETTER)
    return ("--prompt", "../draft.txt")


def test_prompts_and_models_meet_the_live_variant_on_validation_only(workspace, model, draft):
    hostile = "<script>x</script>"
    model.answer = lambda call: hostile if call.model == "weak" else parity.answer(call)
    workspace.configure({"search.budget": {"calls": 99}})
    workspace.commit()
    found = compared(workspace, *draft, "--model", "weak")

    live, better, weak = found["rows"]
    assert [row["score"] for row in found["rows"]] == [0.5, 1, 0]
    changes = [
        [row["difference"][key] for key in ("gain", "finding", "fixed", "broken")] for row in (better, weak)
    ]
    assert changes == [[0.5, "better", 8, 0], [-0.5, "worse", 0, 8]]
    case = better["difference"]["cases"][0]
    assert (case["expected"], case["before"]["output"], case["after"]["output"]) == (["odd"], "even", "odd")
    assert better["tokens"] > live["tokens"] and better["cost_per_1k_usd"] > live["cost_per_1k_usd"] > 0
    assert weak["cost_per_1k_usd"] is None, "the task's price is not that of another model"
    assert {call.body["max_tokens"] for call in model.calls_to("weak")} == {16}

    validation = {case["input"] for case in parity.cases() if case["split"] == "validation"}
    assert {call.messages[-1]["content"] for call in model.calls} == validation
    assert found["calls"] == len(model.calls) == 48
    assert not workspace.git("status", "--porcelain") and not workspace.ledger()
    page = workspace.read("out/compare.html")
    assert 'content="default-src &#39;none&#39;;' in page and "<title>triage: comparison</title>" in page
    assert "&lt;script&gt;x" in page and hostile not in page and f"{parity.RULE}</ins>" in page

    said = workspace.cli("compare", *draft, "--model", "weak").stdout
    assert "The lead of ../draft.txt is flattered" in said and "+50.0 pts" in said and "Parcel 1" in said
    assert "flattered" not in workspace.cli("compare", *draft).stdout
    assert len(model.calls) == 48


def test_only_what_is_new_is_paid_for(workspace, model, draft, monkeypatch):
    assert compared(workspace, *draft)["calls"] == 32
    workspace.write("../draft.txt", parity.BETTER + "Be brief.\n")
    assert compared(workspace, *draft)["calls"] == 16
    assert compared(workspace, "--fresh")["calls"] == 16
    workspace.configure({"models.task.options": {"top_p": 0.5}})
    assert compared(workspace)["calls"] == 16

    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 8 * 24 * 3600)
    assert compared(workspace)["calls"] == 16


@pytest.mark.parametrize("stated", [0.7, 0])
def test_a_sampled_reply_is_never_kept(workspace, model, stated):
    refusal = (400, {"error": {"message": "Unsupported value: 'temperature'", "param": "temperature"}}, {})
    model.answer = lambda call: refusal if call.body.get("temperature") == 0 else parity.answer(call)
    workspace.configure({"models.task.temperature": stated})
    for _ in range(2):
        found = compared(workspace)
        assert found["rows"][0]["repeats"] == 3 and found["calls"] >= 48


def test_replies_of_an_earlier_version_are_not_held_against_a_later_one(workspace, model, draft):
    compared(workspace)
    model.answer = lambda call: completion(call, "neither") | {"model": "task-2"}
    found = compared(workspace, *draft)
    assert [row["score"] for row in found["rows"]] == [0, 0] and found["calls"] == 32


def test_a_model_of_the_config_brings_its_own_settings(workspace, model):
    workspace.configure({"models.judge": model_config(model, "big", temperature=0, max_tokens=99)})
    rows = compared(workspace, "--model", "big", "--model", "judge")["rows"]
    assert [row["model"] for row in rows] == ["task", "big", "big"] and rows[1]["cost_per_1k_usd"]
    assert {call.body["max_tokens"] for call in model.calls_to("big")} == {99}


def test_filtered_replies_are_counted_for_each_side(workspace, model, draft):
    model.answer = lambda call: (
        parity.answer(call) if parity.RULE in call.text else completion(call, "", "content_filter")
    )
    assert "refused, filtered or empty reply 16 times" in workspace.cli("compare", *draft).stdout


def test_with_a_base_that_commit_comes_first(workspace, model):
    workspace.write("prompts/triage/v1.txt", parity.BETTER)
    rows = compared(workspace, "--base", "HEAD")["rows"]
    assert [(row["name"], row["score"]) for row in rows] == [("HEAD", 0.5), ("live", 1)]


def test_what_cannot_be_compared_is_refused_before_any_call(workspace, model, draft):
    workspace.write("../peek.txt", "{{input}} is {{expected}}")
    for given, said in (
        ("../peek.txt", "peek.txt"),
        ("absent.txt", "no file"),
        ("other=../draft.txt", "no text"),
    ):
        assert said in workspace.cli("compare", "--prompt", given, code=2).stderr
    workspace.configure({"search.budget": {"calls": 31}})
    assert "about 32 calls" in workspace.cli("compare", *draft, code=2).stderr
    assert not model.calls


def test_a_dollar_cap_needs_a_rivals_own_price_and_holds_at_it(workspace, model):
    def refusal(*price):
        return workspace.cli("compare", "--model", "dear", *price, code=2).stderr

    assert "Add --price dear=" in refusal()
    for slip in ("dear=2", "dear=-1,2", "dear=nan,1", "deer=1,2", "1,2"):
        assert "as in dear=0.5,2" in refusal("--price", slip)
    assert "search.budget is too small" in refusal("--price", "dear=9000,9000")
    assert not model.calls

    live, dear = compared(workspace, "--model", "dear", "--price", "dear=4,16")["rows"]
    assert dear["cost_per_1k_usd"] == pytest.approx(10 * live["cost_per_1k_usd"])
