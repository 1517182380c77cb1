"""A search for quality and one for a saving, on the simulated `plain` world: python -m benchmarks.whole_runs"""

import random

from benchmarks.arena import ADVICE, BASELINE, WORLDS, Arena, World
from benchmarks.on_arena import run_on_arena

WORLD_SEEDS = (100, 101, 102)


def padded(world):
    """The right rules, shuffled in among all the generic advice."""
    blocks = [f"If it concerns the {topic}, answer {queue}." for topic, queue in world.queue.items()] + ADVICE
    return "\n\n".join([BASELINE, *random.Random(0).sample(blocks, len(blocks))]) + "\n"


def report(name, seed, start, **settings):
    with Arena(World(WORLDS["plain"], seed)) as arena:
        prompt = start(arena.world)
        manifest, winner = run_on_arena(arena, prompt=prompt, **settings)
        gain, costs = arena.world.truth(winner) - arena.world.truth(prompt), manifest["budget"]
        print(
            f"{name}, world {seed}: {manifest['verdict']}, true gain {100 * gain:+.1f}, "
            f"{costs['baseline_tokens']} to {costs['tokens']} tokens, ${arena.usage['usd']:.2f}"
        )


if __name__ == "__main__":
    for seed in WORLD_SEEDS:
        report("quality", seed, lambda world: BASELINE + "\n", usd=0.4)
        report("cost", seed, padded, usd=1, target={"objective": "cost", "tolerance": 0.08})
