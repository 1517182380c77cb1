"""Starts rehearsal.py in a network namespace of its own, which holds act, Gitea and the model."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.workflows import act


def test_the_workflows_take_a_candidate_through_its_life(tmp_path):
    if missing := [program for program in ("act", "gitea", "unshare") if not shutil.which(program)]:
        pytest.skip(f"{', '.join(missing)} not on PATH; .ci/run installs act and gitea")
    unshare = ["unshare", "--net", *(["--map-current-user", "--keep-caps"] if os.geteuid() else [])]
    if (tried := subprocess.run([*unshare, "true"], capture_output=True, text=True)).returncode:
        pytest.skip(f"no network namespace can be made here: {tried.stderr.strip()}")

    rehearsal = Path(__file__).with_name("rehearsal.py")
    done = subprocess.run(
        [
            *unshare,
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "--tb=short",
            f"--basetemp={tmp_path}/inside",
            rehearsal,
        ],
        env=os.environ | {act.OUTER_NAMESPACE: act.namespace(), "CI": "true"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
