"""A whole run on SNIPS as seven tools: python -m benchmarks.real.tools DATA FOLDER --task-url URL --proposer URL|RELAY

Each intent is a tool, and its slots are the parameters. The descriptions only spell out the names, as those made from
code do. SNIPS: Coucke et al. 2018, arXiv:1805.10190 (CC0). It is not kept in this repository.
"""

import json
import random
import re
from pathlib import Path

from benchmarks.project import run_and_verify, write_project
from benchmarks.real.counter import CONCURRENCY, parser_for, serve
from benchmarks.real.tasks import SPLITS

PROMPT = [
    {"role": "system", "content": "You are a voice assistant. Call the tool that does what the user asks."},
    {"role": "user", "content": "{{input}}"},
]
LONGEST_CALL = 128
"""In tokens. A booking with six slots takes about 70."""


def requests_of(data):
    """Each distinct request with its call. One that fills a slot twice has no call, and is left out."""
    cases = {}
    for file in sorted((data / "snips").glob("validate_*.json")):
        for intent, rows in json.loads(file.read_text(encoding="utf-8")).items():
            for row in rows:
                text = "".join(piece["text"] for piece in row["data"]).strip()
                slots = [
                    (piece["entity"], piece["text"].strip()) for piece in row["data"] if "entity" in piece
                ]
                if len(dict(slots)) == len(slots):
                    call = {"name": intent, "arguments": dict(slots)}
                    cases[text.casefold()] = {"input": text, "expected": call}
    return list(cases.values())


def tools_of(cases):
    slots = {}
    for case in cases:
        slots.setdefault(case["expected"]["name"], set()).update(case["expected"]["arguments"])
    return [{"type": "function", "function": _function(name, slots[name])} for name in sorted(slots)]


def _function(name, slots):
    words = re.sub(r"(?<=.)(?=[A-Z])", " ", name).capitalize()
    properties = {slot: {"type": "string"} for slot in sorted(slots)}
    return {
        "name": name,
        "description": f"{words}.",
        "parameters": {"type": "object", "properties": properties},
    }


def arguments():
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calls", type=int, default=1000, help="the holdout's included")
    parser.add_argument("--holdout", type=int, default=200, help="how many of its cases to score")
    return parser.parse_args()


def main(given):
    cases = requests_of(given.data)
    splits = SPLITS[: SPLITS.index("holdout") + given.holdout]
    dealt = random.Random(0).sample(cases, len(cases))
    models = serve(given, LONGEST_CALL).config()
    # The counting server carries text alone, so the task model is called directly. Its chat template needs tools.
    models["task"] |= {"base_url": given.task_url, "model": given.task_model}
    project = given.folder / "project"
    write_project(
        project,
        PROMPT,
        [{**case, "split": split} for case, split in zip(dealt, splits, strict=False)],
        models=models,
        search={
            "concurrency": CONCURRENCY,
            "seeds": [given.seed],
            "budget": {"calls": given.calls, "minutes": 24 * 60},
        },
        target={"tools": "tools.json"},
    )
    (project / "tools.json").write_text(json.dumps(tools_of(cases), indent=2) + "\n")
    run_and_verify(project)


if __name__ == "__main__":
    main(arguments())
