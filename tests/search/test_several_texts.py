"""The search on a pipeline of three prompts."""

import re

import pytest

from tests.support.applications import verify_candidate
from tests.support.pipeline import APPLICATION, EDITS, IN_PLACE, TEXTS, proposer, use_pipeline
from tests.support.servers import ScriptedModel

FIXED = {name: f"{TEXTS[name]}\n\n{EDITS[name]}" for name in ("router", "writer")}


def winner(workspace):
    return {name: workspace.read(f"out/winner.{name}.txt").strip() for name in TEXTS}


def test_the_idle_edit_is_undone_even_when_no_trial_is_left(workspace, serve):
    use_pipeline(workspace, serve(ScriptedModel(proposer)), IN_PLACE, {"search.trials": 4})
    workspace.cli("run", "--search-only", "--seeds", "7")
    assert winner(workspace) == TEXTS | FIXED


def test_a_harmful_edit_to_the_third_text_does_not_hide_the_two_that_are_needed(workspace, serve):
    use_pipeline(workspace, serve(ScriptedModel(proposer)), IN_PLACE, {"search.budget.calls": 400})
    harm = '    output = "hello" if "warm" in prompts["greeting"] else output\n    return {'
    workspace.write("app.py", APPLICATION.replace("    return {", harm))
    workspace.cli("run", "--search-only", "--seeds", "7")
    assert winner(workspace) == TEXTS | FIXED


def test_a_text_that_is_given_back_unchanged_is_no_fault_of_the_proposer(workspace, serve):
    def answer(call):
        if "That is the text `greeting`" in call.text:
            return "```\nGreet the customer, who is {{id}}.\n```"
        is_first_round = len(server.calls) <= len(TEXTS)
        return f"```\n{FIXED['router'][:-6]}\n```" if is_first_round else proposer(call)

    server = serve(ScriptedModel(answer))
    use_pipeline(workspace, server, IN_PLACE)
    workspace.write("greeting.txt", "Greet the customer, who is {{id}}.\n")
    workspace.cli("run", "--search-only", "--seeds", "7")
    assert winner(workspace).items() >= FIXED.items()
    assert not any("repeated an earlier one" in call.text for call in server.calls)
    assert re.search(r"Input: Parcel (\d+) has arrived\nid: p\1\n", server.calls[0].text)


def test_a_saving_cuts_every_prompt_and_keeps_each_ones_anchor(workspace, serve):
    changes = {"targets.desk.objective": "cost", "targets.desk.tolerance": 0.3, "models.proposer": None}
    use_pipeline(workspace, serve(ScriptedModel(proposer)), {name: f"{name}.txt" for name in TEXTS}, changes)
    padded = {
        name: f"{text}\n\nAlways do your very best, at all times.\n" for name, text in (TEXTS | FIXED).items()
    }
    for name, text in padded.items():
        workspace.write(f"{name}.txt", text)
    workspace.commit()
    workspace.cli("run", "--seeds", "7")
    verify_candidate(workspace)
    assert winner(workspace) == TEXTS | FIXED
    assert {
        name: each["anchor"] for name, each in workspace.json("out/manifest.json")["texts"].items()
    } == padded


@pytest.mark.parametrize("algorithm", ["rewrite", "gepa"])
def test_an_algorithm_that_edits_one_prompt_is_refused(workspace, serve, algorithm):
    use_pipeline(workspace, serve(ScriptedModel(proposer)), IN_PLACE, {"search.algorithm": algorithm})
    assert "use `reflect`" in workspace.cli("run", code=2).output
