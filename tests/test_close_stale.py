import pytest

from promptsearch.review.life_cycle import Reason, reason_in
from tests.support import parity
from tests.support.candidates import annotate, branches, run
from tests.support.workspace import Workspace


def open_candidate(workspace):
    workspace.write("app/pipeline.py", "STEP = 1\n")
    workspace.write("app/other.py", "")
    branch = run(workspace, {"targets.triage.pipeline": ["app/"]})
    workspace.cli("open-pr")
    return branch


@pytest.fixture
def branch(workspace, model, github):
    """That of pull request 1."""
    return open_candidate(workspace)


def change_pipeline(workspace):
    workspace.write("app/pipeline.py", "STEP = 2\n")
    workspace.commit()
    return workspace.git("rev-parse", "HEAD")


def test_a_pipeline_change_closes_a_candidate_and_a_readme_change_does_not(workspace, model, forge):
    open_candidate(workspace)
    workspace.write("README.md", "Unrelated")
    workspace.write_cases(parity.cases()[::-1])
    workspace.commit()
    assert "Kept" in workspace.cli("close-stale").stdout

    sha = change_pipeline(workspace)
    assert "Would close" in workspace.cli("close-stale", "--dry-run").stdout
    assert forge.pull(1)["state"] == "open" and forge.comments(1) == []

    process = workspace.start(module="promptsearch.close_stale")
    assert "as stale" in process.communicate(timeout=120)[0]
    [comment] = forge.comments(1)
    assert reason_in([comment]) is Reason.STALE and sha in comment
    assert [line for line in comment.split("\n") if line.startswith("- ")] == ["- `app/pipeline.py`"]
    assert forge.pull(1)["state"] == "closed" and branches(workspace) == []
    assert "No candidate is open" in workspace.cli("close-stale").stdout


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("prompts/triage/v1.txt", lambda workspace: workspace.write("prompts/triage/v1.txt", "Odd or even?")),
        ("cases.jsonl", lambda workspace: workspace.write_cases(parity.cases(holdout=40))),
        ("search.yaml", lambda workspace: workspace.configure({"models.task.model": "another"})),
        (
            "search.yaml",
            lambda workspace: workspace.configure(
                {"targets": {"new": {"prompt": "new.txt", "evalset": "x.csv"}}}
            ),
        ),
    ],
)
def test_whatever_moved_is_named_even_after_an_approval(workspace, github, branch, path, change):
    github.review(1)
    change(workspace)
    workspace.commit()
    workspace.cli("close-stale")
    assert github.pull(1)["state"] == "closed" and f"`{path}`" in github.comments(1)[0]


def test_only_the_base_branch_counts_and_a_renamed_target_is_the_same_one(workspace, github, branch):
    workspace.write("search.yaml", workspace.read("search.yaml").replace("  triage:", "  renamed:"))
    workspace.commit()
    workspace.write("app/pipeline.py", "STEP = 'not pushed'\n")
    workspace.commit(push=False)
    assert "Kept" in workspace.cli("close-stale").stdout


def test_an_old_candidate_expires_unless_it_stands_approved(workspace, github, branch):
    def expires():
        return "as expired" in workspace.cli("close-stale", "--dry-run").stdout

    github.age(1, days=6.9)
    assert not expires()
    github.age(1, days=7.1)
    assert expires()
    github.review(1, "APPROVED")
    github.review(1, "COMMENT")
    assert not expires()
    github.review(1, "REQUEST_CHANGES")
    workspace.cli("close-stale")
    [comment] = github.comments(1)
    assert reason_in([comment, "A person's remark"]) is Reason.EXPIRED
    assert "none of the paths" in comment and workspace.git("rev-parse", "HEAD") in comment
    assert github.pull(1)["state"] == "closed"


@pytest.mark.parametrize("amend", [False, True])
def test_a_branch_with_a_persons_work_is_kept(workspace, github, branch, amend):
    annotate(workspace, branch, amend=amend)
    change_pipeline(workspace)
    workspace.cli("close-stale")
    assert github.pull(1)["state"] == "closed" and "branch is kept" in github.comments(1)[0]
    assert branches(workspace) == [branch]


def test_it_pages_through_all_and_touches_no_other_pull_request(workspace, github, branch):
    candidate = github.pull(1)["head"]["sha"]
    workspace.git("switch", "-qc", "opt/faster-startup")
    workspace.write("web/site-manifest.json", "{}")
    workspace.commit()
    workspace.git("switch", "-q", "main")
    github.api("POST", "pulls", head="opt/faster-startup", base="main", title="A person's")
    github.api("POST", "issues/2/labels", labels=["prompt-candidate"])
    github.add_pull(branch, candidate, fork=True)
    for n in range(101):
        github.add_pull(f"feature-{n}", candidate)
    for number in github.server.pulls:
        github.age(number, days=30)

    workspace.cli("close-stale")
    assert [pull["number"] for pull in github.pulls("closed")] == [1]
    assert [number for number, comments in github.server.comments.items() if comments] == [1]
    assert branches(workspace) == ["opt/faster-startup"]


def test_a_branch_that_another_pull_request_builds_on_is_kept(workspace, github, branch):
    change_pipeline(workspace)
    github.api("POST", "pulls", head="main", base=branch, title="Catch up")
    workspace.cli("close-stale")
    assert [pull["state"] for pull in github.pulls()] == ["closed", "open"]
    assert branches(workspace) == [branch]


def test_the_candidates_of_another_config_are_left_alone(workspace, github, branch):
    workspace.write("team/search.yaml", workspace.read("search.yaml"))
    workspace.commit()
    github.age(1, days=30)
    assert "No candidate is open" in workspace.cli("close-stale", "--config", "team/search.yaml").stdout


def test_not_being_able_to_check_closes_nothing(workspace, github, branch):
    github.age(1, days=30)
    github.fail("GET pulls/1/reviews", 403, "API rate limit exceeded", headers={"Retry-After": 3000})
    assert "rate limit" in workspace.cli("close-stale", code=3).stderr
    workspace.write("prompts/triage/current", "v9.txt\n")
    workspace.commit()
    assert "is left open" in workspace.cli("close-stale", code=2).stderr
    assert github.pull(1)["state"] == "open" and github.comments(1) == []


def test_it_works_in_a_shallow_clone(workspace, github, branch, tmp_path):
    change_pipeline(workspace)
    clone = Workspace(tmp_path / "clone", workspace.env)
    workspace.git("clone", "-q", "--depth=1", f"file://{github.server.origin}", clone.root)
    clone.cli("close-stale")
    assert "`app/pipeline.py`" in github.comments(1)[0] and branches(workspace) == []
