"""Compares runs under faults with a calm one: python -m benchmarks.faults"""

import itertools
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.small_world import stage

SEARCH = {"budget": {"usd": 0.1}}
OUTAGE_SECONDS = 60


def random_faults(seed):
    rng = random.Random(seed)
    return lambda: rng.choice([429, 500, 502, 503]) if rng.random() < 0.2 else None


def outage(first_call):
    calls, began = itertools.count(1), []

    def fault():
        if next(calls) == first_call:
            began.append(time.monotonic())
        return 503 if began and time.monotonic() < began[0] + OUTAGE_SECONDS else None

    return fault


def run(fault):
    with stage(SEARCH, fault=fault) as each:
        started = time.monotonic()
        if each.run():
            sys.exit(each.log)
        return each.outcome(), len(each.requests), time.monotonic() - started


def main():
    calm, calls, _ = run(lambda: None)
    print(f"calm: {calls} requests, verdict {calm['verdict']}")
    if not calm["scores"]:
        sys.exit("The calm run must open the holdout.")
    faults = {f"20% of calls fail, draw {seed}": random_faults(seed) for seed in range(3)}
    faults |= {f"{OUTAGE_SECONDS} s outage from call {n}": outage(n) for n in (10, calls // 2, calls - 20)}
    with ThreadPoolExecutor(len(faults)) as pool:
        results = dict(zip(faults, pool.map(run, faults.values()), strict=True))
    for name, (outcome, requests, seconds) in results.items():
        print(
            f"{name}: {'the same' if outcome == calm else 'OTHER'} scores, {requests} requests, {seconds:.0f} s"
        )
    return all(outcome == calm for outcome, _, _ in results.values())


if __name__ == "__main__":
    sys.exit(not main())
