"""Whole runs where no prompt is better than the baseline: python -m benchmarks.null_world

Simulated. Every proposal here is a false one.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from benchmarks.arena import WORLDS, Arena, World
from benchmarks.on_arena import run_on_arena

RUNS = 100


def verdict(seed):
    with Arena(World(WORLDS["null"], seed)) as arena:
        return run_on_arena(arena, usd=0.15)[0]["verdict"]


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        verdicts = Counter(pool.map(verdict, range(100, 100 + RUNS)))
    print(f"{verdicts['proposed']} of {RUNS} runs proposed. All verdicts: {dict(verdicts.most_common())}")
