"""What the verifier tells a forge, and what it does when it cannot check."""

import re
import subprocess
import sys

import pytest

from promptsearch.ledger.branch import BRANCH
from tests.support.proposed import ANNOTATION, PROMPT
from tests.support.workspace import Workspace


@pytest.fixture
def pull(proposed, github):
    proposed.workspace.cli("open-pr", "--manifest", "out/manifest.json")
    return github


def states(hosted, sha=None):
    posted = hosted.statuses(sha or hosted.pull(1)["head"]["sha"])
    return tuple(posted.get(f"promptsearch/{name}", {}).get("state") for name in ("verify", "annotation"))


def test_a_pull_request_from_proposal_to_closing(workspace, forge, model):
    def push(path, old, new):
        workspace.write(path, workspace.read(path).replace(old, new))
        workspace.commit()
        forge.settle(workspace, 1)

    workspace.cli("run")
    workspace.cli("open-pr", "--manifest", "out/manifest.json")
    workspace.cli("verify", "--pr", 1)
    assert states(forge) == ("success", "pending")

    workspace.git("fetch", "-q")
    workspace.git("switch", "-q", forge.pull(1)["head"]["ref"])
    push(ANNOTATION, "\n**Why:**", "\n**Why:** Parity depends on nothing else.")
    workspace.cli("verify", "--pr", 1)
    assert states(forge) == ("success", "success")

    push(PROMPT, "last", "first")
    assert "edited after it was scored" in workspace.cli("verify", "--pr", 1, code=1).stdout
    assert (states(forge)[0], forge.pull(1)["state"], forge.comments(1)) == ("failure", "open", [])

    push("prompts/triage/v2-manifest.json", '"baseline": 0.5', '"baseline": 0.1')
    for _ in range(2):
        workspace.cli("verify", "--pr", 1, code=1)
    (comment,) = forge.comments(1)
    assert forge.pull(1)["state"] == "closed"
    assert comment.startswith("Closed as untraceable.")
    assert "`scores.baseline` is 0.1, but the ledger gives 0.5" in comment


def test_a_partial_clone_with_no_credential_of_its_own(workspace, gitea, model, tmp_path):
    origin = workspace.git("remote", "get-url", "origin")
    gitea.api("PATCH", f"/repos/{gitea.repository}", private=True)

    def runner(name):
        workspace.git("clone", "-q", "--depth=1", "--filter=blob:none", origin, tmp_path / name)
        clone = Workspace(tmp_path / name, workspace.env)
        clone.git("remote", "set-url", "origin", re.sub("//.*@", "//", origin))
        return clone

    searcher = runner("search")
    searcher.cli("run")
    searcher.cli("open-pr", "--manifest", "out/manifest.json")
    workspace.commit("Move the base on")
    workspace = runner("verify")
    assert "Verified" in workspace.cli("verify", "--pr", 1).stdout
    missing = workspace.git("rev-list", "--objects", "--all", "--missing=print")
    assert "\n?" in missing, "the ledger's older version was fetched"


def test_another_pull_request_gets_both_statuses(workspace, github):
    workspace.commit()
    workspace.git("switch", "-q", "-c", "docs")
    workspace.write("README.md", "News\n")
    workspace.commit()
    github.api("POST", "pulls", head="docs", base="main", title="Docs")
    workspace.cli("verify", "--pr", 1)
    assert states(github) == ("success", "success")


def test_a_deleted_annotation_stays_pending(proposed, pull):
    proposed.edit(ANNOTATION, None)
    proposed.workspace.cli("verify", "--pr", 1)
    assert states(pull) == ("success", "pending")


def test_a_ledger_that_cannot_be_fetched_never_closes(proposed, pull, tmp_path):
    proposed.claim({"scores.baseline": 0.1})
    origin = tmp_path / "origin.git"
    proposed.workspace.git("clone", "-q", "--single-branch", origin.as_uri(), tmp_path / "runner")
    proposed.workspace.root = tmp_path / "runner"
    # A server that has lost an object can list the branch but not send it.
    lost = proposed.workspace.git("-C", origin, "rev-parse", f"{BRANCH}:holdout.jsonl")
    (origin / "objects" / lost[:2] / lost[2:]).unlink()
    assert "Could not fetch" in proposed.workspace.cli("verify", "--pr", 1, code=3).stderr
    assert (states(pull)[0], pull.pull(1)["state"], pull.comments(1)) == ("error", "open", [])


def test_a_broken_base_never_closes(proposed, pull):
    proposed.edit_base("cases.jsonl", "{")
    assert "cases.jsonl:1" in proposed.workspace.cli("verify", "--pr", 1, code=2).stderr
    assert (states(pull)[0], pull.pull(1)["state"]) == ("error", "open")


def test_a_token_that_cannot_post(proposed, pull):
    workspace = proposed.workspace
    pull.fail("POST statuses/.*", 403, "Resource not accessible by integration", times=9)
    assert "commit statuses" in workspace.cli("verify", "--pr", 1, code=2).stderr

    def from_a_fork(code):
        number = pull.add_pull("theirs", workspace.git("rev-parse", proposed.branch), fork=True)
        return workspace.cli("verify", "--pr", number, code=code)

    assert "Failed: annotation." in from_a_fork(code=1).stdout
    proposed.edit(ANNOTATION, lambda text: text.replace("\n**Why:**", "\n**Why:** It is how parity works."))
    assert "warning" in from_a_fork(code=0).stderr
    proposed.edit(PROMPT, "Guess.\n")
    workspace.cli("verify", "--pr", 1, code=1)


def test_a_merge_queue_commit_is_fetched_and_gets_its_statuses(proposed, github, tmp_path):
    workspace = proposed.workspace
    proposed.edit_base("README.md", "News\n")
    base = workspace.git("rev-parse", "main")
    workspace.git("switch", "-q", "-c", "gh-readonly-queue/main/pr-1")
    workspace.git("merge", "-q", proposed.branch)
    workspace.git("push", "-q", "origin", "HEAD")
    head = workspace.git("rev-parse", "HEAD")
    workspace.git("clone", "-q", "--depth=1", (tmp_path / "origin.git").as_uri(), tmp_path / "runner")
    workspace.root = tmp_path / "runner"
    assert "Verified" in workspace.cli("verify", "--base", base, "--head", head, "--post-status").stdout
    assert states(github, head) == ("success", "pending")


def test_the_manifests_words_stay_text(proposed, pull, tmp_path):
    proposed.workspace.env["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary.md")
    proposed.claim({"run_id": "x` | @everyone\n::error::y ##[group] <!--"})
    output = proposed.workspace.cli("verify", "--pr", 1, code=1).output
    assert "\n::" not in output
    assert "##[" not in output
    summary = (tmp_path / "summary.md").read_text()
    assert "| freshness | passed |" in summary
    for text in (summary, *pull.comments(1)):
        (row,) = (line for line in text.split("\n") if "@everyone" in line)
        assert row.startswith("| scoring | **failed** | `` ")
        assert row.endswith(" `` |")
    assert all("@" not in each["description"] for each in pull.statuses(pull.pull(1)["head"]["sha"]).values())


def test_the_job_loads_no_model_code(proposed):
    arguments = ["-X", "importtime", "-m", "promptsearch.verify", "--base", "main", "--head", proposed.branch]
    done = subprocess.run(
        [sys.executable, *arguments], cwd=proposed.workspace.root, capture_output=True, text=True
    )
    assert "Verified" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.split("\n")}
    assert "promptsearch.review.verification" in loaded
    assert not loaded & {"openai", "anthropic", "promptsearch.models", "promptsearch.scoring"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --pr"),
        (["--pr", 1, "--head", "main"], "either --pr"),
        (["--base", "main", "--head", "nowhere"], "`nowhere` is no commit"),
    ],
)
def test_bad_arguments_are_explained(proposed, arguments, message):
    assert message in proposed.workspace.cli("verify", *arguments, code=2).stderr
