"""The recipes of docs/setup.md, run with real git."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.programs import needs

PAGE = (Path(__file__).parents[2] / "docs/setup.md").read_text()


def recipe(holding):
    return yaml.safe_load(
        next(each for each in re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL) if holding in each)
    )


def shell(workspace, lines, **variables):
    script = "\n".join([f'promptsearch() {{ "{sys.executable}" -m promptsearch "$@"; }}', *lines])
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        ["bash", "-ec", script], cwd=workspace.root, env=environment, capture_output=True, text=True
    )


@needs("bash")
def test_the_token_for_a_private_install_goes_to_no_other_repository(workspace):
    urls = [f"https://github.com/OWNER/{name}.git" for name in ("promptsearch", "promptsearch-app")]
    # `--get-url` only prints where git would go.
    lines = [f"git ls-remote --get-url {url}" for url in urls]
    install, origin = shell(workspace, lines, **recipe("insteadOf")["env"]).stdout.splitlines()
    assert "INSTALL_TOKEN" in install and origin == urls[1]


@needs("bash")
def test_the_gitlab_jobs_push_a_candidate_with_its_options_and_verify_it(workspace, model):
    origin, jobs = Path(workspace.git("remote", "get-url", "origin")), recipe("merge_request.create")
    workspace.git("-C", origin, "config", "receive.advertisePushOptions", "true")
    hook = origin / "hooks/post-receive"
    hook.write_text('#!/bin/sh\nread old new ref\necho "$ref $GIT_PUSH_OPTION_0" >>pushed\n')
    hook.chmod(0o755)
    workspace.git("checkout", "-q", "--detach")

    done = shell(workspace, jobs["search"]["script"], CI_PROJECT_URL=origin.with_suffix(""))
    assert done.returncode == 0, done.stderr
    (branch,) = re.findall(r"(\S+) merge_request.create", (origin / "pushed").read_text())
    assert branch.startswith("refs/heads/opt/")

    head = workspace.git("-C", origin, "rev-parse", branch)
    done = shell(
        workspace, jobs["verify"]["script"], CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main", CI_COMMIT_SHA=head
    )
    assert "is a candidate" in done.stdout and done.returncode == 0, done.stdout + done.stderr
