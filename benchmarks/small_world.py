"""A small simulated world with a project around it, for benchmarks that need many whole runs."""

import contextlib
import multiprocessing.connection
import os
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks import project
from benchmarks.arena import BASELINE, PRICES, WORLDS, Arena, World

SIZES = (40, 30, 40)

# Forking from a process that has done the imports saves a second on each run.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["promptsearch.cli", "promptsearch.run", "promptsearch.models.openai"])
# Starting a process reaps the others, and two threads that reap the same one lose its exit code.
_REAPING = threading.Lock()


@dataclass
class Stage:
    folder: Path
    arena: Arena
    requests: list = field(default_factory=list)
    """The model and text of every request that the server got, answered or not."""

    def start(self):
        process = _PROCESSES.Process(target=_run, args=(self.folder,))
        with _REAPING:
            process.start()
        return process

    def run(self):
        """The exit code of `promptsearch run`."""
        process = self.start()
        multiprocessing.connection.wait([process.sentinel])
        with _REAPING:
            process.join()
            return process.exitcode

    @property
    def log(self):
        return (self.folder.parent / "log").read_text()

    def outcome(self):
        manifest = project.manifest(self.folder)
        return {key: manifest[key] for key in ("prompt_digest", "verdict", "scores", "finalists")}

    def openings(self):
        ledger = _git(self.folder.parent / "origin", "show", "promptsearch/ledger:holdout.jsonl", check=False)
        return ledger.replace(" ", "").count('"kind":"open"')


def models(arena):
    def model(name, **settings):
        price = dict(zip(("input", "output"), PRICES[name], strict=True))
        return {"provider": "openai", "model": name, "base_url": arena.url, "price": price, **settings}

    return {"task": model("task", temperature=0, max_tokens=16), "proposer": model("proposer")}


@contextlib.contextmanager
def stage(search, *, seed=0, sizes=SIZES, latency=0.0, fault=lambda: None):
    """`fault()` may give a status to fail a request with."""
    arena = Arena(World(replace(WORLDS["plain"], sizes=sizes), seed), latency=latency)
    arena.handle_error = lambda request, address: None  # a client that was killed
    threading.Thread(target=arena.serve_forever, args=(0.01,), daemon=True).start()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        set_up = Stage(Path(scratch) / "project", arena)
        arena.intercept = lambda model, text: set_up.requests.append((model, text)) or fault()
        cases = arena.world.cases.values()
        project.write_project(set_up.folder, BASELINE + "\n", cases, models=models(arena), search=search)
        project.commit(set_up.folder)
        _git(scratch, "clone", "-q", "--bare", "project", "origin")
        _git(set_up.folder, "remote", "add", "origin", f"{scratch}/origin")
        try:
            yield set_up
        finally:
            arena.shutdown()
            arena.server_close()


def _git(folder, *arguments, check=True):
    return subprocess.run(["git", *arguments], cwd=folder, check=check, capture_output=True, text=True).stdout


def _run(folder):
    from promptsearch.cli import main

    os.chdir(folder)
    with (folder.parent / "log").open("a") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    main(["run"])
