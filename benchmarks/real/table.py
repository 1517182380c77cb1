"""The results as a table: python -m benchmarks.real.table FOLDER..."""

import json
import sys
from pathlib import Path

from promptsearch.stats.intervals import differences, mean, paired_interval
from promptsearch.terminal import interval, percent, points


def row(result, baseline):
    gains, usage = differences(result["scores"], baseline["scores"]), result["usage"]
    how = [
        name for name, key in (("message list", "messages"), ("from its winner", "restarted")) if result[key]
    ]
    return (
        result["task"],
        ", ".join([result["side"], *how]),
        str(result["seed"]),
        percent(mean(result["scores"])),
        f"{points(mean(gains))} ({interval(paired_interval(gains))})",
        f"{result['tokens']:,}",
        f"{usage.get('task', 0) + usage.get('proposer', 0):,}",
        f"${usage.get('usd', 0):.3f}",
    )


def mean_by_case(results, task, side):
    """Each holdout case's mean score over a side's plain runs on the task."""
    plain = (each for each in results if not (each["messages"] or each["restarted"]))
    runs = [each["scores"] for each in plain if (each["task"], each["side"]) == (task, side)]
    return [mean(scores) for scores in zip(*runs, strict=True)]


if __name__ == "__main__":
    results = [json.loads((Path(folder) / "result.json").read_text()) for folder in sys.argv[1:]]
    baselines = {each["task"]: each for each in results if each["side"] == "baseline"}
    print(
        "| Task | Side | Seed | Holdout | Gain, 95% interval | Tokens | Calls | Spend |\n" + "|---" * 8 + "|"
    )
    for result in sorted(
        results, key=lambda each: (each["task"], each["side"], each["messages"], each["seed"])
    ):
        print(f"| {' | '.join(row(result, baselines[result['task']]))} |")
    for task in baselines:
        ours, theirs = (mean_by_case(results, task, side) for side in ("promptsearch", "gepa"))
        if ours and theirs:
            lead = differences(ours, theirs)
            print(
                f"{task}: promptsearch less gepa is {points(mean(lead))} ({interval(paired_interval(lead))})"
            )
