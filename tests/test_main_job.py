"""Search, pull request and verifier, as separate processes against a real forge."""

from tests.support.parity import BETTER


def job(workspace, name, *arguments, code=0):
    process = workspace.start(*arguments, module=f"promptsearch.{name}")
    output = "".join(process.communicate(timeout=300))
    assert process.returncode == code, output
    return output


def test_a_run_ends_in_a_verified_pull_request_that_one_edited_word_fails(workspace, model, gitea):
    job(workspace, "run", "--config", "search.yaml", "--seeds", "7,13,29")
    said = job(workspace, "open_pr", "--manifest", "out/manifest.json")

    [pull] = gitea.pulls()
    assert pull["html_url"] in said
    assert [label["name"] for label in pull["labels"]] == ["prompt-candidate"]
    job(workspace, "verify", "--pr", pull["number"])

    workspace.git("switch", "-q", pull["head"]["ref"])
    assert workspace.read("prompts/triage/v2-optimised.txt") == BETTER
    workspace.write("prompts/triage/v2-optimised.txt", BETTER.replace("last", "first"))
    workspace.commit("Edit one word")
    workspace.git("switch", "-q", "main")
    gitea.settle(workspace, pull["number"])
    assert "v2-optimised.txt" in job(workspace, "verify", "--pr", pull["number"], code=1)
