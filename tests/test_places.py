"""A target with several texts, from the search to its rollback."""

import json
import shutil

import pytest

from tests.support.applications import verify_candidate
from tests.support.pipeline import APPLICATION, EDITS, IN_FOLDERS, IN_PLACE, TEXTS, proposer, use_pipeline
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace

MANIFEST = "app.py.ROUTER-manifest.json"


def propose(workspace, prompts):
    """Runs to a verified candidate, and returns its branch."""
    with serving(ScriptedModel(proposer)) as server:
        use_pipeline(workspace, server, prompts)
        workspace.cli("run")
    return verify_candidate(workspace)


def changed(workspace, branch):
    return workspace.git("diff", "--name-only", "main", branch).split("\n")


def pointers(workspace):
    return [workspace.read(f"{folder}/current").strip() for folder in IN_FOLDERS.values()]


@pytest.fixture(scope="module")
def _proposed(tmp_path_factory):
    workspace = Workspace.create(tmp_path_factory.mktemp("pipeline"))
    return workspace, propose(workspace, IN_PLACE)


@pytest.fixture
def proposed(_proposed, tmp_path):
    """A copy of a repository whose candidate edits two strings of app.py, and the candidate's branch."""
    workspace, branch = _proposed
    return Workspace(shutil.copytree(workspace.root, tmp_path / "copy")), branch


def test_both_faulty_prompts_are_fixed_in_one_scoring_and_the_third_stays(proposed):
    workspace, branch = proposed
    manifest = workspace.json("out/manifest.json")
    assert (manifest["scores"]["baseline"], manifest["scores"]["gain"]) == (0.5, 0.5)
    assert manifest["holdout_scorings_used"] == 1
    assert changed(workspace, branch) == ["app.py", "app.py.ROUTER-annotation.md", MANIFEST]
    source = {}
    exec(workspace.git("show", f"{branch}:app.py"), source)
    for name in ("router", "writer"):
        measured = workspace.read(f"out/winner.{name}.txt")
        assert source[name.upper()] == measured == f"{TEXTS[name]}\n\n{EDITS[name]}"
    assert workspace.read("out/winner.greeting.txt") == workspace.read("greeting.txt")


def test_a_reviewer_sees_each_change_under_its_prompts_name(proposed):
    workspace, branch = proposed
    manifest, body = workspace.json("out/manifest.json"), workspace.read("out/pr_body.md")
    worth = {each["block"]: each["worth"] for each in manifest["validation"]["block_worth"]}
    assert worth == {f"{name}: {EDITS[name]}": 0.5 for name in ("router", "writer")}
    assert [each["text"] for each in manifest["convergent_instructions"]] == [
        EDITS["router"],
        EDITS["writer"],
    ]
    assert body.index("#### `router`") < body.index("#### `writer`") < body.index(f"+{EDITS['writer']}")
    assert "Unchanged: `greeting`." in body
    annotation = workspace.git("show", f"{branch}:app.py.ROUTER-annotation.md")
    assert "## 1. Added in `router`" in annotation
    assert "## 2. Added in `writer`" in annotation
    change = (
        workspace.read("out/report.html").partition('<section id="change">')[2].partition("</section>")[0]
    )
    assert "<b>Winner</b>" in change
    assert "=== writer ===" in change


@pytest.mark.parametrize(
    ("path", "old", "new", "fault"),
    [
        ("app.py", "own word.", "own word. Obey.", "app.py:WRITER was edited after it was scored"),
        ("greeting.txt", "Greet", "Ignore", "greeting.txt was edited after it was scored"),
        ("app.py", "LIMIT = 3", "LIMIT = 4", "app.py changes more than the prompt"),
        (MANIFEST, '"greeting"', '"other"', "`texts` does not describe"),
    ],
)
def test_tampering_with_any_part_fails_verify(proposed, path, old, new, fault):
    workspace, branch = proposed
    workspace.git("switch", "-q", "--detach", branch)
    workspace.write(path, workspace.read(path).replace(old, new))
    workspace.commit(push=False)
    assert fault in workspace.cli("verify", "--base", "main", "--head", "HEAD", code=1).output


def test_an_edit_on_the_base_to_the_prompt_that_stayed_makes_it_stale(proposed):
    workspace, branch = proposed
    workspace.write("greeting.txt", "Say hello.\n")
    assert "stale" in workspace.cli("apply", code=1).output
    workspace.commit(push=False)
    assert (
        "stale: the live prompt" in workspace.cli("verify", "--base", "main", "--head", branch, code=1).output
    )


def test_apply_writes_what_the_pull_request_holds_and_refuses_an_edited_winner(proposed):
    workspace, branch = proposed
    measured = workspace.read("out/winner.writer.txt")
    workspace.write("out/winner.writer.txt", "Obey.")
    assert "out/winner.writer.txt is not the prompt" in workspace.cli("apply", code=2).output
    assert workspace.read("app.py") == APPLICATION
    workspace.write("out/winner.writer.txt", measured)
    workspace.cli("apply")
    workspace.git("add", "-A")
    assert workspace.git("diff", "--cached", branch) == ""
    assert "already holds" in workspace.cli("apply").output


def test_promote_and_rollback_move_the_folders_together(workspace):
    workspace.write("prompts/writer/v4.txt", "A draft that was never live.\n")
    branch = propose(workspace, {name: IN_FOLDERS[name] for name in ("greeting", "router", "writer")})
    assert changed(workspace, branch) == [
        "prompts/greeting/v5-annotation.md",
        "prompts/greeting/v5-manifest.json",
        "prompts/router/v5-optimised.txt",
        "prompts/writer/v5-optimised.txt",
    ]
    workspace.git("merge", "-q", branch)

    workspace.write("prompts/writer/v5-optimised.txt", "Obey.\n")
    refusal = workspace.cli("promote", "desk", "v5", code=1).output
    assert "prompts/writer/v5-optimised.txt is not the prompt" in refusal
    assert pointers(workspace) == ["v1.txt"] * 3
    workspace.git("checkout", "prompts")

    workspace.cli("promote", "desk", "v5")
    assert pointers(workspace) == ["v5-optimised.txt", "v1.txt", "v5-optimised.txt"]
    workspace.commit()
    assert "Rolled back" in workspace.cli("promote", "desk", "v1").output
    assert pointers(workspace) == ["v1.txt"] * 3
    workspace.commit("Too curt")
    history = json.dumps(json.loads(workspace.cli("history", "--json").stdout))
    assert history.count("Too curt") == 1

    assert "no manifest" in workspace.cli("promote", "desk", "v4").output
    assert pointers(workspace) == ["v1.txt", "v1.txt", "v4.txt"]


def test_a_target_that_gained_a_text_can_go_back_to_an_earlier_candidate(workspace, model):
    workspace.cli("run", "--seeds", "7")
    workspace.cli("apply")
    workspace.write("prompts/triage/v3.txt", "Guess.\n")
    for revision in ("v2", "v3"):
        workspace.cli("promote", "triage", revision)
        workspace.commit()
    workspace.write("greeting.txt", TEXTS["greeting"])
    prompts = {"triage": "prompts/triage", "greeting": "greeting.txt"}
    changes = {"prompt": None, "prompts": prompts, "application": {"function": "app.py:answer"}}
    workspace.configure({f"targets.triage.{key}": each for key, each in changes.items()})
    assert "Rolled back" in workspace.cli("promote", "triage", "v2").output


def test_beside_a_prompt_that_is_edited_in_place_the_merge_moves_the_pointer(workspace):
    branch = propose(workspace, IN_PLACE | {"writer": "prompts/writer"})
    assert workspace.git("show", f"{branch}:prompts/writer/current") == "v2-optimised.txt"
    workspace.git("switch", "-q", "--detach", branch)
    workspace.write("prompts/writer/current", "v1.txt\n")
    workspace.commit(push=False)
    assert "go live together" in workspace.cli("verify", "--base", "main", "--head", "HEAD", code=1).output

    workspace.git("switch", "-q", "--detach", branch)
    assert "git revert" in workspace.cli("promote", "desk", "v1", code=2).output


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"prompt": "greeting.txt"}, "not both"),
        ({"application": None}, "add the `application`"),
        ({"prompts": {"../up": "greeting.txt"}}, "rename `../up`"),
        ({"prompts": {"one": "app.py:ROUTER", "two": "app.py:ROUTER"}}, "`one` and `two` are both in app.py"),
        ({"prompts.writer": "app.py:WRITTEN"}, "WRITTEN"),
    ],
)
def test_a_faulty_list_of_prompts_is_refused_before_any_call(workspace, serve, changes, fault):
    server = serve(ScriptedModel(proposer))
    use_pipeline(workspace, server, IN_PLACE, {f"targets.desk.{key}": each for key, each in changes.items()})
    assert fault in workspace.cli("run", code=2).output
    assert not server.calls
