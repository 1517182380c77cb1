"""Runs promptsearch on a simulated world, over HTTP, as a user would."""

import contextlib
import io
import tempfile
import threading
from pathlib import Path

from benchmarks.arena import BASELINE, PRICES
from benchmarks.project import commit, manifest, write_project
from promptsearch.cli import group


def run_on_arena(arena, *arguments, usd, target=None, prompt=BASELINE + "\n"):
    """The manifest and the winner of `promptsearch run ARGUMENTS`."""

    def model(name, **settings):
        price = dict(zip(("input", "output"), PRICES[name], strict=True))
        return {"provider": "openai", "model": name, "base_url": arena.url, "price": price, **settings}

    models = {"task": model("task", temperature=0, max_tokens=16), "proposer": model("proposer")}
    threading.Thread(target=arena.serve_forever, args=(0.01,), daemon=True).start()
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        folder, said = Path(name), io.StringIO()
        cases = arena.world.cases.values()
        write_project(folder, prompt, cases, models=models, search={"budget": {"usd": usd}}, target=target)
        commit(folder)
        try:
            with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
                failed = group.main(["run", *arguments], standalone_mode=False)
        finally:
            arena.shutdown()
        if failed:
            raise RuntimeError(said.getvalue())
        return manifest(folder), (folder / "out" / "winner.txt").read_text()
