"""A proof from few labels on a real model: 50 cases of Banking77 have labels, and the rest are given when asked for.

    python -m benchmarks.hidden_labels DATA FOLDER --model NAME [--base-url URL] [--proposer NAME] [--pool 1000]

Without --base-url the model runs in the `local` provider. Afterwards both prompts are scored on the whole pool with
all its labels, and that gain is printed beside the run's interval. Banking77: Casanueva et al. 2020, PolyAI
(CC BY 4.0). It is not kept in this repository.
"""

import argparse
import csv
import json
import random
from pathlib import Path

from benchmarks import public_data
from benchmarks.project import commit, manifest, promptsearch, write_project
from promptsearch.evalset.case import normalise
from promptsearch.terminal import interval, points

LABELLED = 50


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


def on_all_labels(folder, prompt, pool, models, concurrency):
    """Has an ordinary holdout of the whole pool judge the same winner. Returns its manifest's scores."""
    whole = folder / "all-labels"
    seen = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]
    cases = seen + [case | {"split": "holdout"} for case in pool]
    search = {"concurrency": concurrency, "budget": {"calls": 10 * len(cases)}}
    write_project(
        whole, prompt, cases, models={"task": models["task"]}, search=search, target={"max_examples": 50}
    )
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
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=public_data.SMALL)
    parser.add_argument("--base-url")
    parser.add_argument("--proposer", help="On the same server. Without one, the search chooses examples.")
    parser.add_argument("--pool", type=int, default=1000)
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("--concurrency", type=int, default=8)
    given = parser.parse_args()

    prompt, cases = public_data.banking(given.data)
    distinct = list({_bare(case["input"]): case for case in cases}.values())
    dealt = random.Random(0).sample(distinct, min(len(distinct), LABELLED + given.pool))
    labelled = [case | {"split": ("tuning", "validation")[n % 2]} for n, case in enumerate(dealt[:LABELLED])]
    pool = dealt[LABELLED:]
    server = {"provider": "openai", "base_url": given.base_url} if given.base_url else {"provider": "local"}
    models = {"task": server | {"model": given.model, "max_tokens": 16, "temperature": 0}}
    if given.proposer:
        models["proposer"] = server | {"model": given.proposer}
    search = {"seeds": [7], "concurrency": given.concurrency, "budget": {"calls": given.calls}}
    target = {"unlabelled": "logs.jsonl", "max_examples": 16}
    write_project(given.folder, prompt, labelled, models=models, search=search, target=target)
    write_lines(given.folder / "logs.jsonl", ({"input": case["input"]} for case in pool))

    result = prove(given.folder, {_bare(case["input"]): case["expected"] for case in pool})
    if not (few := result["scores"]):
        raise SystemExit(f"The verdict is {result['verdict']}, so the pool was not opened.")
    full, counts = on_all_labels(given.folder, prompt, pool, models, given.concurrency), result["labelling"]
    print(f"\n| {result['verdict']} | Labels | Inputs | Gain | 95% interval |\n|---|--:|--:|--:|--:|")
    for name, labels, scores in (
        ("Disagreements", counts["disagreements"], few),
        ("All", full["cases"], full),
    ):
        figures = (labels, scores["cases"], points(scores["gain"]), interval(scores["paired_ci_vs_baseline"]))
        print(f"| {name} | {' | '.join(map(str, figures))} |")


if __name__ == "__main__":
    main()
