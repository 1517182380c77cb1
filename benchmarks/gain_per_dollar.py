"""True gain against dollars, promptsearch and gepa: python -m benchmarks.gain_per_dollar

Simulated. The search was tuned on world seeds below 100, and is measured on others.
"""

from concurrent.futures import ProcessPoolExecutor
from statistics import fmean, stdev
from typing import NamedTuple

from benchmarks.arena import BASELINE, WORLDS, Arena, World, tokens
from benchmarks.on_arena import run_on_arena
from benchmarks.rival import run_gepa

RESPONSIVE = [name for name, settings in WORLDS.items() if settings.responsive]
WORLD_SEEDS = range(100, 120)
BUDGETS = (0.05, 0.10, 0.30)
OURS, GEPA = "promptsearch", ("gepa, minibatch 3", "gepa, minibatch 10")


class Outcome(NamedTuple):
    gain: float
    tokens: int
    usd: float


def measure(job):
    side, usd, world, seed = job
    with Arena(World(WORLDS[world], seed)) as arena:
        if side == OURS:
            _, prompt = run_on_arena(arena, "--search-only", "--seeds", "7", usd=usd)
        else:
            prompt = run_gepa(arena, usd=usd, minibatch=int(side.split()[-1]))
        gain = arena.world.truth(prompt) - arena.world.truth(BASELINE)
        return Outcome(100 * gain, tokens(prompt), arena.usage["usd"])


def main():
    cells = [(side, usd, world) for side in (OURS, *GEPA) for usd in BUDGETS for world in RESPONSIVE]
    with ProcessPoolExecutor() as pool:
        outcomes = pool.map(measure, [(*cell, seed) for cell in cells for seed in WORLD_SEEDS])
        runs = {cell: [next(outcomes) for _ in WORLD_SEEDS] for cell in cells}
    for usd in BUDGETS:  # gepa gets its better setting in each world, chosen after the fact
        for world in RESPONSIVE:
            settings = (runs[side, usd, world] for side in GEPA)
            runs["gepa", usd, world] = max(settings, key=lambda each: fmean(run.gain for run in each))

    print(f"| Search | Cap | {' | '.join(RESPONSIVE)} | Mean | Tokens | Most spent |")
    print("| --- " * (len(RESPONSIVE) + 5) + "|")
    for side in (OURS, "gepa"):
        for usd in BUDGETS:
            worlds = [runs[side, usd, world] for world in RESPONSIVE]
            everything = [run for each in worlds for run in each]
            gains = " | ".join(f"{fmean(run.gain for run in each):.1f}" for each in worlds)
            by_seed = [fmean(run.gain for run in each) for each in zip(*worlds, strict=True)]
            print(
                f"| {side} | ${usd:.2f} | {gains} | {fmean(by_seed):.1f} ± {stdev(by_seed) / len(by_seed) ** 0.5:.1f} "
                f"| {fmean(run.tokens for run in everything):.0f} | ${max(run.usd for run in everything):.3f} |"
            )


if __name__ == "__main__":
    main()
