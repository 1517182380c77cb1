import itertools
import random
import time

import pytest

from tests.support import parity
from tests.support.servers import use_arena


def search(workspace, changes=None, *arguments):
    workspace.configure(changes or {})
    workspace.cli("run", "--search-only", "--seeds", "7", *arguments)
    return workspace.json_lines("out/trials.jsonl")


@pytest.mark.parametrize("algorithm", ["reflect", "rewrite", "gepa"])
def test_each_algorithm_gains_within_the_budget_and_the_constraints(workspace, arena, algorithm):
    if algorithm == "gepa":
        pytest.importorskip("gepa", reason="the gepa extra is not installed")
    changes = {
        "search.algorithm": algorithm,
        "search.budget.usd": 0.05,
        "targets.triage.constraints.banned": "Always weigh",
    }
    use_arena(workspace, arena, changes)
    seen = []
    arena.intercept = lambda model, text: seen.append(text) if model == "task" else None
    search(workspace, {}, "--max-attempts", 6)
    assert arena.world.truth(workspace.read("out/winner.txt")) > arena.world.truth(
        workspace.read("world/prompt.txt")
    )
    assert arena.usage["usd"] <= 0.05
    assert not any("Always weigh" in text for text in seen)


def test_a_failing_proposer_is_not_swallowed_by_gepa(workspace, model):
    pytest.importorskip("gepa", reason="the gepa extra is not installed")
    model.answer = lambda call: (403, {}, {}) if call.model == "proposer" else "even"
    workspace.configure({"search.algorithm": "gepa"})
    workspace.cli("run", "--search-only", code=3)


def test_reflect_keeps_the_edits_that_pay_and_leaves_out_padding(workspace, model):
    topics = ("refund", "parcel", "login", "invoice")
    rules = [f"Send {topic} questions to the {topic} desk." for topic in topics]
    workspace.write_cases(
        {"input": f"About my {topic}, case {n}", "expected": topic, "split": ("tuning", "validation")[n % 2]}
        for topic in topics
        for n in range(16)
    )
    offers = iter(rules * 9)

    def answer(call):
        if call.model == "proposer":
            current = call.text.split("<instructions>")[1].split("</instructions>")[0]
            return f"{current}\n{next(offers)}\n\nThink hard."
        topic = call.messages[-1]["content"].split()[2].rstrip(",")
        return topic if f"{topic} desk" in call.text else "unsure"

    model.answer = answer
    trials = search(workspace, {"search.concurrency": 1})
    assert sorted(workspace.read("out/winner.txt").strip().split("\n\n")[1:]) == sorted(rules)
    assert any(trial["origin"] == "trim" for trial in trials)


def test_reflect_undoes_an_edit_that_breaks_more_than_it_fixes(workspace, model):
    sizes = {"refund": 10, "parcel": 10, "login": 60}
    workspace.write_cases(
        {"input": f"About my {topic}, case {n}", "expected": topic, "split": ("tuning", "validation")[n % 2]}
        for topic, size in sizes.items()
        for n in range(size)
    )

    def answer(call):
        if call.model == "proposer":
            return f"{parity.BASELINE}\nMind each refund.\n\nWatch for a parcel."
        topic, prompt = call.messages[-1]["content"].split()[2].rstrip(","), call.messages[0]["content"]
        is_right = "refund" not in prompt if topic == "login" else f"{topic}." in prompt
        return topic if is_right else "unsure"

    model.answer = answer
    search(workspace)
    assert workspace.read("out/winner.txt") == f"{parity.BASELINE}\nWatch for a parcel.\n"


def test_reflect_prunes_a_block_that_another_makes_needless(workspace, model):
    steps = itertools.count()
    model.answer = lambda call: (
        f"{parity.BASELINE}\nStep {next(steps)}: {parity.RULE}"
        if call.model == "proposer"
        else parity.answer(call)
    )
    search(workspace)
    assert workspace.read("out/winner.txt").count(parity.RULE) == 1


def test_reflect_does_not_glue_a_rewrite_to_the_text_that_it_replaces(workspace, model):
    rewrite = f"One word, please.\n\n{parity.RULE}\n"
    model.answer = lambda call: rewrite if call.model == "proposer" else parity.answer(call)
    search(workspace)
    assert workspace.read("out/winner.txt") == rewrite


def test_reflect_keeps_edits_that_only_work_together(workspace, model):
    better = "Parity quiz.\n\nLook only at the last digit.\n\nZero is even.\n"

    def answer(call):
        if call.model == "proposer":
            return better
        return parity.answer(call) if "Zero" in call.text and "quiz" in call.text else "even"

    model.answer = answer
    search(workspace)
    assert workspace.read("out/winner.txt") == better


def test_examples_needs_no_proposer_and_uses_tuning_cases_as_chat_turns(workspace, model):
    workspace.write(
        "p.json", '[{"role": "system", "content": "Odd or even?"}, {"role": "user", "content": "{{input}}"}]'
    )
    model.answer = lambda call: ("even", "odd")[len(call.messages) > 2 and int(call.text.split()[-3]) % 2]
    search(
        workspace,
        {"targets.triage.prompt": "p.json", "targets.triage.max_examples": 2, "search.algorithm": "examples"},
    )
    turns = workspace.json("out/winner.json")
    tuning = {(case["input"], case["expected"]) for case in parity.cases() if case["split"] == "tuning"}
    assert {(turns[n]["content"], turns[n + 1]["content"]) for n in (1, 3)} <= tuning
    assert {turns[2]["content"], turns[4]["content"]} == {"odd", "even"}
    assert model.calls_to("proposer") == []


def test_a_users_own_class_gets_the_constraints_and_the_records(workspace, model):
    workspace.write(
        "mine.py",
        "class Append:\n"
        "    async def search(self, search):\n"
        f"        for line in ('We guarantee it.', {parity.RULE!r}):\n"
        "            text = search.leader.prompt.instructions + '\\n\\n' + line\n"
        "            trial = search.derive([search.leader], 'append', instructions=text)\n"
        "            if trial.fate != 'rejected' and min(await search.score(trial, search.tuning)) == 1:\n"
        "                await search.lead(trial)\n",
    )
    trials = search(
        workspace, {"search.algorithm": "mine.py:Append", "targets.triage.constraints.banned": "guarantee"}
    )
    assert [trial["fate"] for trial in trials] == ["baseline", "rejected", "winner"]
    assert workspace.read("out/winner.txt") == parity.BETTER


def test_trials_and_max_rows_bound_the_search(workspace, arena):
    use_arena(workspace, arena)
    trials = search(workspace, {"search.trials": 4, "search.max_rows": 20})
    assert 1 < len(trials) <= 1 + 4
    assert len({r["case"] for trial in trials for r in trial["results"] if r["split"] == "tuning"}) == 20


def test_the_result_depends_on_neither_concurrency_nor_arrival_order(workspace, arena):
    use_arena(workspace, arena, {"search.budget.usd": 0.06})
    outcomes = []
    for concurrency in (1, 32):
        workspace.configure({"search.concurrency": concurrency})
        workspace.cli("run", "--search-only", "--seeds", "7,13")
        outcomes.append(workspace.json_lines("out/trials.jsonl"))
        arena.intercept = lambda model, text: time.sleep(random.random() / 100)
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0]) > 4
