"""From SmolLM2-360M to 135M on SNIPS: python -m benchmarks.migration DATA FOLDER

The live prompt has 14 label-balanced examples, so the model being left is a fair one to match.
"""

import random
import sys
from pathlib import Path

from benchmarks import public_data
from benchmarks.example_choice import balanced, with_examples
from benchmarks.project import run_and_verify, write_project

if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    prompt, cases = public_data.snips(data)
    examples = balanced(cases, random.Random(0))
    old, new = (
        {"provider": "local", "model": name, "max_tokens": 8}
        for name in (public_data.SMALL, public_data.SMALLEST)
    )
    write_project(
        folder,
        with_examples(prompt, examples),
        [case for case in cases if case not in examples],
        models={"task": old},
        search={"concurrency": 32, "budget": {"calls": 4200}},
        target={"max_examples": 21, "models": {"migrate_to": new}, "tolerance": 0.1},
    )
    result = run_and_verify(folder)
    print(result["validation"]["baseline"], result["finalists"], result["migration"], sep="\n")
