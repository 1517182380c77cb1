"""Runs one git command. It never prompts, and what it says is cleared of credentials."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from git import Git

from promptsearch.errors import InputError

_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # A transfer that stalls for two minutes fails instead of hanging the job.
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "120",
}


@dataclass(frozen=True)
class Outcome:
    ok: bool
    data: bytes
    complaint: str
    """What git wrote to stderr, on one line and safe to show."""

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

    def attempt(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Outcome:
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
        return Outcome(status == 0, data, _presentable(errors))

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Outcome:
        outcome = self.attempt(*arguments, stdin=stdin, env=env)
        if not outcome.ok:
            raise InputError(f"{self.folder}: git failed: {outcome.complaint} Fix that and run again.")
        return outcome


def _presentable(errors: str) -> str:
    text = re.sub(r"://\S*@", "://", errors)
    if token := os.environ.get("GITHUB_TOKEN", "").strip():
        text = text.replace(token, "***")
    lines = (line.strip() for line in text.splitlines() if not line.startswith("hint:"))
    return " ".join(filter(None, lines))[:1000].rstrip(".") + "."
