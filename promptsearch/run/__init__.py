"""The `run` job: search, choose, open the holdout, record the verdict. `target_run.py` tells the story."""

from __future__ import annotations

import asyncio
import signal

from promptsearch import terminal
from promptsearch.config.project import open_project
from promptsearch.errors import PromptsearchError
from promptsearch.report.folder import RunFolder
from promptsearch.report.outcome import outcome_lines
from promptsearch.run.options import Options
from promptsearch.run.target_run import run_target
from promptsearch.target import load_target

__all__ = ["Options", "run"]


def run(options: Options) -> int:
    """Runs each target in turn, and returns the worst exit code. One target's failure does not stop the next."""
    project = open_project(options.config)
    names = project.target_names(options.target)
    top = RunFolder(options.out)
    if len(names) > 1:
        with top.claimed():
            top.archive()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    code = 0
    for name in names:
        folder = RunFolder(options.out / name) if len(names) > 1 else top
        try:
            asyncio.run(run_target(load_target(project, name), options, folder))
        except PromptsearchError as error:
            terminal.note(f"error: {name}: {error}" if len(names) > 1 else f"error: {error}")
            code = max(code, error.exit_code)
        except KeyboardInterrupt:
            terminal.note("Cancelled. The same command continues the run.")
            return 128 + signal.SIGINT
        else:
            terminal.say("\n".join(outcome_lines(folder)))
    return code
