"""Runs a Python eval in a process of its own, so that nothing it prints of the holdout can reach a log.

Logging handlers, C code, child processes and exit hooks all write to that process's one pipe. We pass on what
comes through it until the process is given its first holdout case, and nothing after that. Until then
it may have read the evalset by itself, so a line that quotes a holdout case is left out.
"""

import atexit
import contextlib
import inspect
import itertools
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from promptsearch import terminal, user_code
from promptsearch.errors import InputError
from promptsearch.evalset.sealed import SealedHoldout
from promptsearch.scoring.apart import is_apart
from promptsearch.scoring.application.process import ended, kill, start, without_secrets
from promptsearch.scoring.evals import eval_worker
from promptsearch.scoring.read_log import ReadLog
from promptsearch.target import Target

EXIT_SECONDS = 2.0
"""For an eval's exit hooks. Actions kills a cancelled job soon after."""
LINE_BYTES = 65_536
"""A longer line of an eval's output is passed on in pieces."""
LEFT_OUT = "[a line is left out, because it quotes a holdout case]"


class EvalProcess:
    """Stands for the user's function. Any number of threads may call it."""

    def __init__(self, file: Path, folder: Path, name: str, holdout: SealedHoldout) -> None:
        self.holdouts = {holdout}
        """Those of the targets that it grades for."""
        arguments = [sys.executable, "-P", "-u", eval_worker.__file__]
        process: Any = start(arguments, Path.cwd(), ReadLog.emptied(file), stderr=subprocess.PIPE)
        self._process = process
        self._is_muted = False
        self._relay = threading.Thread(target=self._pass_on_output, daemon=True)
        self._relay.start()
        self._sending = threading.Lock()
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[Any]] = {}
        self._end: str | None = None
        try:
            parameters = self._load(file, folder, name)
        except BaseException:
            self.close()
            self._process.stdout.close()
            raise
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(each, kind) for each in parameters])
        threading.Thread(target=self._hand_out_replies, daemon=True).start()

    def __call__(self, output: str, row: dict[str, Any], **keywords: Any) -> Any:
        reply: Future[Any] = Future()
        with self._sending:
            if self._end:
                raise user_code.Crashed(self._end)
            self._is_muted |= terminal.is_hushed()
            number = next(self._numbers)
            self._waiting[number] = reply
            self._send((number, (output, row), keywords))
        return reply.result()

    def close(self) -> None:
        """Lets the process exit, then ends it and all that it started."""
        # Closing waits for a thread that is still writing, which only the kill may free.
        threading.Thread(target=self._close_requests, daemon=True).start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_SECONDS)
        kill(self._process)
        self._relay.join(EXIT_SECONDS)

    def _load(self, file: Path, folder: Path, name: str) -> list[str]:
        """Has the file imported, and names what the function takes: nothing, if it is no eval."""
        self._send((sys.path, str(file), str(folder), name))
        try:
            loaded = pickle.load(self._process.stdout)
        except EOFError:
            how = ended(self._process.wait())
            raise InputError(f"{file} cannot be imported: {how}. Run it with Python to see why.") from None
        if isinstance(loaded, str):
            raise InputError(self._showable(loaded))
        return list(loaded)

    def _send(self, request: object) -> None:
        with contextlib.suppress(BrokenPipeError):  # whoever reads the replies reports its end
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def _close_requests(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def _hand_out_replies(self) -> None:
        with self._process.stdout as replies, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, value, crash = pickle.load(replies)
                if crash:
                    self._waiting.pop(number).set_exception(user_code.Crashed(self._showable(crash)))
                else:
                    self._waiting.pop(number).set_result(value)
        how = ended(self._process.wait())
        with self._sending:
            self._end = how
            for reply in self._waiting.values():
                reply.set_exception(user_code.Crashed(how))

    def _pass_on_output(self) -> None:
        with self._process.stderr as output:
            while line := output.readline(LINE_BYTES):
                if not self._is_muted:
                    terminal.note(self._showable(line.decode(errors="replace").rstrip("\r\n")))

    def _showable(self, said: str) -> str:
        """What the eval said, less any key and any line that quotes a holdout case."""
        holdouts = tuple(self.holdouts)  # another thread may add one
        return "\n".join(
            LEFT_OUT if any(holdout.quoted_in(line) for holdout in holdouts) else line
            for line in without_secrets(said).split("\n")
        )


_running: dict[bool, dict[tuple[Path, str], EvalProcess]] = {False: {}, True: {}}
"""By whether they are kept apart, and then by file and function."""


def load(target: Target, reference: str) -> EvalProcess:
    """Starts the process for a `file.py:name` reference, unless it is running."""
    running, (file, name) = _running[is_apart()], user_code.find(target.project, reference)
    if (file, name) not in running:
        running[file, name] = EvalProcess(file, target.project.on_disk("."), name, target.evalset.holdout)
    running[file, name].holdouts.add(target.evalset.holdout)
    return running[file, name]


@atexit.register
def close_all() -> None:
    """Ends every eval's process, and with it whatever the eval remembers of the cases."""
    while running := _running[is_apart()]:
        running.popitem()[1].close()
