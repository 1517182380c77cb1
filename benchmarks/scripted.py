"""A model on loopback that gives prepared replies, and `promptsearch eval` run on them."""

import contextlib
import json
import subprocess
import sys

from benchmarks.project import write_project
from tests.support.servers import ScriptedModel, model_config, serving


@contextlib.contextmanager
def replying(replies):
    """Serves a model that looks up its reply by the last message."""
    with serving(ScriptedModel(lambda call: replies[call.messages[-1]["content"].strip()])) as server:
        yield server


def evaluate(folder, server, cases, **target):
    """The result of `eval --json` with every case in validation. A refused set-up gives its `reason`."""
    write_project(
        folder,
        "Answer.",
        [{**case, "split": "validation"} for case in cases],
        models={"task": model_config(server, "task", temperature=0)},
        search={"budget": {"usd": 100, "calls": 100_000}},
        target={"min_cases": {"validation": 1}, **target},
    )
    command = [sys.executable, "-m", "promptsearch", "eval", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)["results"][0]
