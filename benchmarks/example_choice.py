"""Chosen examples against drawn ones, on a real model: python -m benchmarks.example_choice DATA FOLDER

Each prompt is scored by `promptsearch eval` on the same cases, none of which the search has seen.
"""

import json
import random
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path
from statistics import fmean

import yaml

from benchmarks import public_data
from benchmarks.project import manifest, promptsearch, write_project
from promptsearch.stats.intervals import paired_interval

EXAMPLES, DRAWS, SEEDS = 14, 5, (7, 13, 29)
TUNING, VALIDATION, UNSEEN = 280, 20, 200
CALLS = 640
MODELS = {"task": {"provider": "local", "model": public_data.SMALL, "max_tokens": 12}}


def with_examples(prompt, cases):
    turns = [
        {"role": role, "content": case[key]}
        for case in cases
        for role, key in (("user", "input"), ("assistant", "expected"))
    ]
    return [prompt[0], *turns, prompt[1]]


def balanced(cases, rng):
    shuffled = rng.sample(cases, len(cases))
    labels = dict.fromkeys(case["expected"] for case in shuffled)
    rows = zip_longest(*([case for case in shuffled if case["expected"] == label] for label in labels))
    return rng.sample([case for row in rows for case in row if case][:EXAMPLES], EXAMPLES)


def scores(folder, prompt, cases):
    write_project(folder, prompt, marked(cases, "validation"), models=MODELS, search={"concurrency": 32})
    said = subprocess.run(
        [sys.executable, "-m", "promptsearch", "eval", "--json"], cwd=folder, check=True, capture_output=True
    )
    failed = {failure["id"] for failure in json.loads(said.stdout)["results"][0]["failures"]}
    return [float(case["id"] not in failed) for case in cases]


def marked(cases, split):
    return [{**case, "split": split} for case in cases]


def compare(name, prompt, cases, folder):
    rng = random.Random(0)
    distinct = [
        {**case, "id": f"c{n}"} for n, case in enumerate({c["input"].casefold(): c for c in cases}.values())
    ]
    rng.shuffle(distinct)
    unseen, validation, tuning = distinct[:UNSEEN], distinct[UNSEEN:][:VALIDATION], distinct[-TUNING:]
    prompts = {
        "chosen": [],
        "random": [with_examples(prompt, rng.sample(tuning, EXAMPLES)) for _ in range(DRAWS)],
        "balanced": [with_examples(prompt, balanced(tuning, rng)) for _ in range(DRAWS)],
    }
    search, calls = {"algorithm": "examples", "concurrency": 32, "budget": {"calls": CALLS}}, []
    for seed in SEEDS:
        rows = marked(tuning, "tuning") + marked(validation, "validation")
        write_project(folder, prompt, rows, models=MODELS, search=search, target={"max_examples": EXAMPLES})
        promptsearch(folder, "run", "--search-only", "--seeds", str(seed))
        prompts["chosen"].append(yaml.safe_load((folder / "out" / "winner.yaml").read_text()))
        calls.append(manifest(folder)["spend"]["calls"])
    results = {
        kind: [scores(folder / "unseen", each, unseen) for each in some] for kind, some in prompts.items()
    }
    by_case = {kind: [fmean(column) for column in zip(*some, strict=True)] for kind, some in results.items()}
    for kind, some in results.items():
        each = ", ".join(f"{fmean(one):.1%}" for one in some)
        gains = [ours - theirs for ours, theirs in zip(by_case["chosen"], by_case[kind], strict=True)]
        low, high = paired_interval(gains)
        versus = (
            f"{fmean(calls):.0f} calls a search"
            if kind == "chosen"
            else f"{fmean(gains):+.1%} ({low:+.1%} to {high:+.1%})"
        )
        print(f"| {name} | {kind} | {fmean(by_case[kind]):.1%} | {each} | {versus} |", flush=True)


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    compare("SNIPS", *public_data.snips(data), folder / "snips")
    compare("Banking77", *public_data.banking(data), folder / "banking")
