"""Checks the dollar cap and the reported spend against a simulated bill: python -m benchmarks.billing [RUNS]

The simulation is called in place of the SDKs' HTTP clients, so no socket is opened.
"""

import asyncio
import os
import random
import statistics
import sys
import zlib
from collections import Counter
from dataclasses import replace
from unittest import mock

import httpx2

from benchmarks.arena import BASELINE, WORDS, WORLDS, World
from benchmarks.hosted_model import HostedModel
from promptsearch import optimize, terminal
from promptsearch.errors import InputError
from promptsearch.models.anthropic import AnthropicProvider
from promptsearch.models.openai import OpenAIProvider

MODELS = {"openai": "gpt-6.2-sol", "anthropic": "claude-sonnet-5-6"}
NOTES = (
    f"Note {n}: " + "tickets arrive by mail, chat and phone, at any hour of the day. " * 12 for n in range(10)
)
PROMPT = "\n\n".join([BASELINE, *(note.strip() for note in NOTES)])
"""About 2,000 tokens."""
RULE = "Look for the words"
CASES = {
    each["input"]: each["expected"]
    for each in World(replace(WORLDS["plain"], sizes=(20, 20, 20))).cases.values()
}
LOOPBACK = "http://127.0.0.1:9/v1"


def run(
    seed, provider, cap, *, thought, proposer_thought, forgets=False, failing=0.0, seeds=3, concurrency=8
):
    """Searches and proves once. Returns the server, the reported spend if there is one, and the ending."""
    rng, name = random.Random(seed), MODELS[provider]

    def say(model, text):
        if not text.startswith(BASELINE):
            return f"```\n{PROMPT}\n\n{RULE} {rng.choice(WORDS)} {rng.choice(WORDS)}.\n```"
        # Each rule makes a guess of its own, so that the search always has something to try.
        is_right = zlib.crc32(text.encode()) % 10 < (7 if RULE in text else 4)
        return CASES.get(text.rpartition("\n")[2], "") if is_right else "unknown"

    def reasoning(model, text):
        return rng.randint(0, 2 * (thought if text.startswith(BASELINE) else proposer_thought))

    server = HostedModel(lambda model, text: say(model, text) or "unknown", reasoning, forgets)

    async def post(_, body):
        if rng.random() < failing:
            return httpx2.Response(rng.choice([429, 503]), json={})
        end = server.begin(body)
        for _ in range(rng.randint(3, 9)):  # calls overlap, and end out of order
            await asyncio.sleep(0)
        status, reply = end()
        return httpx2.Response(status, json=reply)

    with mock.patch.object(OpenAIProvider, "post", post), mock.patch.object(AnthropicProvider, "post", post):
        try:
            result = optimize(
                PROMPT,
                [{"input": text, "expected": label} for text, label in CASES.items()],
                model={"provider": provider, "model": name, "max_tokens": 1024},
                proposer={"provider": provider, "model": name},
                seeds=list(range(seeds)),
                repeats=1,
                concurrency=concurrency,
                budget={"usd": cap},
            )
        except InputError as error:
            return server, None, str(error)[:90]
    return server, result.usd, "a result"


def check_caps(runs):
    used, errors, endings = [], [], Counter()
    for seed in range(runs):
        rng = random.Random(seed)
        seeds = rng.choice([1, 1, 1, 2])
        cap = (0.55 + 0.7 * seeds) * rng.uniform(1, 1.3)  # near the least that is allowed
        provider = rng.choice(list(MODELS))
        server, reported, ending = run(
            seed,
            provider,
            cap,
            thought=rng.choice([0, 30, 150]),
            proposer_thought=rng.choice([0, 1000, 5000]),
            forgets=rng.random() < 0.5,
            failing=rng.choice([0, 0.05]),
            seeds=seeds,
            concurrency=rng.choice([1, 8, 64]),
        )
        used.append(server.usd / cap)
        endings[ending] += 1
        print(f"run {seed}: {used[-1]:.1%} of the cap, {ending}", file=sys.stderr)
        if reported is not None:
            errors.append(abs(reported / server.usd - 1))
    passed = sum(share > 1 for share in used)
    print(
        f"caps passed: {passed} of {runs}; used a median {statistics.median(used):.1%}, at most {max(used):.1%}"
    )
    print(f"reported spend is within {max(errors):.3%} of the bill; endings: {dict(endings)}")
    return not passed and max(errors) <= 0.02


def show_savings():
    for provider in MODELS:
        for thought in (0, 300):
            server, _, _ = run(0, provider, 4, thought=thought, proposer_thought=1000)
            billed, uncached = server.usd, server.uncached_usd
            print(
                f"{provider}, {thought} reasoning tokens a case: ${billed:.2f} a run, against "
                f"${uncached:.2f} with no cache, which saves {1 - billed / uncached:.0%}"
            )


def main(runs):
    for name in MODELS:
        os.environ |= {f"{name.upper()}_API_KEY": "none", f"{name.upper()}_BASE_URL": LOOPBACK}
    with mock.patch.object(terminal, "note"), mock.patch("promptsearch.models.caller.FIRST_BACKOFF", 0.001):
        held = check_caps(runs)
        show_savings()
    return held


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 200))
