"""Runs a command once per call, without a shell."""

import asyncio
import contextlib
import json
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from promptsearch.concurrency import in_thread, together
from promptsearch.errors import InputError
from promptsearch.scoring.application.process import OUTPUT_BYTES, Crash, ended, kill, start
from promptsearch.scoring.read_log import ReadLog

TEMPORARY_FAILURE = 75
"""EX_TEMPFAIL of sysexits.h."""
COMPLAINT_BYTES = 4000
"""How much of the end of stderr is kept: enough for the last frames of a traceback."""


class Command:
    def __init__(self, arguments: Sequence[str], folder: Path, timeout: float, place: str) -> None:
        program = arguments[0]
        if not shutil.which(folder / program if "/" in program else program):
            raise InputError(
                f"{place}.command: there is no program `{program}` that can be run. Put it on PATH, give "
                "its path from the config's folder, or name its interpreter first: [python3, app.py]."
            )
        self._arguments, self._folder, self._timeout, self._place = arguments, folder, timeout, place
        self._reads = ReadLog.emptied(folder)

    async def call(self, request: bytes) -> Any:
        """Runs the command. Its output is text, unless it is a JSON object with an `output`."""
        try:
            process = start(self._arguments, self._folder, self._reads, stderr=subprocess.PIPE)
        except OSError as error:
            raise InputError(f"{self._place}.command cannot be started: {error}.") from None
        work: list[Callable[[], Any]] = [
            lambda: _read_output(process.stdout),
            lambda: _read_end(process.stderr),
            lambda: _write(process.stdin, request),
            lambda: _wait_for_exit(process),
        ]
        try:
            async with asyncio.timeout(self._timeout):
                output, complaint, *_ = await together(map(in_thread, work))
        except TimeoutError:
            raise Crash.too_slow(self._timeout) from None
        finally:
            kill(process)
        if code := process.returncode:
            raise Crash(": ".join(filter(None, [ended(code), complaint])), outage=code == TEMPORARY_FAILURE)
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(data := json.loads(output), dict) and "output" in data:
                return data
        return output

    def close(self) -> None:
        """No process outlasts its call."""


def _read_output(pipe: Any) -> str:
    with pipe:
        data: bytes = pipe.read(OUTPUT_BYTES + 1)
    if len(data) > OUTPUT_BYTES:
        raise Crash.too_long()
    return data.decode(errors="replace").rstrip("\r\n")


def _read_end(pipe: Any) -> str:
    end = b""
    with pipe:
        while chunk := pipe.read1():
            end = (end + chunk)[-COMPLAINT_BYTES:]
    return end.decode(errors="replace").strip()


def _write(pipe: Any, request: bytes) -> None:
    with contextlib.suppress(BrokenPipeError), pipe:
        pipe.write(request)


def _wait_for_exit(process: subprocess.Popen[bytes]) -> None:
    """Waits for the process, then ends any child that it left, which would hold the pipes open."""
    process.wait()
    kill(process)
