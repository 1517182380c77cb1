"""Runs a repository's workflow files with act, against its Gitea."""

import fcntl
import json
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.hosted import Hosted
from tests.support.workspace import Workspace

STAND_INS = Path(__file__).parent / "stand_ins"
OUTER_NAMESPACE = "REHEARSAL_OUTER_NAMESPACE"
_SET_FLAGS, _UP = 0x8914, 1


def namespace():
    return str(Path("/proc/self/ns/net").readlink())


def raise_loopback():
    """act contacts a public address whenever it starts, so it may only run where there is no way out."""
    assert os.environ.get(OUTER_NAMESPACE, namespace()) != namespace(), "run test_under_act.py, not this file"
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "this namespace has a route"


@dataclass
class Act:
    workspace: Workspace
    forge: Hosted
    folder: Path

    def run(self, workflow, event, payload=None, *, ref="refs/heads/main", options=(), passes=True):
        """What the steps printed, and how each job ended."""
        shutil.rmtree(self.folder / "artifacts", ignore_errors=True)
        file = self._with_one_job_at_a_time(workflow)
        printed = self.folder / "steps.log"
        printed.write_text("")
        (self.folder / "event.json").write_text(json.dumps(payload or {}))
        variables = {
            "GITHUB_SERVER_URL": self.forge.api_url.removesuffix("/api/v1"),
            "GITHUB_API_URL": self.forge.api_url,
            "GITHUB_REPOSITORY": self.forge.repository,
            "GITHUB_REF": ref,
            "BASH_ENV": STAND_INS / "step-output.sh",
            "REHEARSAL": self.folder,
            "REHEARSAL_PYTHON": sys.executable,
            "REHEARSAL_REMOTE": self.workspace.git("remote", "get-url", "origin"),
        }
        actions = set(re.findall(r"uses: (actions/([\w-]+)@\w+)", file.read_text()))
        command = [
            *("act", event, "--workflows", file, "--eventpath", self.folder / "event.json"),
            *("-P", "ubuntu-latest=-self-hosted", "--no-skip-checkout", "--action-offline-mode"),
            *("--no-cache-server", "--artifact-server-addr", "127.0.0.1", "--container-daemon-socket", "-"),
            "--concurrent-jobs=1",
            f"--secret=GITHUB_TOKEN={self.forge.token}",
            *(f"--env={name}={value}" for name, value in variables.items()),
            *(f"--local-repository={action}={STAND_INS / name}" for action, name in actions),
            *options,
        ]
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "ACT_DISABLE_VERSION_CHECK": "1"}
        done = subprocess.run(command, cwd=self.workspace.root, env=env, capture_output=True, text=True)
        endings = re.findall(r"^\[.*?\] +(?:❌|🏁).*\n", done.stdout, re.MULTILINE)
        log = printed.read_text() + "".join(endings) + done.stderr
        assert (done.returncode == 0) == passes, log
        return log

    def pull_request(self, workflow, number, **how):
        payload = {"action": "synchronize", "number": number, "pull_request": self.forge.pull(number)}
        return self.run(workflow, "pull_request", payload, ref=f"refs/pull/{number}/head", **how)

    def artifacts(self):
        return {each.name: each for each in (self.folder / "artifacts").iterdir()}

    def _with_one_job_at_a_time(self, workflow):
        """A copy of the workflow whose matrix jobs take turns, which `--concurrent-jobs` does not make them do.

        act's jobs share its table of local actions with no lock, and a matrix's jobs also their steps and result.
        """
        name = f"promptsearch-{workflow}.yml"
        text = self.workspace.read(f".github/workflows/{name}")
        copy = self.folder / name
        copy.write_text(re.sub(r"(?m)^( +)strategy:$", r"\g<0>\n\1  max-parallel: 1", text))
        return copy
