"""Runs a Python function in worker processes.

In a thread it could not be stopped, what it prints would reach the log, and it would have to be thread-safe.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from promptsearch.concurrency import in_thread
from promptsearch.errors import InputError
from promptsearch.scoring.application import worker
from promptsearch.scoring.application.process import OUTPUT_BYTES, Crash, ended, kill, start
from promptsearch.scoring.read_log import ReadLog

IMPORT_SECONDS = 600
"""Loading an index or a model may take far longer than a call."""


class Function:
    """Calls the function in one worker per call in flight, and reuses each until it times out or dies."""

    def __init__(self, reference: str, folder: Path, timeout: float, place: str) -> None:
        file, _, name = reference.rpartition(":")
        if not (folder / file).is_file():
            raise InputError(
                f"{place}.function: there is no file {file}. Give its path from the config's folder."
            )
        self._arguments = [sys.executable, "-P", worker.__file__, str((folder / file).resolve()), name]
        self._reference, self._folder, self._timeout, self._place = reference, folder, timeout, place
        self._reads = ReadLog.emptied(folder)
        self._idle: list[_WorkerProcess] = []
        self._has_loaded = False

    async def call(self, request: bytes) -> Any:
        child = self._idle.pop() if self._idle else await self._new_worker()
        reply = await child.exchange(request, self._timeout)
        self._idle.append(child)
        if "error" in reply:
            raise Crash(f"it raised {reply['error']}", outage=reply["outage"])
        return reply["value"]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().end()

    async def _new_worker(self) -> _WorkerProcess:
        child = _WorkerProcess(start(self._arguments, self._folder, self._reads, stderr=subprocess.DEVNULL))
        try:
            if failure := await child.exchange(b"", IMPORT_SECONDS):
                child.end()
                raise Crash(failure["error"], outage=failure["outage"])
        except Crash as crash:
            if crash.outage:
                raise
            cure = "Fix the error. If it needs another Python environment, use `command`."
            if self._has_loaded:
                cure = "It did load once: if it cannot run in several processes, set `search.concurrency: 1`."
            raise InputError(
                f"{self._place}: `{self._reference}` cannot be loaded. {cure}", crash.excerpt
            ) from None
        self._has_loaded = True
        return child


class _WorkerProcess:
    def __init__(self, process: Any) -> None:
        self._process = process

    async def exchange(self, request: bytes, timeout: float) -> dict[str, Any]:
        """Sends a line and reads the reply. Any failure, and cancellation, ends the worker."""
        try:
            async with asyncio.timeout(timeout):
                return await in_thread(lambda: self._exchange(request))
        except BaseException as error:
            self.end()
            if isinstance(error, TimeoutError):
                raise Crash.too_slow(timeout) from None
            raise

    def end(self) -> None:
        kill(self._process)
        # Closing waits for a thread that is still reading, so it cannot be done here.
        threading.Thread(target=self._close_pipes, daemon=True).start()

    def _close_pipes(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process.stdout, self._process.stdin:
            pass

    def _exchange(self, request: bytes) -> dict[str, Any]:
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(request)
            self._process.stdin.flush()
        line = self._process.stdout.readline(OUTPUT_BYTES)
        if not line.endswith(b"\n"):
            if len(line) == OUTPUT_BYTES:
                raise Crash.too_long()
            raise Crash(ended(self._process.wait()))
        reply: dict[str, Any] = json.loads(line)
        return reply
