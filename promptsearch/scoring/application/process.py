"""What the two ways of running an application share."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from promptsearch import limits
from promptsearch.scoring.read_log import ReadLog

OUTPUT_BYTES = limits.CASE_BYTES
_PUBLISHED_FILES = ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_ENV")
"""Actions shows what is written to these, which may be a holdout case."""
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)


class Crash(Exception):
    """A call that gave no output. Its text may quote the case."""

    def __init__(self, reason: str, *, outage: bool = False) -> None:
        super().__init__(reason)
        self.outage = outage
        """A service that the application uses failed, so the prompt is not to blame."""

    @classmethod
    def too_slow(cls, seconds: float) -> Crash:
        return cls(f"it gave no output within {seconds:g} s")

    @classmethod
    def too_long(cls) -> Crash:
        return cls(f"its output is over {OUTPUT_BYTES // limits.MEGABYTE} MB")

    @property
    def excerpt(self) -> str:
        """The start and the end of the reason, on one line."""
        text = " ".join(without_secrets(str(self)).split())
        return text if len(text) <= 500 else f"{text[:200]} [...] {text[-300:]}"


class Runner(Protocol):
    async def call(self, request: bytes) -> Any:
        """Takes a line of JSON, and gives what the application returned. Raises `Crash`."""

    def close(self) -> None: ...


def start(arguments: Sequence[str], folder: Path, reads: ReadLog, stderr: int) -> subprocess.Popen[bytes]:
    """Starts a process in a session of its own, so that `kill` reaches its children."""
    discarded = {name: os.devnull for name in _PUBLISHED_FILES if name in os.environ}
    return subprocess.Popen(
        arguments,
        cwd=folder,
        # A __pycache__ folder under `pipeline` would count as an uncommitted change.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | discarded | reads.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        start_new_session=True,
    )


def kill(process: subprocess.Popen[bytes]) -> None:
    """Ends the process and all that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def without_secrets(text: str) -> str:
    """Hides the environment's keys, which an application's errors and traces may repeat."""
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_NAME.search(name):
            text = text.replace(value, f"[{name}]")
    return text


def ended(code: int) -> str:
    return f"it was killed by signal {-code}" if code < 0 else f"it exited with code {code}"
