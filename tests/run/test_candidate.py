"""`run --candidate`: a person's prompt takes the same way to a verified pull request."""

import pytest

from tests.support import parity, pipeline
from tests.support.servers import ScriptedModel


def verified(workspace, *options):
    workspace.cli("run", *options)
    branch = workspace.cli("open-pr", "--branch-only").stdout.split()[-1]
    workspace.git("fetch", "-q", "origin")
    workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}")
    return branch


def test_it_needs_no_proposer_and_says_who_wrote_it(workspace, model, tmp_path):
    workspace.configure({"models.proposer": None, "targets.triage.optimize": False})
    workspace.commit()
    (tmp_path / "my=draft.md").write_bytes(parity.BETTER.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "takes about" in workspace.cli("run", "--candidate", "../my=draft.md", "--dry-run").stdout

    verified(workspace, "--candidate", "../my=draft.md")

    assert len(model.calls) == 2 * (16 + 32)
    assert workspace.read("out/winner.txt") == parity.BETTER
    body = workspace.read("out/pr_body.md")
    assert "a person wrote this prompt, and we cannot know whether they read the holdout" in body
    assert not any(word in body.lower() for word in ("seed", "convergent", "never saw"))
    assert body.count("has arrived` | `odd` | `even` | `odd` |") == 3
    assert parity.RULE in workspace.read("out/report.html")


@pytest.mark.parametrize(
    "changes",
    [{"objective": "cost", "tolerance": 0.2}, {"tolerance": 0.2, "models.migrate_to": "new"}],
    ids=["saving", "migration"],
)
def test_it_is_proved_and_refreshed_under_any_objective(workspace, model, changes):
    if changes.get("models.migrate_to"):
        changes = changes | {
            "models.migrate_to": {
                "provider": "openai",
                "model": "new",
                "base_url": model.url,
                "price": {"input": 1, "output": 1},
            }
        }
    workspace.write("prompts/triage/v1.txt", parity.BETTER + "\nTake your time, and be very careful. " * 20)
    workspace.configure({f"targets.triage.{key}": value for key, value in changes.items()})
    workspace.commit()
    workspace.write("draft.txt", parity.BETTER)
    branch = verified(workspace, "--candidate", "prompt=draft.txt")

    workspace.write_cases(parity.cases(holdout=34))
    workspace.commit()
    assert "no scoring spent" in workspace.cli("refresh", branch, "--branch-only").stderr
    workspace.git("fetch", "-q", "origin")
    workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}")


def test_each_of_several_texts_is_given_by_name(workspace, serve):
    pipeline.use_pipeline(workspace, serve(ScriptedModel(pipeline.proposer)), pipeline.IN_PLACE)
    for name in ("router", "writer"):
        workspace.write(f"{name}.draft", f"{pipeline.TEXTS[name]}\n\n{pipeline.EDITS[name]}\n")
    assert "NAME=FILE" in workspace.cli("run", "--candidate", "router.draft", code=2).stderr

    verified(workspace, "--candidate", "router=router.draft", "--candidate", "writer=writer.draft")


def test_only_a_change_that_matters_is_measured_in_full(workspace, model):
    workspace.configure({"search.audit": False})
    workspace.commit()
    workspace.write("draft.txt", f"Be kind.\n\n{parity.BETTER}")
    workspace.cli("run", "--candidate", "draft.txt")

    worth = workspace.json("out/manifest.json")["validation"]["block_worth"]
    assert [(each["block"], each["worth"]) for each in worth] == [(parity.RULE, 0.5)]
    assert len(model.calls) == 2 * (16 + 32) + 16 + 8  # the idle change meets only the 8 fixed cases


def test_one_that_fails_on_validation_spends_no_scoring(workspace, model):
    workspace.write("draft.txt", "Odd or even?\n")
    assert "did not meet the terms on validation" in workspace.cli("run", "--candidate", "draft.txt").stdout

    guard = {"input": "Parcel 9 is lost", "expected": "even", "split": "tuning", "must_not_regress": True}
    workspace.write_cases([*parity.cases(), guard])
    workspace.configure({"pull_request.show_cases": False})
    workspace.write("draft.txt", parity.BETTER)
    workspace.commit()
    assert "must not regress" in workspace.cli("run", "--candidate", "draft.txt").stderr
    assert workspace.ledger() == []
    assert "Parcel" not in workspace.read("out/manifest.json") + workspace.read("out/pr_body.md")


def test_a_bad_candidate_is_refused_before_any_call(workspace, model):
    workspace.write("leak.txt", parity.BETTER + "{{expected}}")
    for options, said in [
        (["missing.txt"], "no such file"),
        (["prompts/triage/v1.txt"], "live already"),
        (["leak.txt"], "template tags"),
        (["leak.txt", "--candidate", "leak.txt"], "twice"),
        (["leak.txt", "--search-only"], "makes no search"),
    ]:
        assert said in workspace.cli("run", "--candidate", *options, code=2).stderr
    assert not model.calls


def test_the_pull_request_shows_refusals_in_words_and_the_columns_that_were_not_sent(workspace, model):
    def answer(call):
        refuses = parity.RULE in call.text and "3 has arrived" in call.text
        return "I'm sorry, but I can't help with that." if refuses else parity.answer(call)

    model.answer = answer
    workspace.write_cases(case | {"depot": "Leeds"} for case in parity.cases(16, 40, 60))
    workspace.commit()
    workspace.write("draft.txt", parity.BETTER)
    workspace.cli("run", "--candidate", "draft.txt")
    body = workspace.read("out/pr_body.md")
    assert "**It refuses more often:** on validation, 4 of its 40 replies" in body
    assert "| Refusals in words, on validation † | 0 | 4 | +4 |" in body
    assert "Columns that were not sent †: `depot`." in body
