import shutil

from promptsearch.forge import client
from tests.support import parity
from tests.support.candidates import annotate, branches, files_on, merge, propose_next, run
from tests.support.workspace import Workspace

CANDIDATE = [f"prompts/triage/v2-{name}" for name in ("annotation.md", "manifest.json", "optimised.txt")]


def test_it_opens_a_labelled_pull_request_and_a_bad_reviewer_does_not_lose_it(workspace, model, forge):
    branch = run(workspace, {"pull_request.reviewers": ["nobody", "owner", "reviewer"]})
    done = workspace.cli("open-pr")

    [pull] = forge.pulls()
    assert pull["title"] == f"prompt(triage): candidate {branch[4:]} (seed 7, +50.0 pts)"
    assert pull["body"].strip() == workspace.read("out/pr_body.md").strip()
    assert (pull["head"]["ref"], pull["base"]["ref"]) == (branch, "main")
    assert [label["name"] for label in pull["labels"]] == ["prompt-candidate"]
    assert "reviewer" in [each["login"] for each in pull["requested_reviewers"]]
    assert "`nobody`" in done.stderr and pull["html_url"] in done.stdout.split("\n")
    assert forge.token not in done.output
    assert files_on(workspace, branch) == CANDIDATE
    assert workspace.git("rev-parse", f"origin/{branch}:{CANDIDATE[1]}") == workspace.git(
        "hash-object", "out/manifest.json"
    )


def test_the_branch_starts_at_origins_base_and_the_checkout_is_left_as_it_was(workspace, model):
    branch = run(workspace)
    workspace.write("README.md", "A colleague's commit")
    workspace.commit()
    tip = workspace.git("rev-parse", "HEAD")
    workspace.git("switch", "-qc", "mine", "HEAD~")
    workspace.write("unpushed.txt", "mine")
    workspace.commit(push=False)
    workspace.write("staged.txt", "staged")
    workspace.git("add", "staged.txt")
    workspace.write("prompts/triage/v1.txt", "half an edit")

    def checkout():
        return [workspace.git(*each) for each in (["status", "-sb"], ["diff", "HEAD"], ["branch", "-v"])]

    before = checkout()
    assert branch in workspace.cli("open-pr", "--branch-only").stdout
    assert checkout() == before
    assert files_on(workspace, branch) == CANDIDATE
    assert workspace.git("rev-parse", f"origin/{branch}~") == tip


def test_a_prompt_in_one_file_is_edited_in_place_with_its_line_ends(workspace, model):
    workspace.write("app/system.txt", parity.BASELINE.replace("\n", "\r\n"))
    branch = run(workspace, {"targets.triage.prompt": "app/system.txt"})
    workspace.cli("open-pr", "--branch-only")
    assert files_on(workspace, branch) == [
        "app/system-annotation.md",
        "app/system-manifest.json",
        "app/system.txt",
    ]
    workspace.git("switch", "-q", branch)
    assert (workspace.root / "app/system.txt").read_bytes() == parity.BETTER.replace("\n", "\r\n").encode()


def test_it_works_in_a_shallow_detached_clone_and_can_be_repeated_there(workspace, model, github, tmp_path):
    branch = run(workspace, {"pull_request.label": "Prompts: new"})
    clone = Workspace(tmp_path / "clone", workspace.env)
    workspace.git("clone", "-q", "--depth=1", f"file://{github.server.origin}", clone.root)
    clone.git("switch", "-q", "--detach")
    shutil.copytree(workspace.root / "out", clone.root / "out")
    assert clone.cli("open-pr").stdout == clone.cli("open-pr").stdout
    assert [(pull["head"]["ref"], pull["labels"]) for pull in github.pulls()] == [
        (branch, [{"name": "Prompts: new"}])
    ]


def test_with_no_origin_the_branch_is_local(workspace, model):
    workspace.git("remote", "remove", "origin")
    branch = run(workspace)
    assert "--branch-only" in workspace.cli("open-pr", code=2).stderr
    workspace.cli("open-pr", "--branch-only")
    assert workspace.git("diff", "--name-only", "main", branch).split("\n") == CANDIDATE


def test_each_target_gets_its_pull_request_even_when_another_fails(workspace, model, github):
    for name in ("second", "third"):
        workspace.write(f"{name}.txt", f"{name}: {parity.BASELINE}")
        workspace.configure({f"targets.{name}": {"prompt": f"{name}.txt", "evalset": "cases.jsonl"}})
    workspace.commit()
    workspace.cli("run", "--seeds", "7")
    (workspace.root / "out/second/winner.txt").unlink()
    assert "winner.txt: no such file" in workspace.cli("open-pr", code=2).stderr
    assert [pull["head"]["ref"].split("-")[-1] for pull in github.pulls()] == ["triage", "third"]


def test_with_nothing_to_propose_it_says_so_and_needs_no_token(workspace, model):
    model.answer = lambda call: parity.answer(call) if call.model == "proposer" else "even"
    run(workspace)
    assert "nothing to propose" in workspace.cli("open-pr").stdout
    assert branches(workspace) == []


def test_an_unproven_run_is_not_proposed(workspace, model):
    workspace.cli("run", "--seeds", "7", "--search-only")
    assert "unproven" in workspace.cli("open-pr").stdout
    assert branches(workspace) == []


def test_refusals_name_their_cure_and_push_nothing(workspace, model, github):
    assert "Run `promptsearch run` first" in workspace.cli("open-pr", code=2).stderr
    run(workspace)

    workspace.env["GITHUB_TOKEN"] = ""
    assert "GITHUB_TOKEN is not set" in workspace.cli("open-pr", code=2).stderr
    workspace.env.update(github.env)

    workspace.configure({"pull_request.base": "trunk"})
    assert "no branch `trunk`" in workspace.cli("open-pr", code=2).stderr
    workspace.git("restore", "search.yaml")

    workspace.write("out/winner.txt", parity.BETTER.replace("last", "first"))
    assert "is not the prompt" in workspace.cli("open-pr", code=2).stderr

    workspace.write_cases(parity.cases(holdout=40))
    workspace.commit()
    assert "the evalset" in workspace.cli("open-pr", code=1).stderr

    workspace.write("out/manifest.json", "{")
    assert "out/manifest.json" in workspace.cli("open-pr", code=2).stderr
    assert branches(workspace) == github.pulls() == []


def test_a_branch_of_the_same_name_is_never_overwritten(workspace, model):
    branch = run(workspace)
    workspace.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")
    assert "holds other work" in workspace.cli("open-pr", "--branch-only", code=2).stderr
    assert workspace.git("rev-parse", "HEAD") in workspace.git("ls-remote", "origin", branch)


def test_the_actions_setting_that_forbids_pull_requests_is_named(workspace, model, github):
    run(workspace)
    github.fail("POST pulls", 403, "GitHub Actions is not permitted to create or approve pull requests.")
    assert "Settings > Actions > General" in workspace.cli("open-pr", code=2).stderr


def newer_run(workspace, model):
    """Keeps the older run's record in `older`, beside the checkout."""
    shutil.copytree(workspace.root / "out", workspace.root.parent / "older")
    propose_next(model, f"{parity.BETTER}\nAnswer in one word.\n".replace("Say whether", "Tell if"))
    return run(workspace)


def test_it_can_be_repeated_after_a_failure_at_every_step(workspace, model, github, monkeypatch):
    monkeypatch.setattr(client, "PAUSES", ())
    run(workspace, {"pull_request.reviewers": ["reviewer"]})
    workspace.cli("open-pr")
    branch, heads = newer_run(workspace, model), set()
    steps = ["POST pulls", "POST issues/2/labels", "POST pulls/2/requested_reviewers"]
    for step in [*steps, "POST issues/1/comments", "PATCH pulls/1"]:
        github.fail(step, 500)
        workspace.cli("open-pr", code=3)
        heads.add(workspace.git("ls-remote", "origin", branch))
    workspace.cli("open-pr")

    older, newer = github.pulls()
    assert (older["state"], newer["state"]) == ("closed", "open")
    assert newer["labels"] and newer["requested_reviewers"]
    assert len(github.comments(1)) == len(heads) == 1


def test_repeating_it_keeps_a_reviewers_commit_and_never_reopens(workspace, model, forge):
    branch = run(workspace)
    workspace.cli("open-pr")
    annotate(workspace, branch)
    assert forge.pull(1)["html_url"] in workspace.cli("open-pr").stdout
    assert workspace.git("rev-parse", branch) in workspace.git("ls-remote", "origin", branch)

    forge.api("PATCH", "pulls/1", state="closed")
    workspace.git("push", "-q", "origin", f":{branch}")
    assert "was closed" in workspace.cli("open-pr").stdout
    assert [pull["state"] for pull in forge.pulls()] == ["closed"] and branches(workspace) == []


def test_a_merged_run_is_not_proposed_again(workspace, model):
    branch = run(workspace)
    workspace.cli("open-pr", "--branch-only")
    merge(workspace, branch)
    assert "already merged" in workspace.cli("open-pr", "--branch-only").stdout
    assert branches(workspace) == []


def test_a_newer_candidate_supersedes_the_older_and_takes_the_next_number(workspace, model, forge):
    run(workspace)
    workspace.cli("open-pr")
    branch = newer_run(workspace, model)
    workspace.cli("open-pr")
    assert [pull["state"] for pull in forge.pulls()] == ["closed", "open"]
    assert forge.comments(1) == ["Closed as superseded. #2 is a newer candidate for `triage`."]
    assert branches(workspace) == [branch]
    assert files_on(workspace, branch) == [path.replace("v2", "v3") for path in CANDIDATE]


def test_an_older_run_that_is_opened_late_supersedes_nothing(workspace, model, github):
    run(workspace)
    branch = newer_run(workspace, model)
    workspace.cli("open-pr")
    assert f"the newer {branch[4:]}" in workspace.cli("open-pr", "--manifest", "../older").stdout
    assert [pull["state"] for pull in github.pulls()] == ["open"] and branches(workspace) == [branch]


def test_a_setup_that_is_not_on_the_base_branch_yet_is_named(workspace, model):
    run(workspace)
    workspace.git("mv", "search.yaml", "new.yaml")
    done = workspace.cli("open-pr", "--branch-only", "--config", "new.yaml", code=2)
    assert "origin has no new.yaml on `main`" in done.stderr


def test_a_real_forge_finds_no_mention_reference_or_markup_in_model_text(workspace, model, gitea):
    gitea.api("POST", "issues", title="An issue")
    propose_next(model, f"{parity.BETTER.rstrip()} Ask @reviewer. Fixes #1 <!-- quietly --> <img src=x>\n")
    run(workspace)
    workspace.cli("open-pr")
    body = gitea.pull(2)["body"]
    page = gitea.render(body)
    assert "@reviewer" in page and "quietly" in page
    assert "<a " not in page.replace('<a class="anchor"', "") and "<img" not in page
    assert "<a " in gitea.render("Ask @reviewer.")
    assert [event["type"] for event in gitea.api("GET", "issues/1/timeline") or []] == []
