import pytest

from tests.support import parity
from tests.support.candidates import annotate, merge, run

POINTER = "prompts/triage/current"


@pytest.fixture
def merged(workspace, model):
    branch = run(workspace)
    workspace.cli("open-pr", "--branch-only")
    annotate(workspace, branch)
    merge(workspace, branch)


def change_evalset(workspace):
    workspace.write_cases(parity.cases(holdout=40))


def test_it_moves_the_pointer_and_nothing_else_then_rolls_back(workspace, merged):
    for revision in ("v2-optimised.txt", "prompts/triage/v2-optimised.txt", "v2-optimised", "v2", "2"):
        done = workspace.cli("promote", "triage", revision)
        assert "Promoted" in done.stdout and done.stderr == ""
        assert workspace.read(POINTER) == "v2-optimised.txt\n"
        assert workspace.git("status", "--porcelain") == f"M {POINTER}"
        assert "already live" in workspace.cli("promote", "triage", revision).stdout
        assert "Rolled back" in workspace.cli("promote", "triage", "v1").stdout
        assert workspace.git("status", "--porcelain") == ""


def test_a_stale_or_edited_candidate_is_refused(workspace, merged):
    change_evalset(workspace)
    assert "the evalset" in workspace.cli("promote", "triage", "v2", code=1).stderr
    workspace.git("restore", ".")
    workspace.write("prompts/triage/v2-optimised.txt", parity.BETTER.replace("last", "first"))
    assert "is not the prompt" in workspace.cli("promote", "triage", "v2", code=1).stderr
    assert workspace.read(POINTER) == "v1.txt\n"


def test_a_rollback_is_never_blocked_but_going_forward_again_is_checked(workspace, merged):
    workspace.cli("promote", "triage", "v2")
    workspace.commit()
    workspace.write("prompts/triage/v3.txt", "Odd or even?\n")
    assert "no manifest" in workspace.cli("promote", "triage", "v3").stderr
    workspace.write("cases.jsonl", "broken")
    workspace.commit()
    assert "Rolled back" in workspace.cli("promote", "triage", "v2").stdout
    workspace.cli("promote", "triage", "v1")
    change_evalset(workspace)
    workspace.commit()
    workspace.cli("promote", "triage", "v2", code=1)


def test_a_lower_number_that_was_never_live_is_no_rollback(workspace, merged):
    workspace.write("prompts/triage/v3.txt", "Odd or even?\n")
    workspace.cli("promote", "triage", "v3")
    workspace.commit()
    assert "the live prompt" in workspace.cli("promote", "triage", "v2", code=1).stderr


def test_bad_names_get_a_cure(workspace, model):
    for name in ("v10.txt", "v2-a.txt", "v2-b.txt", "v2-manifest.json"):
        workspace.write(f"prompts/triage/{name}", "Odd or even?\n")
    workspace.write("prompts/triage/v4.txt", "{{ unclosed")
    for target, revision, said in [
        ("triag", "v1", "Did you mean `triage`"),
        ("triage", "v3", "no revision `v3`"),
        ("triage", "v2-manifest.json", "no revision"),
        ("triage", "../../search.yaml", "no revision"),
        ("triage", "v2", "v2-a.txt or v2-b.txt"),
        ("triage", "v4", "v4.txt:1"),
    ]:
        assert said in workspace.cli("promote", target, revision, code=2).stderr
    assert "v1.txt is already live" in workspace.cli("promote", "triage", "1").stdout
    workspace.configure({"targets.triage.prompt": "prompts/triage/v1.txt"})
    assert "git revert" in workspace.cli("promote", "triage", "v10", code=2).stderr
