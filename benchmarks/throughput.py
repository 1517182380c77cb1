"""How busy a run keeps a slow provider, beside gepa: python -m benchmarks.throughput"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from gepa.adapters.default_adapter.default_adapter import DefaultAdapter

from benchmarks import project
from benchmarks.arena import WORLDS, Arena, World
from benchmarks.rival import run_gepa
from benchmarks.small_world import stage

LATENCY, CONCURRENCY, USD = 0.1, 16, 0.3


class Batches:
    """Takes the place of the thread pool and HTTP client behind gepa's adapter, so gepa pays for no HTTP."""

    def __init__(self, arena):
        self._arena = arena

    def batch_complete(self, requests, max_workers):
        with ThreadPoolExecutor(max_workers) as pool:
            return list(pool.map(self.complete, requests))

    def complete(self, messages):
        _, reply = self._arena.complete({"model": "task", "messages": messages, "temperature": 0})
        return reply["choices"][0]["message"]["content"]


def ratio(name, arena, work):
    started = time.monotonic()
    work()
    seconds, calls = time.monotonic() - started, arena.usage["task"] + arena.usage["proposer"]
    found = seconds / (calls * LATENCY / CONCURRENCY)
    print(
        f"{name}: {calls} calls in {seconds:.1f} s, peak {arena.usage['peak']}, ratio {found:.2f}", flush=True
    )
    return found


def main():
    search = {"concurrency": CONCURRENCY, "budget": {"usd": USD}}
    with stage(search, sizes=WORLDS["plain"].sizes, latency=LATENCY) as each:
        ours = ratio("promptsearch", each.arena, lambda: project.promptsearch(each.folder, "run"))
    with Arena(World(WORLDS["plain"]), latency=LATENCY) as arena:
        batches = Batches(arena)
        adapter = DefaultAdapter(batches.complete, max_litellm_workers=CONCURRENCY)
        adapter._lm = batches
        ratio("gepa", arena, lambda: run_gepa(arena, usd=USD, adapter=adapter))
    print(f"load: {os.getloadavg()[0]:.1f}")
    return ours <= 1.5


if __name__ == "__main__":
    sys.exit(not main())
