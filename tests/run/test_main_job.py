import json

from tests.support import parity
from tests.support.servers import use_arena


def test_a_real_gain_is_proposed_and_verifies(workspace, arena):
    use_arena(workspace, arena)
    workspace.cli("run", "--seeds", "7,13,29")

    manifest = workspace.json("out/manifest.json")
    gain = arena.world.truth(workspace.read("out/winner.txt")) - arena.world.truth(
        workspace.read("world/prompt.txt")
    )
    assert manifest["verdict"] == "proposed"
    assert gain >= 0.10
    assert arena.usage["usd"] <= 0.40
    assert manifest["spend"]["calls"] == arena.usage["task"] + arena.usage["proposer"]
    assert set(manifest["scores"]["winners"]) == {"seed7", "seed13", "seed29"}

    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q")
    workspace.cli("verify", "--base", "main", "--head", f"origin/opt/{manifest['run_id']}")
    assert workspace.git("status", "--porcelain") == ""


def test_no_holdout_case_leaves_before_the_opening_lands_or_ever_reaches_the_proposer(workspace, arena):
    use_arena(workspace, arena, {"targets.triage.max_examples": 3})
    numbers = {split: set() for split in ("tuning", "validation", "holdout")}
    for number, case in arena.world.cases.items():
        numbers[case["split"]].add(number)
    ledger = workspace.root.parent / "origin.git/refs/heads/promptsearch/ledger"
    requests = []
    arena.intercept = lambda model, text: requests.append((model, set(text.split()), ledger.exists()))
    result = workspace.cli("run")

    with_holdout = [(model, opened) for model, words, opened in requests if words & numbers["holdout"]]
    assert len(with_holdout) >= 2 * len(numbers["holdout"])
    assert set(with_holdout) == {("task", True)}
    assert workspace.ledger()[0]["kind"] == "open"
    to_proposer = set().union(*(words for model, words, _ in requests if model == "proposer"))
    assert to_proposer & numbers["tuning"]
    assert not to_proposer & (numbers["validation"] | numbers["holdout"])
    written = [file.read_text() for file in (workspace.root / "out").rglob("*") if file.is_file()]
    shown = " ".join([*written, result.output, json.dumps(workspace.ledger())])
    assert not [number for number in numbers["holdout"] if f"Ticket {number}" in shown]


def test_without_a_validation_gain_the_holdout_is_not_spent(workspace, model):
    model.answer = lambda call: "```\nSay odd or even.\n```" if call.model == "proposer" else "even"
    workspace.cli("run")
    assert workspace.json("out/manifest.json")["verdict"] == "no_candidate"
    assert workspace.ledger() == []


def test_the_same_candidate_gets_no_second_roll_and_the_earlier_record_stays(workspace, model):
    workspace.cli("run")
    first, entries = workspace.json("out/manifest.json"), workspace.ledger()
    model.calls.clear()
    assert "its verdict stands" in workspace.cli("run").stderr
    assert workspace.ledger() == entries
    assert workspace.json("out/manifest.json")["scores"] == first["scores"]
    assert workspace.json(f"out/_earlier/{first['run_id']}/manifest.json") == first
    holdout = [case["input"] for case in parity.cases() if case["split"] == "holdout"]
    assert not [call for call in model.calls if call.messages[-1]["content"] in holdout]


def test_the_messages_measured_are_the_winner_rendered(workspace, model):
    workspace.cli("run")
    systems = {call.messages[0]["content"] for call in model.calls_to("task")}
    assert systems == {parity.BASELINE, workspace.read("out/winner.txt")}
    assert {len(call.messages) for call in model.calls_to("task")} == {2}


def test_what_would_stop_the_holdout_is_refused_before_any_call(workspace, model):
    workspace.write("prompts/triage/v1.txt", "Edited.\n")
    assert "Not committed: prompts/triage/v1.txt" in workspace.cli("run", code=2).stderr
    workspace.git("checkout", ".")

    workspace.write_cases(parity.cases(holdout=20))
    workspace.commit()
    assert "20 holdout cases (it needs 30)" in workspace.cli("run", code=2).stderr

    workspace.write_cases(parity.cases())
    workspace.commit()
    workspace.git("remote", "set-url", "origin", workspace.root / "missing.git")
    workspace.cli("run", code=3)
    assert model.calls == []


def test_a_spent_quarter_is_refused_before_any_call(workspace, model):
    workspace.configure({"holdout.scorings_per_quarter": 1})
    workspace.commit()
    workspace.cli("run")
    model.calls.clear()
    assert "1 of its 1 scorings" in workspace.cli("run", code=2).stderr
    assert model.calls == []


def test_search_only_accepts_few_cases_and_claims_nothing(workspace, model):
    workspace.write_cases(parity.cases(6, 4, 0))
    workspace.cli("run", "--search-only")
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"], manifest["unproven"], manifest["scores"]) == ("skipped", True, None)
    assert workspace.read("out/winner.txt") == parity.BETTER
    assert workspace.ledger() == []


def test_parts_searched_elsewhere_are_chosen_among_and_scored_once(workspace, model):
    for seed in (7, 13, 29):
        workspace.cli("run", "--search-only", "--run-id", "june", "--seeds", seed, "--out", f"parts/{seed}")
    assert "missing seed 29" in workspace.cli("run", "--from", "parts/7", "parts/13", code=2).stderr

    searched = len(model.calls)
    workspace.cli("run", "--from", "parts/7", "parts/13", "parts/29")
    manifest = workspace.json("out/manifest.json")
    assert (manifest["run_id"], manifest["verdict"], manifest["seeds"]) == ("june", "proposed", [7, 13, 29])
    assert len(model.calls) - searched == 2 * 32  # two prompts on the holdout; a lone change's worth is free
    assert manifest["spend"]["calls"] == len(model.calls)

    workspace.configure({"targets.triage.margin": 0.02})
    workspace.commit()
    assert "different setup" in workspace.cli("run", "--from", "parts", code=2).stderr
