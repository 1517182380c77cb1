import random

import pytest

from benchmarks import whole_runs
from promptsearch.config.migration import migrated_config
from promptsearch.config.project import open_project
from promptsearch.records.terms import Rule
from promptsearch.stats.decision import verdict_of
from promptsearch.stats.intervals import mean, paired_interval
from tests.support import parity
from tests.support.servers import model_config, use_arena

COST = {"targets.triage.objective": "cost", "targets.triage.tolerance": 0.15}
PADDING = "\nBe thorough, careful and kind in everything that you do, as a good colleague would.\n"


def propose(workspace):
    """The branch of the run's candidate, and what `verify` says of it."""
    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q")
    branch = f"origin/opt/{workspace.json('out/manifest.json')['run_id']}"
    return branch, workspace.cli("verify", "--base", "main", "--head", branch)


def merge(workspace, branch, revision):
    workspace.git("merge", "-q", branch)
    workspace.cli("promote", "triage", revision)
    workspace.commit("Promote")


def test_a_padded_prompt_comes_back_at_half_the_tokens_and_verifies(workspace, arena):
    changes = {**COST, "targets.triage.tolerance": 0.08, "search.budget.usd": 0.7, "search.seeds": 7}
    use_arena(workspace, arena, changes)
    padded = whole_runs.padded(arena.world)
    workspace.write("prompts/triage/v1.txt", padded)
    workspace.commit()
    assert "within the tolerance of 8.0 points" in workspace.cli("run").stderr

    manifest = workspace.json("out/manifest.json")
    assert manifest["verdict"] == "proposed"
    assert manifest["budget"]["tokens"] <= manifest["budget"]["baseline_tokens"] / 2
    assert arena.world.truth(workspace.read("out/winner.txt")) > arena.world.truth(padded) - 0.08
    assert workspace.ledger()[0]["rule"]["tolerance"] == 0.08
    propose(workspace)


@pytest.fixture
def padded(workspace, model):
    workspace.write("prompts/triage/v1.txt", parity.BETTER + PADDING)
    workspace.configure(COST)
    workspace.commit()
    return workspace


def test_what_does_not_pay_goes_and_the_pull_request_says_what_is_saved(padded):
    padded.cli("run")
    assert padded.read("out/winner.txt") == parity.BETTER
    assert "less a call and is no worse, to within the tolerance of 15.0 points" in padded.read(
        "out/pr_body.md"
    )
    propose(padded)
    assert ", saves " in padded.cli("history").stdout


def test_a_saving_below_the_minimum_does_not_spend_the_holdout(padded):
    padded.configure({"targets.triage.min_saving": 0.8})
    padded.commit()
    padded.cli("run")
    assert padded.json("out/manifest.json")["verdict"] == "no_candidate"
    assert padded.ledger() == []


def test_a_holdout_too_small_for_the_tolerance_is_said_first_and_proposes_nothing(padded):
    padded.configure({"targets.triage.tolerance": 0.02})
    padded.commit()
    assert "probably cannot" in padded.cli("run", "--dry-run").output
    assert "probably cannot" in padded.cli("run").stderr
    assert padded.json("out/manifest.json")["verdict"] == "within_noise"


def test_the_tolerance_cannot_be_picked_afterwards(padded):
    padded.cli("run")
    branch, _ = propose(padded)
    padded.configure({"targets.triage.tolerance": 0.05})
    padded.commit()
    assert "rule.tolerance" in padded.cli("verify", "--base", "main", "--head", branch, code=1).stdout
    assert "would not verify" in padded.cli("open-pr", "--branch-only", code=1).stderr


def test_successive_savings_are_held_against_the_prompt_before_the_first(workspace, model):
    """Each hint matters to a twelfth of the holdout and to no other case, so the search cannot see it."""
    hints = {"Mind the first dozen.": range(132, 142), "Mind the second dozen.": range(142, 152)}
    original = parity.BETTER + "".join(f"\n{hint}\n" for hint in hints)
    workspace.write("prompts/triage/v1.txt", original)
    workspace.write_cases(parity.cases(holdout=120))
    first, _ = hints
    workspace.configure(
        {**COST, "targets.triage.tolerance": 0.17, "targets.triage.constraints.frozen": first}
    )
    workspace.configure({"models.proposer": None})
    workspace.commit()

    def answer(call):
        number = int(call.text.split()[-3])
        is_lost = any(number in numbers and hint not in call.text for hint, numbers in hints.items())
        return "unsure" if is_lost else parity.answer(call)

    model.answer = answer
    workspace.cli("run")
    merge(workspace, propose(workspace)[0], "v2")
    workspace.configure({"targets.triage.constraints": None})
    workspace.commit()
    workspace.cli("run")

    manifest = workspace.json("out/manifest.json")
    assert manifest["scores"]["paired_ci_vs_baseline"][0] > -0.17
    assert manifest["drift"]["gain"] == pytest.approx(-20 / 120, abs=1e-5)
    assert (manifest["verdict"], manifest["anchor_prompt"]) == ("within_noise", original)
    assert "earlier savings" in workspace.read("out/pr_body.md")


def test_a_candidate_worse_by_exactly_the_tolerance_is_rarely_proposed():
    rng, rule = random.Random(0), Rule(objective="cost", margin=0.01, tolerance=0.05, min_saving=0.1)
    holdouts = [rng.choices((-1, 0), (0.05, 0.95), k=150) for _ in range(2000)]
    verdicts = [
        verdict_of(mean(gains), paired_interval(gains, bar=rule.bar), rule, saving=0.5) for gains in holdouts
    ]
    assert 0 < verdicts.count("proposed") <= 0.03 * len(holdouts)


def test_the_cost_objective_needs_a_tolerance(workspace, model):
    workspace.configure({"targets.triage.objective": "cost"})
    assert "declare the loss that you accept" in workspace.cli("run", code=2).stderr


@pytest.fixture
def migrating(workspace, model):
    """The old model needs no rule. The new one is as the parity world has it."""
    new = model_config(model, "new", temperature=0, max_tokens=16, price={"input": 0.1, "output": 0.1})
    workspace.configure({"targets.triage.models.migrate_to": new, "targets.triage.tolerance": 0.15})
    workspace.commit()
    model.answer = lambda call: (
        ("even", "odd")[int(call.text.split()[-3]) % 2] if call.model == "task" else parity.answer(call)
    )
    return workspace


def test_a_migration_scores_three_arms_once_and_carries_the_model_change(migrating, model):
    migrating.cli("run")
    manifest = migrating.json("out/manifest.json")
    arms = [manifest["migration"][arm] for arm in ("old", "unchanged", "tuned")]
    assert [arm["score"] for arm in arms] == [1, 0.5, 1]
    assert arms[0]["cost_per_1k_usd"] > arms[2]["cost_per_1k_usd"] > arms[1]["cost_per_1k_usd"]
    assert [entry["kind"] for entry in migrating.ledger()].count("open") == 1
    assert "**tuned, chosen** | 100.0%" in migrating.read("out/pr_body.md")

    before = migrating.read("search.yaml")
    merge(migrating, propose(migrating)[0], "v2")
    assert migrating.read("search.yaml") == before.replace("migrate_to:", "task:")
    model.calls.clear()
    migrating.cli("run")
    assert model.calls_to("task") == []
    assert migrating.json("out/manifest.json")["rule"]["tolerance"] is None


def test_the_live_prompt_is_chosen_when_tuning_adds_nothing(migrating, model):
    migrating.write("prompt.txt", parity.BETTER)
    migrating.configure({"targets.triage.prompt": "prompt.txt", "models.proposer": None})
    migrating.commit()
    migrating.cli("run")
    assert migrating.json("out/manifest.json")["scores"]["proposed"] == "unchanged"
    branch, _ = propose(migrating)
    changed = migrating.git("diff", "--name-only", "main", branch).split()
    assert changed == ["prompt-annotation.md", "prompt-manifest.json", "search.yaml"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("model: new", "model: newer"), ("      task:", "      migrate_to:"), ("usd: 0.4", "usd: 40")],
)
def test_any_other_change_to_the_config_fails(migrating, old, new):
    migrating.cli("run")
    branch, _ = propose(migrating)
    migrating.git("checkout", "-q", "-b", "edited", branch)
    migrating.write("search.yaml", migrating.read("search.yaml").replace(old, new))
    migrating.commit(push=False)
    assert (
        "must change in just one way"
        in migrating.cli("verify", "--base", "main", "--head", "edited", code=1).stdout
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{task: OLD, migrate_to: NEW}", "{task: NEW}"),
        ("{migrate_to: NEW, task: OLD}", "{task: NEW, }"),
        ("\n      task: OLD # old\n      migrate_to: NEW # new", "\n      task: NEW # new"),
        (
            "\n      migrate_to: NEW\n      task:\n        provider: local\n        model: old",
            "\n      task: NEW",
        ),
    ],
)
def test_the_edit_replaces_the_targets_own_task_model(tmp_path, before, after):
    def config(models):
        models = models.replace("OLD", "{provider: local, model: old}").replace(
            "NEW", "{provider: local, model: new}"
        )
        return f"targets:\n  t:\n    models: {models}\n    tolerance: 0.1\n    prompt: p\n    evalset: e\n"

    (tmp_path / "search.yaml").write_text(config(before))
    assert migrated_config(open_project(tmp_path / "search.yaml"), "t").decode() == config(after)


def test_a_new_model_that_is_too_weak_is_said_to_be_so(migrating):
    migrating.configure({"models.proposer": None})
    migrating.commit()
    said = migrating.cli("run").stdout
    assert "100.0% on the old model and 50.0% on the new one" in said
    assert "try another model" in said
    assert migrating.ledger() == []
