"""Time and memory of `run --dry-run` on large evalsets: python -m benchmarks.scale"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.arena import BASELINE, WORLDS, World
from benchmarks.project import write_project

MODEL = {"provider": "openai", "model": "m", "base_url": "http://127.0.0.1:9/v1", "temperature": 0}


def measure(count):
    world = World(replace(WORLDS["plain"], sizes=(count, 0, 0)))
    # Without a `split` column every case has to be hashed.
    cases = [
        {"id": n, "input": case["input"], "expected": case["expected"]} for n, case in world.cases.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        models, search = {"task": MODEL, "proposer": MODEL}, {"budget": {"calls": 10 * count}}
        write_project(Path(folder), BASELINE, cases, models=models, search=search)
        started = time.monotonic()
        command = [sys.executable, "-m", "promptsearch", "run", "--dry-run"]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, failed, usage = os.wait4(process.pid, 0)
        seconds, megabytes = time.monotonic() - started, usage.ru_maxrss / 1024
    if failed:
        sys.exit("The dry run failed.")
    print(
        f"{count:,} cases: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {megabytes:.0f} MB"
    )
    return seconds, megabytes


if __name__ == "__main__":
    (small, _), (large, memory) = measure(10_000), measure(100_000)
    print(f"ten times the cases take {large / small:.1f} times as long; load {os.getloadavg()[0]:.1f}")
    sys.exit(not (large < 10 and memory < 500 and large <= 12 * small))
