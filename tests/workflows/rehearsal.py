"""The files that `init` writes, run by act against Gitea. test_under_act.py starts this.

Only GitHub's own actions are stood in for. Gitea starts no workflow by itself, just as GitHub starts none
for a pull request that GITHUB_TOKEN opened.
"""

import json

import pytest

from tests.support import newcomer, parity
from tests.support.servers import ScriptedModel
from tests.workflows.act import Act, raise_loopback

KEY = "key-from-a-secret"
WITH_KEY = (f"--secret=MODEL_KEY={KEY}",)
PENDING = {"promptsearch/verify": "success", "promptsearch/annotation": "pending"}
PASSED = {"promptsearch/verify": "success", "promptsearch/annotation": "success"}


@pytest.fixture(scope="session", autouse=True)
def _loopback():
    raise_loopback()


@pytest.fixture
def model(serve):
    return serve(ScriptedModel(parity.answer))


@pytest.fixture
def act(workspace, model, gitea, tmp_path):
    newcomer.write_files(workspace)
    newcomer.init(workspace, model, "--api-key-env", "MODEL_KEY", "--from-url", newcomer.FROM_URL)
    workspace.configure({"targets.default.threshold": 0.9, "search.seeds": [7, 13]})
    workspace.commit("Add promptsearch")
    (tmp_path / "act").mkdir()
    return Act(workspace, gitea, tmp_path / "act")


def states(forge, sha):
    return {context: status["state"] for context, status in forge.statuses(sha).items() if context in PASSED}


def push_to(workspace, forge, pull, path, change):
    workspace.git("fetch", "-q", "origin")
    workspace.git("switch", "-q", pull["head"]["ref"])
    workspace.write(path, change(workspace.read(path)))
    workspace.commit()
    sha = workspace.git("rev-parse", "HEAD")
    workspace.git("switch", "-q", "main")
    forge.settle(workspace, pull["number"])
    return sha


def test_schedule_pull_request_status_and_closer(workspace, model, gitea, act):
    act.run("search", "schedule", options=WITH_KEY)

    [pull] = gitea.pulls()
    assert states(gitea, pull["head"]["sha"]) == PENDING, "the verifier reports with no workflow of its own"
    artifacts = act.artifacts()
    assert set(artifacts) == {"part.default.7", "part.default.13", "run.default"}
    manifest = json.loads((artifacts["run.default"] / "manifest.json").read_text())
    assert (manifest["verdict"], manifest["seeds"]) == ("proposed", [7, 13])
    assert {call.headers["authorization"] for call in model.calls} == {f"Bearer {KEY}"}
    installed = set((act.folder / "installed").read_text().splitlines())
    assert installed == {f"install --quiet promptsearch @ git+{newcomer.FROM_URL}"}

    number, reason = pull["number"], "**Why:** Only that digit decides it."
    annotated = push_to(
        workspace, gitea, pull, "prompt-annotation.md", lambda t: t.replace("**Why:**", reason)
    )
    act.pull_request("verify", number)
    assert states(gitea, annotated) == PASSED

    base = workspace.git("rev-parse", "main")
    queued = workspace.git("commit-tree", f"{annotated}^{{tree}}", "-p", base, "-m", "Queued")
    queue = f"refs/heads/gh-readonly-queue/main/pr-{number}-{base}"
    workspace.git("push", "-q", "origin", f"{queued}:{queue}")
    act.run("verify", "merge_group", {"merge_group": {"base_sha": base, "head_sha": queued}}, ref=queue)
    assert states(gitea, queued) == PASSED

    act.run("close-stale", "schedule")
    assert gitea.pull(number)["state"] == "open"
    workspace.write("prompt.txt", "Say odd or even.\n")
    workspace.commit("Reword the live prompt")
    act.run("close-stale", "schedule")
    assert gitea.pull(number)["state"] == "closed"
    assert "prompt.txt" in gitea.comments(number)[-1]


def test_a_dispatch_refreshes_a_stale_annotated_candidate(workspace, model, gitea, act):
    workspace.env["MODEL_KEY"] = KEY
    workspace.cli("run")
    workspace.cli("open-pr")
    [pull] = gitea.pulls()
    push_to(workspace, gitea, pull, "prompt-annotation.md", lambda text: text + "That digit decides it.\n")
    newcomer.write_files(workspace, 170)
    workspace.commit("Add ten cases")
    model.calls.clear()

    inputs = {"refresh": workspace.json("out/manifest.json")["run_id"]}
    log = act.run("search", "workflow_dispatch", {"inputs": inputs}, options=WITH_KEY)

    assert "with no scoring spent" in log and 0 < len(model.calls) <= 30
    head = workspace.git("ls-remote", "origin", f"refs/heads/{pull['head']['ref']}").split()[0]
    assert states(gitea, head) == PASSED


def test_a_dispatch_with_an_app_token_goes_on_past_a_refused_target(workspace, gitea, act):
    workspace.write_cases(parity.cases(holdout=5), "few.jsonl")
    workspace.configure({"targets.few": {"prompt": "prompt.txt", "evalset": "few.jsonl"}})
    workspace.commit()
    app = (
        "--var=PROMPTSEARCH_APP_CLIENT_ID=app",
        f"--secret=PROMPTSEARCH_APP_PRIVATE_KEY={gitea.reviewer_token}",
    )

    log = act.run(
        "search", "workflow_dispatch", {"inputs": {"seeds": "5"}}, options=WITH_KEY + app, passes=False
    )

    assert "Not searched: few." in log
    assert set(act.artifacts()) == {"part.default.5", "run.default"}, log
    [pull] = gitea.pulls()
    assert pull["user"]["login"] == "reviewer"
    assert states(gitea, pull["head"]["sha"]) == PENDING

    edited = push_to(workspace, gitea, pull, "prompt.txt", lambda text: text.replace("last", "first"))
    act.run("verify", "workflow_dispatch", {"inputs": {"number": str(pull["number"])}}, passes=False)
    assert states(gitea, edited)["promptsearch/verify"] == "failure"


def test_a_persons_worse_edit_passes_the_verifier_and_fails_the_gate(workspace, model, gitea, act):
    workspace.write("prompt.txt", parity.BETTER)
    workspace.configure({"targets.default.threshold": None})
    workspace.commit()
    workspace.git("switch", "-q", "-c", "reword")
    workspace.write("prompt.txt", "Guess.\n")
    workspace.commit()
    pull = gitea.api("POST", "pulls", title="Reword", head="reword", base="main")
    number = pull["number"]
    gitea.settle(workspace, number)

    act.pull_request("verify", number)
    assert states(gitea, pull["head"]["sha"]) == PASSED
    as_fork = {"pull_request": pull | {"head": pull["head"] | {"repo": {"full_name": "someone/fork"}}}}
    assert "not run" in act.run("eval", "pull_request", as_fork, ref=f"refs/pull/{number}/head")
    assert not model.calls and not gitea.comments(number)

    act.pull_request("eval", number, options=WITH_KEY, passes=False)
    [comment] = gitea.comments(number)
    assert "`default`: failed" in comment and "<td>worse</td>" in gitea.render(comment)

    reworded = push_to(workspace, gitea, pull, "prompt.txt", lambda _: parity.BETTER + "Be brief.\n")
    act.pull_request("eval", number, options=WITH_KEY)
    [comment] = gitea.comments(number)
    assert "`default`: passed" in comment and reworded[:12] in comment
