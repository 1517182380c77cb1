from tests.support import parity
from tests.support.candidates import branches, run


def changes(workspace):
    return [line.split()[-1] for line in workspace.git("status", "--porcelain").splitlines()]


def test_it_writes_a_candidate_that_verifies_and_can_be_promoted(workspace, model):
    run(workspace)
    assert "promptsearch promote triage v2-optimised.txt" in workspace.cli("apply").stdout
    assert "already holds" in workspace.cli("apply").stdout
    names = ("annotation.md", "manifest.json", "optimised.txt")
    assert changes(workspace) == [f"prompts/triage/v2-{name}" for name in names]
    assert workspace.read("prompts/triage/v2-optimised.txt") == parity.BETTER
    assert branches(workspace) == []

    workspace.commit(push=False)
    workspace.cli("verify", "--base", "origin/main", "--head", "HEAD")
    assert "gives no reason for: 1. Added" in workspace.cli("promote", "triage", "v2").stderr


def test_one_file_is_edited_in_place_but_no_work_is_overwritten(workspace, model):
    workspace.write("system.txt", parity.BASELINE)
    run(workspace, {"targets.triage.prompt": "system.txt"})

    workspace.write("system.txt", "My own edit\n")
    assert "stale" in workspace.cli("apply", code=1).stderr
    assert workspace.read("system.txt") == "My own edit\n"
    workspace.git("restore", ".")

    workspace.write("system-annotation.md", "My notes")
    assert "uncommitted work in system-annotation.md" in workspace.cli("apply", code=2).stderr
    workspace.commit()

    workspace.cli("apply")
    assert workspace.read("system.txt") == parity.BETTER
    assert "already holds" in workspace.cli("apply").stdout


def test_an_unproven_winner_is_written_only_on_request_and_claims_nothing(workspace, model):
    run(workspace, None, "--search-only")
    assert "--unproven" in workspace.cli("apply").stdout
    assert changes(workspace) == []
    workspace.cli("apply", "--unproven")
    assert changes(workspace) == ["prompts/triage/v2-optimised.txt"]


def test_a_run_with_no_winner_writes_nothing(workspace, model):
    model.answer = lambda call: parity.answer(call) if call.model == "proposer" else "even"
    run(workspace)
    assert "nothing to apply" in workspace.cli("apply", "--unproven").stdout
    assert changes(workspace) == []


def test_a_string_in_a_file_is_the_only_part_that_changes(workspace, model):
    workspace.write("app.py", f'PROMPT = """{parity.BASELINE}"""\nLIMIT = 1\n')
    branch = run(workspace, {"targets.triage.prompt": "app.py:PROMPT"})
    workspace.write("app.py", workspace.read("app.py").replace("LIMIT = 1", "LIMIT = 2"))
    workspace.commit()
    workspace.cli("open-pr", "--branch-only")
    workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}")
    workspace.cli("apply")
    assert parity.RULE in workspace.read("app.py") and workspace.read("app.py").endswith("\nLIMIT = 2\n")
    assert workspace.git("diff", f"origin/{branch}", "--", "app.py") == ""
