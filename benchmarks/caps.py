"""Checks the caps against the server's own count: python -m benchmarks.caps [RUNS]"""

import random
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.small_world import stage

SIZES = (20, 15, 30)


def run(seed):
    """The kind of cap, the share of it that was used, and how the run ended."""
    rng = random.Random(seed)
    seeds = [7, 13, 29][: rng.choice([1, 1, 2, 3])]
    kind = ("calls", "usd", "calls", "usd", "minutes")[seed % 5]
    scale = (0.4 + len(seeds)) * rng.uniform(1, 1.4)
    cap = {"calls": round(130 * scale), "usd": 0.022 * scale, "minutes": 0.15}[kind]
    concurrency = 1 + seed * 13 % 64
    failing, arrivals = rng.choice([0, 0.05, 0.2]), []

    def fault():
        arrivals.append(time.monotonic())
        return rng.choice([429, 503]) if rng.random() < failing else None

    search = {"seeds": seeds, "concurrency": concurrency, "budget": {kind: cap}}
    # Slow enough for the minutes to run out, whatever the concurrency.
    latency = 0.02 * min(concurrency, 16) if kind == "minutes" else 0.002
    with stage(search, seed=seed, sizes=SIZES, latency=latency, fault=fault) as each:
        code = each.run()
        # The server goes on with a call that was abandoned when the minutes ran out.
        if "Traceback" in each.log or (kind != "minutes" and each.arena.usage["peak"] > concurrency):
            sys.exit(f"Run {seed} broke.\n{each.log}")
        minutes = (arrivals[-1] - arrivals[0] + latency) / 60 if arrivals else 0
        used = {"calls": len(arrivals), "usd": each.arena.usage["usd"], "minutes": minutes}[kind]
        ending = "a verdict" if code == 0 else f"exit {code}: {each.log.splitlines()[-1][:90]}"
        if "before a winner was validated" in each.log:
            ending += ", though a seed's winner was lost"
        return kind, used / cap, ending


def main(runs):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(run, range(runs)))
    for kind in ("calls", "usd", "minutes"):
        shares = [share for each, share, _ in results if each == kind]
        endings = Counter(ending for each, _, ending in results if each == kind)
        print(
            f"{kind}: {len(shares)} runs used a median {statistics.median(shares):.1%}, at most {max(shares):.1%}"
        )
        for ending, count in endings.most_common():
            print(f"  {count} ended with: {ending}")
    exceeded = sum(share > 1 for _, share, _ in results)
    print(f"caps exceeded: {exceeded} of {runs}")
    return not exceeded


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 200))
