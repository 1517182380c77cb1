"""Times `promptsearch verify` on a candidate that has a long ledger before it.

    python -m benchmarks.verify_speed [--scorings 1000] [--folder DIR]

Each scoring has 150 cases in each split and four prompts, and is two commits, as a run writes it. Each is of
a slightly different version of the candidate's evalset, so none can be passed over. Building the ledger takes
minutes; a --folder is kept, and timed again without building.
"""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from promptsearch.ledger.branch import BRANCH, commit_message
from promptsearch.ledger.log import FILE, Log, chained
from tests.support import parity
from tests.support.proposed import Proposed
from tests.support.workspace import Workspace

CASES = 150
TIMINGS = 7


def batches(scoring, count):
    """`count` copies of a real scoring, one a month until its own date: an opening, then its scores."""
    chance, last = random.Random(7), None
    for age in reversed(range(count)):
        opening, scores = scoring.opening, list(scoring.scores.values())
        if age:
            run = {"run_id": f"earlier-{age}", "time": opening.time - timedelta(days=31 * age)}
            prompts = {name: chance.randbytes(32).hex() for name in opening.prompts}
            tuning = f"{age:012x}{opening.cases.tuning[12:]}"
            sketch = f"{age:012x}:{chance.randbytes(32).hex()}"
            cases = opening.cases.model_copy(update={"tuning": tuning, "sketches": sketch})
            opening = opening.model_copy(update=run | {"prompts": prompts, "cases": cases})
            scores = [each.model_copy(update=run | {"prompt": prompts[each.name]}) for each in scores]
        data, last = chained([opening], last)
        yield [opening], data, last
        scores = [each.model_copy(update={"opening": last}) for each in scores]
        data, last = chained(scores, last)
        yield scores, data, last


def build(folder, count):
    proposed = Proposed.create(folder, {"search.budget.usd": 10}, parity.cases(CASES, CASES, CASES))
    (scoring,) = proposed.log().scorings
    origin = folder / "origin.git"
    proposed.workspace.git("-C", origin, "update-ref", "-d", f"refs/heads/{BRANCH}")
    content = bytearray()
    with subprocess.Popen(["git", "-C", origin, "fast-import", "--quiet"], stdin=subprocess.PIPE) as git:
        for entries, data, last in batches(scoring, count):
            content += data
            message = commit_message(entries, last)
            header = (
                f"blob\nmark :1\ndata {len(content)}\n",
                f"commit refs/heads/{BRANCH}\ncommitter benchmark <benchmark@example.invalid> 0 +0000\n"
                f"data {len(message)}\n{message}M 100644 :1 {FILE}\n",
            )
            git.stdin.writelines((header[0].encode(), content, header[1].encode()))
    log = Log(bytes(content))
    scoring = log.scorings[-1]
    citation = {"opening": scoring.hash, "last": scoring.last_hash}
    proposed.claim({"ledger": citation, "holdout_scorings_used": log.used_by(scoring)})


def clone(workspace, folder, *options):
    """A checkout as a workflow has it: the base branch's tip, and nothing of the ledger."""
    origin = workspace.root.parent / "origin.git"
    workspace.git("-C", origin, "config", "uploadpack.allowFilter", "true")
    workspace.git("clone", "-q", "--depth=1", *options, origin.as_uri(), folder)
    return Workspace(folder)


def seconds_to_verify(workspace):
    head = workspace.git("ls-remote", "origin", "opt/*").split()[0]
    start = time.perf_counter()
    output = "".join(workspace.start("verify", "--base", "main", "--head", head).communicate())
    if "Verified:" not in output:
        raise SystemExit(output)
    return time.perf_counter() - start


def report(label, workspaces):
    times = list(map(seconds_to_verify, workspaces))
    print(f"{label}: {statistics.median(times):.2f} s, the median of {len(times)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scorings", type=int, default=1000)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "benchmark", f"GIT_{role}_EMAIL": "benchmark@example.invalid"}
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.folder or Path(scratch)).absolute()
        workspace = Workspace(folder / "repo")
        if not workspace.root.exists():
            build(folder, arguments.scorings)
        size = int(workspace.git("-C", folder / "origin.git", "cat-file", "-s", f"{BRANCH}:{FILE}"))
        print(f"The ledger has {size / 1e6:.1f} MB.")
        partial = (
            clone(workspace, Path(scratch, f"partial{n}"), "--filter=blob:none") for n in range(TIMINGS)
        )
        report("A new partial clone", partial)
        full = clone(workspace, Path(scratch, "full"))
        report("A new full clone", [full])
        report("That clone again", [full] * TIMINGS)


if __name__ == "__main__":
    main()
