"""Per-field extraction on a real model and real data: python -m benchmarks.restaurant DATA FOLDER

RESTAURANTS-8K: Coope et al. 2020, arXiv:2005.08866, PolyAI (CC BY 4.0). It is not kept in this repository.
"""

import json
import random
import sys
from pathlib import Path

from benchmarks import public_data
from benchmarks.project import run_and_verify, write_project

CASES = 260
PROMPT = [
    {
        "role": "system",
        "content": "Extract the booking details from a restaurant customer's message. Answer with one JSON "
        "object and nothing else. Its keys may be date, time, people, first_name and last_name. Copy each "
        "value from the message as a string, and leave out the keys that the message does not give.",
    },
    {"role": "user", "content": "{{input}}"},
]


def restaurant(data: Path):
    """A random sample of the distinct messages, those without any slot included."""
    rows = json.loads((data / "restaurant8k" / "test.json").read_text(encoding="utf-8"))
    cases = {case["input"]: case for case in map(case_of, rows)}
    return random.Random(0).sample(list(cases.values()), CASES)


def case_of(row):
    text, asked = row["userInput"]["text"], row.get("context", {}).get("requestedSlots")
    slots = {
        label["slot"]: text[label["valueSpan"].get("startIndex", 0) : label["valueSpan"]["endIndex"]]
        for label in row.get("labels", ())
    }
    # "13" is a time or a number of people, depending on what the restaurant had asked.
    return {
        "input": f"(asked for {', '.join(asked)}) {text}" if asked else text,
        "expected": json.dumps(dict(sorted(slots.items()))),
    }


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    cases = restaurant(data)
    print(f"{sum(case['expected'] == '{}' for case in cases)} of {len(cases)} cases have no slot.")
    write_project(
        folder,
        PROMPT,
        cases,
        models={"task": {"provider": "local", "model": public_data.SMALL, "max_tokens": 96}},
        search={"seeds": [7], "concurrency": 32, "budget": {"calls": 800}},
        target={"evals": [{"type": "json-match"}], "max_examples": 12},
    )
    run_and_verify(folder)
