"""Runs git commands. They never prompt, and their error text is cleared of credentials."""

import base64
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from git import Git

from promptsearch.errors import InputError

_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_OPTIONAL_LOCKS": "0",  # Or `git status` would rewrite the user's index.
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",  # A replacement could hide an edit to the ledger.
    # A transfer that stalls for two minutes fails instead of hanging the job.
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "120",
}


@dataclass(frozen=True)
class GitOutput:
    ok: bool
    data: bytes
    stderr: str  # On one line, and safe to show.

    @property
    def text(self) -> str:
        return self.data.decode(errors="surrogateescape").rstrip("\n")

    @property
    def records(self) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.text.split("\0")[:-1]


@dataclass(frozen=True)
class Commands:
    folder: Path

    def session(self) -> Git:
        git = Git(self.folder)
        git.update_environment(**_ENVIRONMENT)
        return git

    def attempt(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> GitOutput:
        """Runs a command that is allowed to fail."""
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            status, data, errors = self.session().execute(
                [Git.GIT_PYTHON_GIT_EXECUTABLE, *arguments],
                istream=source,
                env=env,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                start_new_session=True,  # With no terminal, ssh cannot ask for a passphrase.
            )
        return GitOutput(status == 0, data, _safe_to_show(errors))

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> GitOutput:
        """Runs a command, and raises InputError if it fails."""
        output = self.attempt(*arguments, stdin=stdin, env=env)
        if not output.ok:
            raise InputError(f"{self.folder}: git failed: {output.stderr} Fix that and run again.")
        return output


def _safe_to_show(errors: str) -> str:
    text = re.sub(r"://\S*@", "://", errors)
    if token := os.environ.get("GITHUB_TOKEN", "").strip():
        text = text.replace(token, "***")
    lines = (line.strip() for line in text.splitlines() if not line.startswith("hint:"))
    return " ".join(filter(None, lines))[:1000].rstrip(".") + "."


def token_environment(git: Commands) -> dict[str, str]:
    """The variables that lend GITHUB_TOKEN to git, so that a workflow need not leave it in its checkout.

    Empty unless origin is on the forge and has no credential of its own.
    """
    if not (token := os.environ.get("GITHUB_TOKEN", "").strip()):
        return {}
    origin, forge = git.attempt("remote", "get-url", "origin").text, _forge_site()
    # An address with a user or password in it does not start like the forge's, so it is left alone too.
    if not origin.casefold().startswith(forge) or _has_credential(git, origin):
        return {}
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    index = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(index + 1),
        f"GIT_CONFIG_KEY_{index}": f"http.{forge}.extraheader",
        f"GIT_CONFIG_VALUE_{index}": f"Authorization: Basic {secret}",
    }


def _forge_site() -> str:
    named = os.environ.get("GITHUB_SERVER_URL") or os.environ.get("GITHUB_API_URL") or "https://github.com"
    address = urlsplit(named.casefold())
    host = address.netloc if address.path.strip("/") else address.netloc.removeprefix("api.")
    return f"{address.scheme}://{host}/"


def _has_credential(git: Commands, origin: str) -> bool:
    if "authorization:" in git.attempt("config", "--get-urlmatch", "http.extraheader", origin).text.lower():
        return True
    return git.attempt("credential", "fill", stdin=f"url={origin}\n".encode(), env={"GIT_ASKPASS": ""}).ok
