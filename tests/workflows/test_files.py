"""The workflow files as text: ours, and those that `init` writes elsewhere."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from promptsearch.config.project import open_project
from promptsearch.init.source import Source
from promptsearch.init.workflows import workflow_files
from promptsearch.review.reporting import ANNOTATION_STATUS, VERIFY_STATUS
from tests.support import newcomer

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["ours", "theirs"])
def files(request, workspace):
    if request.param == "ours":
        return sorted(ROOT.glob(".github/workflows/*.yml"))
    newcomer.write_files(workspace)
    options = ("--config", "ml team/search.yaml", "--prompt", "prompt.txt", "--evalset", "cases.csv")
    model = ("--model", "task", "--base-url", "http://127.0.0.1:9/v1", "--api-key-env", "MODEL_KEY")
    workspace.cli("init", *options, *model, "--from-url", newcomer.FROM_URL)
    return sorted(workspace.root.glob(".github/workflows/*.yml"))


def test_ours_come_from_the_templates():
    for path, text in workflow_files(open_project(ROOT / "search.yaml"), Source(".")).items():
        assert (ROOT / path).read_text() == text, f"delete {path}, and run `promptsearch init`"


@pytest.mark.parametrize("linter", ["actionlint", "zizmor --offline --strict-collection --persona pedantic"])
def test_the_linters_find_nothing(files, linter):
    name, *options = linter.split()
    if not (
        program := shutil.which(name, path=sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    ):
        pytest.skip(f"{name} is not on PATH; .ci/run installs it")
    done = subprocess.run([program, *options, *files], capture_output=True, text=True)
    assert len(files) >= 4
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_job_is_bounded_and_installs_nothing_by_name(files):
    for file in files:
        workflow = yaml.safe_load(file.read_text())
        assert workflow["permissions"] == {}
        assert workflow["concurrency"]["group"]
        assert all(job["timeout-minutes"] < 360 for job in workflow["jobs"].values())
        for requirement in re.findall(r"pip install --quiet (.*)", file.read_text()):
            assert re.fullmatch(
                r'"(\.(\[local\])?|promptsearch @ git\+https://\S+@[0-9a-f]{40})"', requirement
            )


def test_a_job_gets_only_the_credentials_that_it_needs(files):
    jobs = {name: job for file in files for name, job in yaml.safe_load(file.read_text())["jobs"].items()}
    for name in ("search", "eval"):
        assert jobs[name]["permissions"] == {"contents": "read"}
        assert "github.token" not in str(jobs[name])
    for name in ("plan", "verify", "comment", "close-stale"):
        assert "secrets." not in str(jobs[name])
    for name in ("verify", "comment"):
        assert jobs[name]["steps"][0]["with"]["ref"] == "main"


def test_required_checks_report_on_every_pull_request_and_in_the_queue(files):
    for name in ("verify", "eval"):
        # YAML reads the key `on` as true.
        events = yaml.safe_load(files[0].with_name(f"promptsearch-{name}.yml").read_text())[True]
        assert "merge_group" in events
        assert set(events["pull_request"] or {}) <= {"types"}


def test_the_verifiers_jobs_are_named_like_the_statuses_that_a_fork_cannot_post(files):
    jobs = yaml.safe_load(files[0].with_name("promptsearch-verify.yml").read_text())["jobs"]
    assert [job["name"] for job in jobs.values()] == [VERIFY_STATUS, ANNOTATION_STATUS]
