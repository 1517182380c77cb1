"""Kills runs at random moments and gives the same command again: python -m benchmarks.kills [KILLS]"""

import json
import random
import sys
import time
from collections import Counter

from benchmarks.small_world import stage

CONCURRENCY = 8
# The second leaves the least slack: one seed, which shares no calls with another, and a cap on calls.
SEARCHES = [
    {"seeds": [7, 13, 29], "budget": {"usd": 0.1}, "concurrency": CONCURRENCY},
    {"seeds": [7], "budget": {"calls": 450}, "concurrency": CONCURRENCY},
]


def calm_run(search):
    with stage(search) as calm:
        started = time.monotonic()
        if calm.run() or calm.openings() != 1:
            sys.exit(f"The calm run must open the holdout.\n{calm.log}")
        return calm.outcome(), Counter(calm.requests), time.monotonic() - started


def killed_run(search, delay):
    """None when the run was over before the kill."""
    with stage(search) as killed:
        process = killed.start()
        process.join(delay)
        process.kill()
        process.join()
        file = killed.folder / "out" / "status.json"
        status = json.loads(file.read_text()) if file.exists() else {"state": "queued", "step": "setting up"}
        if status["state"] == "completed":
            return None
        if killed.run():
            sys.exit(f"A run did not resume.\n{killed.log}")
        return status["step"], killed.outcome(), Counter(killed.requests), killed.openings()


def main(kills):
    rng, steps, repeats, same, once = random.Random(0), Counter(), [], 0, 0
    calm_runs = [calm_run(search) for search in SEARCHES * 2][2:]  # the first two warm up
    while (done := steps.total()) < kills:
        outcome, requests, seconds = calm_runs[done % 2]
        if found := killed_run(SEARCHES[done % 2], rng.uniform(0, seconds)):
            steps[found[0]] += 1
            same += found[1] == outcome
            repeats.append((found[2] - requests).total())
            once += found[3] == 1
    print(
        f"{kills} kills, by step: {dict(steps)}; calls of a calm run: {[r.total() for _, r, _ in calm_runs]}"
    )
    print(f"same winner and scores: {same}; exactly one opening: {once}")
    print(f"calls beyond the calm run's: at most {max(repeats)}, with {CONCURRENCY} in flight")
    return same == once == kills and max(repeats) <= CONCURRENCY


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 50))
