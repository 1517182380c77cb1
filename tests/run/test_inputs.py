"""What a result depends on is found, must be committed, and makes a candidate stale."""

import pytest

from tests.support import parity
from tests.support.servers import model_config

CHECK = "{}\ndef check(output, row):\n    return output == row['expected']\n"
EVAL = {"targets.triage.evals": {"type": "python", "value": "checks.py:check"}, "search.seeds": 7}


def refusal(workspace, model):
    said = workspace.cli("run", code=2).stderr
    assert model.calls == []
    return said


def candidate(workspace):
    workspace.cli("run", "--seeds", "7")
    return "origin/" + workspace.cli("open-pr", "--branch-only").stdout.split()[-1]


def verify(workspace, branch, code=0):
    workspace.git("fetch", "-q")
    return workspace.cli("verify", "--base", "main", "--head", branch, code=code).stdout


def link(workspace, path, destination):
    (workspace.root / path).unlink(missing_ok=True)
    (workspace.root / path).symlink_to(destination)


def test_an_imported_module_must_be_committed_and_makes_a_candidate_stale(workspace, model):
    workspace.write("checks.py", CHECK.format("import helper"))
    workspace.write("helper.py", "STRICT = True\n")
    workspace.write("unrelated.py", "")
    workspace.configure(EVAL)
    workspace.commit()
    workspace.write("helper.py", "STRICT = False\n")
    assert "Not committed: helper.py" in refusal(workspace, model)
    workspace.commit()
    branch = candidate(workspace)
    workspace.write("unrelated.py", "print()\n")
    workspace.commit()
    assert "Verified" in verify(workspace, branch)
    workspace.write("helper.py", "STRICT = True\n")
    workspace.commit()
    assert "stale: helper.py changed" in verify(workspace, branch, code=1)


@pytest.mark.parametrize(
    "settings",
    [
        {"constraints": {"function": "own.py:work"}},
        {"application": {"function": "own.py:work", "max_usd_per_call": 0}, "pipeline": "own.py"},
        {"application": {"command": "python3 own.py", "max_usd_per_call": 0}, "pipeline": "own.py"},
    ],
)
def test_what_a_constraint_or_an_application_imports_is_an_input(workspace, model, settings):
    workspace.write("own.py", "def work(*arguments):\n    import helper\n")
    workspace.configure({f"targets.triage.{key}": value for key, value in settings.items()})
    workspace.commit()
    workspace.write("helper.py", "")
    assert "Not committed: helper.py" in refusal(workspace, model)


def test_an_edit_that_git_is_told_to_overlook_is_refused(workspace, model):
    workspace.git("update-index", "--skip-worktree", "prompts/triage/v1.txt")
    workspace.write("prompts/triage/v1.txt", "Guess.\n")
    assert "v1.txt is not as the commit holds it" in refusal(workspace, model)


def test_an_evalset_in_lfs_is_refused_before_any_call(workspace, model):
    pointer = "version https://git-lfs.github.com/spec/v1\\noid sha256:ab\\nsize 9\\n"
    workspace.git("config", "filter.lfs.clean", f"cat >/dev/null; printf '{pointer}'")
    workspace.write(".gitattributes", "*.jsonl filter=lfs\n")
    workspace.git("add", "--renormalize", ".")
    workspace.commit()
    assert "cases.jsonl is stored in Git LFS" in refusal(workspace, model)


def test_an_evalset_in_a_submodule_is_refused_as_such(workspace, model):
    workspace.write_cases(parity.cases(), "data/cases.jsonl")
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Cases"]):
        workspace.git("-C", "data", *command)
    workspace.configure({"targets.triage.evalset": "data/cases.jsonl"})
    workspace.commit()
    assert "is in the submodule data" in refusal(workspace, model)


def test_a_candidate_changes_the_file_behind_a_link(workspace, model):
    workspace.write("shared/triage.txt", parity.BASELINE)
    link(workspace, "prompt.txt", "shared/triage.txt")
    workspace.configure({"targets.triage.prompt": "prompt.txt"})
    workspace.commit()
    branch = candidate(workspace)
    assert "Verified" in verify(workspace, branch)
    assert workspace.git("show", f"{branch}:shared/triage.txt") == parity.BETTER.strip()
    assert workspace.git("ls-tree", branch, "prompt.txt").startswith("120000")


def test_linked_folders_of_revisions_and_of_cases_make_a_candidate_that_verifies(workspace, model):
    link(workspace, "live", "prompts/triage")
    link(workspace, "here", ".")
    workspace.configure({"targets.triage.prompt": "live", "targets.triage.evalset": "here/cases.jsonl"})
    workspace.commit()
    branch = candidate(workspace)
    assert "Verified" in verify(workspace, branch)
    assert parity.RULE in workspace.git("show", f"{branch}:prompts/triage/v2-optimised.txt")


@pytest.mark.parametrize("destination", ["../shared/facts.md", "../shared"])
def test_what_a_link_in_the_pipeline_leads_to_is_an_input(workspace, model, destination):
    workspace.write("app/main.txt", "")
    workspace.write("shared/facts.md", "Old.\n")
    link(workspace, "app/facts", destination)
    workspace.configure({"targets.triage.pipeline": "app"})
    workspace.commit()
    workspace.write("shared/facts.md", "New.\n")
    assert "Not committed: shared/facts.md" in refusal(workspace, model)


def test_a_link_out_of_the_repository_is_refused_as_such(workspace, model):
    workspace.write_cases(parity.cases(), "../cases.jsonl")
    link(workspace, "cases.jsonl", "../cases.jsonl")
    workspace.commit()
    assert "cases.jsonl is outside the repository" in refusal(workspace, model)


def test_a_calibration_that_is_deleted_without_a_commit_is_refused(workspace, model):
    changes = {"targets.triage.evals": {"type": "llm-rubric", "value": "Right."}, "search.budget.usd": 5}
    workspace.configure({**changes, "models.judge": model_config(model, "judge")})
    workspace.write("search.calibration.json", "{}")
    workspace.commit()
    (workspace.root / "search.calibration.json").unlink()
    assert "Not committed: search.calibration.json" in refusal(workspace, model)
