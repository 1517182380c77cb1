"""A proof from few labels on a real model: 50 cases of Banking77 have labels, and the rest are given when asked for.

    python -m benchmarks.real.hidden_labels DATA FOLDER --task-url URL --proposer URL|RELAY

Afterwards both prompts are scored on the whole pool with all its labels, and that gain is printed beside the run's
interval. Banking77: Casanueva et al. 2020, PolyAI (CC BY 4.0). It is not kept in this repository.
"""

import csv
import json
import random
from pathlib import Path

from benchmarks import public_data
from benchmarks.project import commit, manifest, promptsearch, write_project
from benchmarks.real.counter import CONCURRENCY, parser_for, serve
from promptsearch.evalset.case import normalise
from promptsearch.terminal import interval, points

LABELLED = 50
LONGEST_LABEL = 16
"""In tokens."""


def write_lines(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def prove(folder, truth):
    """Runs to the verdict, answering the sheet from the hidden labels."""
    commit(folder)
    promptsearch(folder, "run")
    if manifest(folder)["verdict"] == "awaiting_labels":
        sheet = folder / "out" / "labels.csv"
        with sheet.open(encoding="utf-8-sig", newline="") as file:
            rows = [(row["id"], truth[_bare(row["input"])]) for row in csv.DictReader(file)]
        with sheet.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "expected"), *rows])
        promptsearch(folder, "label", "--from", "out/labels.csv")
    return manifest(folder)


def on_all_labels(folder, prompt, pool, models):
    """Has an ordinary holdout of the whole pool judge the same winner. Returns its manifest's scores."""
    whole = folder / "all-labels"
    seen = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]
    cases = seen + [case | {"split": "holdout"} for case in pool]
    search = {"concurrency": CONCURRENCY, "budget": {"calls": 10 * len(cases)}}
    write_project(whole, prompt, cases, models={"task": models["task"]}, search=search)
    (whole / "winner.yaml").write_bytes((folder / "out" / "winner.yaml").read_bytes())
    commit(whole)
    promptsearch(whole, "run", "--candidate", "winner.yaml")
    if not (scores := manifest(whole)["scores"]):
        raise SystemExit(
            "The winner did not pass validation a second time, so it was not scored on all labels."
        )
    return scores


def _bare(text):
    return normalise(text.replace("'", ""))


def main():
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pool", type=int, default=400)
    parser.add_argument("--calls", type=int, default=1500, help="the pool's included")
    given = parser.parse_args()
    folder = given.folder / "project"

    prompt, cases = public_data.banking(given.data)
    distinct = list({_bare(case["input"]): case for case in cases}.values())
    dealt = random.Random(0).sample(distinct, min(len(distinct), LABELLED + given.pool))
    labelled = [case | {"split": ("tuning", "validation")[n % 2]} for n, case in enumerate(dealt[:LABELLED])]
    pool = dealt[LABELLED:]
    models = serve(given, LONGEST_LABEL).config()
    search = {"seeds": [given.seed], "concurrency": CONCURRENCY, "budget": {"calls": given.calls}}
    target = {"unlabelled": "logs.jsonl"}
    write_project(folder, prompt, labelled, models=models, search=search, target=target)
    write_lines(folder / "logs.jsonl", ({"input": case["input"]} for case in pool))

    result = prove(folder, {_bare(case["input"]): case["expected"] for case in pool})
    if not (few := result["scores"]):
        raise SystemExit(f"The verdict is {result['verdict']}, so the pool was not opened.")
    full, counts = on_all_labels(folder, prompt, pool, models), result["labelling"]
    print(f"\n| {result['verdict']} | Labels | Inputs | Gain | 95% interval |\n|---|--:|--:|--:|--:|")
    for name, labels, scores in (
        ("Disagreements", counts["disagreements"], few),
        ("All", full["cases"], full),
    ):
        figures = (labels, scores["cases"], points(scores["gain"]), interval(scores["paired_ci_vs_baseline"]))
        print(f"| {name} | {' | '.join(map(str, figures))} |")


if __name__ == "__main__":
    main()
