"""Ways in which a scoring could be wasted, or a claim outlive what it rests on."""

from tests.support import parity
from tests.support.latency import script_latency
from tests.support.servers import model_config

TARGET = {"prompt": "prompts/triage", "evalset": "cases.jsonl"}
HOLDOUT = [case["input"] for case in parity.cases() if case["split"] == "holdout"]


def openings(workspace):
    return [entry["target"] for entry in workspace.ledger() if entry["kind"] == "open"]


def test_a_pipeline_file_beside_the_revisions_makes_a_candidate_stale(workspace, model):
    workspace.write("prompts/triage/facts.md", "Old facts.\n")
    workspace.configure({"targets.triage.pipeline": "prompts"})
    workspace.commit()
    workspace.cli("run")
    workspace.write("prompts/triage/facts.md", "New facts.\n")
    workspace.commit()
    assert "stale" in workspace.cli("open-pr", "--branch-only", code=1).stderr


def test_an_ignored_file_in_the_pipeline_changes_nothing(workspace, model):
    workspace.write("app/main.py", "")
    workspace.write(".gitignore", "*.log\n")
    workspace.configure({"targets.triage.pipeline": "app", "search.seeds": 7})
    workspace.commit()
    workspace.cli("run", "--search-only", "--run-id", "june", "--out", "part")
    workspace.write("app/run.log", "started\n")
    workspace.cli("run", "--from", "part")
    assert "Wrote" in workspace.cli("apply").stdout


def test_continuing_several_targets_passes_over_the_finished_one(workspace, model):
    parity.use_two_targets(workspace, model)
    workspace.commit()
    model.answer = lambda call: (403, {}, {}) if call.model == "other" else parity.answer(call)
    workspace.cli("run", code=3)
    model.answer = parity.answer
    model.calls.clear()
    assert "first: run" in workspace.cli("run").stdout
    assert model.calls_to("task") == []
    assert openings(workspace) == ["first", "second"]
    workspace.cli("run")
    assert model.calls_to("task")


def test_a_judge_that_recovers_is_asked_again(workspace, model):
    changes = {"targets.triage.evals": {"type": "llm-rubric", "value": "Right."}, "search.repeats": 1}
    workspace.configure({**changes, "models.judge": model_config(model, "judge"), "search.budget.usd": 2})
    workspace.commit()
    is_broken = True

    def answer(call):
        if call.model != "judge":
            return parity.answer(call)
        return (
            "Hmm."
            if is_broken and HOLDOUT[0] in call.text
            else f'{{"score": {int("odd" in call.text.split("output")[-1])}}}'
        )

    model.answer = answer
    workspace.cli("run", code=3)
    is_broken = False
    workspace.cli("run")
    assert openings(workspace) == ["triage"]


def test_what_an_eval_prints_of_the_holdout_is_not_shown(workspace, model):
    workspace.write(
        "noisy.py", "def check(output, row):\n    print(row['input'])\n    return output == row['expected']\n"
    )
    workspace.configure({"targets.triage.evals": {"type": "python", "value": "noisy.py:check"}})
    workspace.commit()
    shown = workspace.cli("run").output
    assert "proposed" in shown
    assert not [text for text in HOLDOUT if text in shown]


def test_a_prompt_committed_during_the_search_spends_no_scoring(workspace, model):
    def answer(call):
        if call.model == "proposer" and len(model.calls_to("proposer")) == 1:
            workspace.write("prompts/triage/v1.txt", "Odd or even?\n")
            workspace.commit()
        return parity.answer(call)

    workspace.configure({"search.concurrency": 1})
    workspace.commit()
    model.answer = answer
    assert "the live prompt changed during the search" in workspace.cli("run", code=2).stderr
    assert workspace.ledger() == []


def test_a_checkout_that_is_behind_in_its_inputs_is_refused_before_any_call(workspace, model):
    workspace.write("README.md", "Unrelated.\n")
    workspace.commit()
    workspace.git("reset", "-q", "--hard", "HEAD~")
    workspace.cli("matrix")
    workspace.git("pull", "-q")
    workspace.write_cases(parity.cases(holdout=40))
    workspace.commit()
    workspace.git("reset", "-q", "--hard", "HEAD~")
    assert "differs in the evalset" in workspace.cli("run", code=2).stderr
    assert model.calls == []


def test_a_holdout_case_that_cannot_be_rendered_is_refused_before_any_call(workspace, model):
    workspace.write("prompts/triage/v1.txt", "{{ who.name }} asks: {{ input }}")
    cases = [{**case, "who": {"name": "a customer"}} for case in parity.cases()]
    workspace.write_cases([*cases[:-1], {**cases[-1], "who": {"age": 3}}])
    workspace.commit()
    assert "cases.jsonl:64: " in workspace.cli("run", code=2).stderr
    assert model.calls == []


def test_a_part_cannot_take_the_whole_budget_by_naming_another_seed(workspace, model):
    assert (
        "--all-seeds" in workspace.cli("run", "--search-only", "--run-id", "a", "--seeds", "1", code=2).stderr
    )


def test_a_misnamed_constraint_is_refused_before_any_call(workspace, model):
    workspace.write("rules.py", "def polite(text):\n    return None\n")
    workspace.configure({"targets.triage.constraints.function": "rules.py:polit"})
    assert "Did you mean `polite`?" in workspace.cli("run", "--dry-run", code=2).stderr


def test_a_saving_can_get_under_a_cap_that_no_single_cut_meets(workspace, model):
    padding = "".join(f"\nHouse rule {n}: be thorough, careful and kind.\n" for n in range(6))
    workspace.write("prompts/triage/v1.txt", parity.BETTER + padding)
    terms = {"objective": "cost", "tolerance": 0.15, "constraints": {"max_tokens": 25}}
    workspace.configure({"targets.triage": {**TARGET, **terms}})
    workspace.cli("run", "--search-only", "--seeds", "7")
    assert workspace.read("out/winner.txt") == parity.BETTER


def migrate(workspace, model, constraints):
    workspace.write("prompts/triage/v1.txt", parity.BETTER)
    new = model_config(model, "new", temperature=0, max_tokens=16)
    terms = {"models": {"migrate_to": new}, "tolerance": 0.15, "constraints": constraints}
    workspace.configure({"targets.triage": {**TARGET, **terms}, "search.seeds": 7, "search.concurrency": 32})
    workspace.commit()
    workspace.cli("run")
    return workspace.json("out/manifest.json")


def test_a_new_model_over_the_cost_cap_is_not_proposed(workspace, model):
    manifest = migrate(workspace, model, {"max_cost_per_1k_usd": 0.02})
    assert manifest["verdict"] == "regression"
    assert "more than the cap" in manifest["scores"]["breaches"][0]


def test_a_new_model_over_the_latency_cap_does_not_spend_the_holdout(workspace, model, monkeypatch):
    script_latency(monkeypatch, lambda name, text: name == "new")
    manifest = migrate(workspace, model, {"max_added_p95_ms": 1})
    assert (manifest["verdict"], manifest["constraints"]["reject_reasons"]) == (
        "no_candidate",
        {"latency": 1},
    )
    assert workspace.ledger() == []


def test_cases_seen_before_the_prompt_got_another_variable_stay_out_of_the_holdout(workspace, model):
    workspace.cli("run")
    workspace.write("prompts/triage/v1.txt", "In {{ locale }}: {{ input }}")
    workspace.write_cases([{**case, "locale": "en", "split": "holdout"} for case in parity.cases()])
    workspace.commit()
    assert "32 holdout cases are unseen, 32 left out" in workspace.cli("ledger").stdout
