"""A real Gitea on loopback."""

import contextlib
import itertools
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests

from tests.support.hosted import Hosted

OWNER = "owner"
REVIEWER = "reviewer"

_SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
BATCH_LENGTH = 1
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, url, tokens):
        self.url = url
        self._tokens = tokens
        self._numbers = itertools.count(1)

    def host(self, workspace):
        """Makes a new repository the origin of `workspace`, with everything that its old origin had."""
        name, token = f"prompts-{next(self._numbers)}", self._tokens[OWNER]
        hosted = Hosted(f"{self.url}/api/v1", f"{OWNER}/{name}", token, self._tokens[REVIEWER])
        hosted.api("POST", "/user/repos", name=name, default_branch="main", private=True)
        hosted.api("PUT", f"collaborators/{REVIEWER}", permission="write")
        remote = self.url.replace("://", f"://{OWNER}:{token}@") + f"/{hosted.repository}.git"
        if workspace.git("ls-remote", "origin"):
            workspace.git("-C", workspace.git("remote", "get-url", "origin"), "push", "-q", "--all", remote)
        workspace.git("remote", "set-url", "origin", remote)
        workspace.env.update(hosted.env)
        return hosted


@contextlib.contextmanager
def running_gitea(program):
    # Gitea refuses to run as root, and another user cannot enter pytest's folders or root's home.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
    with (
        tempfile.TemporaryDirectory(prefix="gitea-", ignore_cleanup_errors=True) as name,
        _reserved_port() as port,
    ):
        folder = Path(name)
        settings, log = folder / "app.ini", folder / "log.txt"
        settings.write_text(_SETTINGS.format(user=user.pw_name, folder=folder, port=port))
        if identity:
            program = shutil.copy(program, folder)
            for path in (folder, settings):
                os.chown(path, user.pw_uid, user.pw_gid)
        command = [program, "--config", settings]
        env = {"PATH": os.environ["PATH"], "HOME": name, "USER": user.pw_name}
        options = {"cwd": folder, "env": env, "text": True, **identity}

        def administer(arguments):
            done = subprocess.run([*command, *arguments.split()], capture_output=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        def token_of(login):
            said = administer(
                f"admin user create --username {login} --email {login}@example.invalid --random-password "
                "--must-change-password=false --access-token --access-token-scopes all"
            )
            return next(line.split()[-1] for line in said.split("\n") if "Access token" in line)

        administer("migrate")
        gitea = Gitea(f"http://127.0.0.1:{port}", {login: token_of(login) for login in (OWNER, REVIEWER)})
        with log.open("w") as output:
            server = subprocess.Popen([*command, "web"], stdout=output, stderr=output, **options)
        try:
            _wait_until_healthy(gitea.url, server, log)
            yield gitea
        finally:
            server.kill()
            server.wait()


@contextlib.contextmanager
def _reserved_port():
    """A port that no other test is given while Gitea starts. Only Linux lets a server take one that is held."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":
            holder.close()
        yield port


def _wait_until_healthy(url, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(requests.RequestException):
            if requests.get(f"{url}/api/healthz", timeout=5).ok:
                return
        time.sleep(0.1)
    raise RuntimeError(f"Gitea did not start:\n{log.read_text()}")
