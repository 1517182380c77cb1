"""One side on one task: python -m benchmarks.real SIDE TASKS/NAME FOLDER --task-url URL --proposer URL|RELAY

It writes FOLDER/result.json, which `python -m benchmarks.real.table` reads.
"""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from benchmarks.arena import tokens
from benchmarks.real.counter import parser_for, serve
from benchmarks.real.sides import SIDES, Trial
from benchmarks.real.tasks import grading_of


def arguments():
    parser = parser_for(__doc__)
    parser.add_argument("side", choices=SIDES)
    parser.add_argument("task", type=Path, help="NAME.txt and NAME.jsonl, without the ending")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calls", type=int, default=600)
    parser.add_argument("--start", type=Path, help="another prompt to start from")
    parser.add_argument("--messages", action="store_true", help="keep the prompt as a list of messages")
    parser.add_argument("--holdout", type=int, default=200, help="how many of its cases to score")
    return parser.parse_args()


def holdout_scores(trial, winner, count):
    """Has `promptsearch eval` score the winner on the holdout, in a project where that is the validation split."""
    held_out = trial.split("holdout")[:count]
    cases = [*trial.split("tuning"), *({**case, "split": "validation"} for case in held_out)]
    prompt = winner if isinstance(trial.prompt, str) else yaml.safe_load(winner)
    final = Trial(trial.folder / "holdout", prompt, cases, trial.eval, trial.server, 1000, 0)
    final.set_up()
    command = [sys.executable, "-m", "promptsearch", "eval", "--json"]
    (result,) = json.loads(subprocess.check_output(command, cwd=final.folder))["results"]
    assert result["cases"] == len(held_out), result
    failed = {failure["input"]: failure["score"] for failure in result["failures"]}
    assert failed.keys() <= {case["input"] for case in held_out}
    return [failed.get(case["input"], 1.0) for case in held_out]


def main(given):
    grading, max_tokens = grading_of(given.task.name)
    prompt = (given.start or given.task.with_suffix(".txt")).read_text(encoding="utf-8")
    if given.messages:
        prompt = [{"role": "system", "content": prompt.strip()}, {"role": "user", "content": "{{input}}"}]
    cases = [
        json.loads(line) for line in given.task.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    ]
    server = serve(given, max_tokens)
    trial = Trial(given.folder, prompt, cases, grading, server, given.calls, given.seed)
    trial.set_up()
    winner = SIDES[given.side](trial)
    (given.folder / "winner.txt").write_text(winner, encoding="utf-8")
    result = {"side": given.side, "task": given.task.name, "seed": given.seed, "tokens": tokens(winner)}
    result |= {"usage": dict(server.usage), "messages": given.messages, "restarted": given.start is not None}
    print(result, flush=True)
    if given.holdout:
        result["scores"] = holdout_scores(trial, winner, given.holdout)
        (given.folder / "result.json").write_text(json.dumps(result))
        print(f"Holdout: {sum(result['scores']) / len(result['scores']):.1%}")


if __name__ == "__main__":
    main(arguments())
