"""A saving holds as it is billed, and "no worse" has a baseline and a new model behind it."""

import pytest

from promptsearch.stats.served import served_by_old_model
from tests.run.test_cheaper import COST, PADDING, propose
from tests.support import parity
from tests.support.applications import use_application
from tests.support.servers import completion, model_config

PRICE = {"input": 1, "output": 4, "cache_read": 0.1}
LONG = parity.BETTER + PADDING * 60


def truth(call):
    return ("even", "odd")[int(call.text.split()[-3]) % 2]


def set_up(workspace, changes, live=LONG, draft=parity.BETTER):
    workspace.write("prompts/triage/v1.txt", live)
    workspace.write("draft.txt", draft)
    workspace.configure({"search.budget.usd": 2, **changes})
    workspace.commit()


def migration(model):
    new = model_config(model, "new", temperature=0, max_tokens=16)
    return {"targets.triage.models.migrate_to": new, "targets.triage.tolerance": 0.15}


def is_holdout(call):
    return int(call.text.split()[-3]) >= 132


def with_cache(workspace, model, paragraphs, is_cached=lambda call: True):
    """The server reads a system message of 1,024 tokens or more from its cache."""

    def answer(call):
        reply, tokens = completion(call, truth(call)), len(call.messages[0]["content"]) // 4
        cached = tokens if tokens >= 1024 and is_cached(call) else 0
        reply["usage"]["prompt_tokens_details"] = {"cached_tokens": cached}
        return reply

    model.answer = answer
    set_up(workspace, COST | {"models.task.price": PRICE}, draft=parity.BETTER + PADDING * paragraphs)
    return workspace.cli("run", "--candidate", "draft.txt"), workspace.json("out/manifest.json")


def test_a_prompt_that_falls_out_of_the_cache_saves_nothing(workspace, model):
    done, manifest = with_cache(workspace, model, 35)
    assert "read from the provider's prompt cache" in done.stderr
    assert (manifest["verdict"], workspace.ledger()) == ("no_candidate", [])


def test_the_holdouts_bill_decides_too(workspace, model):
    _, manifest = with_cache(workspace, model, 35, is_holdout)
    assert manifest["verdict"] == "below_margin" and manifest["budget"]["saving"] < -3


@pytest.mark.parametrize("paragraphs", [0, 49])
def test_a_saving_that_holds_with_the_cache_verifies_at_the_lesser_figure(workspace, model, paragraphs):
    _, manifest = with_cache(workspace, model, paragraphs)
    old, new = manifest["budget"]["billed_per_1k_usd"]
    assert manifest["budget"]["saving"] == pytest.approx(1 - new / old, abs=1e-5)
    assert "with a warm prompt cache" in workspace.read("out/pr_body.md")
    propose(workspace)


@pytest.mark.parametrize(
    "usage",
    [
        "{'prompt_tokens': tokens, 'prompt_tokens_details': {'cached_tokens': cached} if cached else None}",
        "{'input_tokens': tokens - cached, 'cache_read_input_tokens': cached}",
    ],
)
def test_an_applications_cached_tokens_are_priced(workspace, model, usage):
    code = f"""
        def answer(prompt, case):
            tokens = len(prompt) // 4
            cached = tokens if tokens >= 1024 else 0
            return {{"output": truth(case), "usage": {usage}}}
    """
    use_application(workspace, code, {"price": PRICE, "max_usd_per_call": 0.01})
    set_up(workspace, COST, draft=parity.BETTER + PADDING * 35)
    workspace.cli("run", "--candidate", "draft.txt")
    assert workspace.json("out/manifest.json")["finalists"]["hand-written"]["saving"] < -3


@pytest.mark.parametrize("arguments", [(), ("--candidate", "draft.txt")])
def test_a_migration_that_the_old_model_answers_stops_before_the_search(workspace, model, arguments):
    model.answer = lambda call: completion(call, truth(call)) | {"model": "task-2026-01-01"}
    set_up(workspace, migration(model), live=parity.BASELINE)
    assert "calls to `new` with `task-2026-01-01`" in workspace.cli("run", *arguments, code=2).stderr
    assert model.calls_to("proposer") == workspace.ledger() == []


def test_a_fallback_that_starts_on_the_holdout_proposes_nothing(workspace, model):
    model.answer = lambda call: (
        completion(call, truth(call)) | ({"model": "task"} if is_holdout(call) else {})
    )
    set_up(workspace, migration(model), live=parity.BASELINE)
    assert "the old model answered" in workspace.cli("run", "--candidate", "draft.txt").stdout
    assert workspace.json("out/manifest.json")["verdict"] == "regression"


@pytest.mark.parametrize(
    ("old", "new", "version", "is_refused"),
    [
        ("gpt-4o", "gpt-4o-mini", "gpt-4o-2024-08-06", True),
        ("gpt-4o-mini", "gpt-4o", "gpt-4o-mini-2024-07-18", True),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", "gpt-4o-2024-05-13", True),
        ("gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-2024-08-06", False),
        ("gpt-4o-2024-08-06", "openai/gpt-4o", "gpt-4o-2024-08-06", False),
        ("prod", "prod", "gpt-4o-2024-08-06", False),
    ],
)
def test_one_version_may_answer_both_sides_when_the_new_name_is_its_own(old, new, version, is_refused):
    found = served_by_old_model({"model": old}, {"model": new}, [version], [f"{version} (sent no top_p)"])
    assert bool(found) == is_refused


@pytest.mark.parametrize("moves", [False, True])
@pytest.mark.parametrize(
    ("reply", "evals", "said"),
    [
        (lambda call: f"It is {truth(call)}.", None, "scores 0.0%"),
        (
            lambda call: f"It is {truth(call)}.",
            ["equals", {"type": "not-contains", "value": "!"}],
            "most 0.0%",
        ),
        (lambda call: "even", None, "commonest label scores 50.0%"),
    ],
)
def test_a_baseline_with_nothing_to_lose_stops_before_the_search(workspace, model, moves, reply, evals, said):
    model.answer = reply
    set_up(workspace, (migration(model) if moves else COST) | {"targets.triage.evals": evals})
    assert said in workspace.cli("run", code=2).stderr
    assert model.calls_to("proposer") == workspace.ledger() == []


def test_a_baseline_with_nothing_to_lose_on_the_holdout_proposes_nothing(workspace, model):
    model.answer = lambda call: "unsure" if is_holdout(call) else truth(call)
    set_up(workspace, COST)
    assert "no loss could show" in workspace.cli("run", "--candidate", "draft.txt").stdout
    assert workspace.json("out/manifest.json")["verdict"] == "regression"


def test_a_baseline_that_finds_a_rare_label_may_score_less_than_a_constant(workspace, model):
    cases = parity.cases()
    workspace.write_cases(
        case | {"expected": "odd" if n % 8 == 1 else "even"} for n, case in enumerate(cases)
    )
    model.answer = lambda call: "odd" if (int(call.text.split()[-3]) - 100) % 8 in (1, 3, 5) else "even"
    set_up(workspace, COST)
    assert "triage: proposed" in workspace.cli("run", "--candidate", "draft.txt").stdout
