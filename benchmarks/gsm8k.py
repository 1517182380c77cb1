"""Grades GSM8K's published model solutions with config alone, and compares with their published marks.

    python -m benchmarks.gsm8k FOLDER

FOLDER is `grade_school_math/data` of github.com/openai/grade-school-math (MIT licence).
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.scripted import evaluate, replying

MODELS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
# The answers in test.jsonl end with `#### 72`, and the published solutions with `A: 72`.
EVAL = {"type": "numeric", "extract": {"pattern": "(?m)^(?:####|A:) (.+)"}}


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main(data):
    cases, solved = rows(data / "test.jsonl"), rows(data / "example_model_solutions.jsonl")
    differences = 0
    for model in MODELS:
        solutions = {row["question"].strip(): row[model] for row in solved}
        replies = {question: each["solution"] for question, each in solutions.items()}
        with tempfile.TemporaryDirectory() as folder, replying(replies) as server:
            result = evaluate(Path(folder), server, cases, evals=[EVAL])
        if result["cases"] != len(solutions):
            sys.exit(f"Not every solution was graded: {result}")
        failed = {each["input"].strip() for each in result["failures"]}
        differing = [
            each for question, each in solutions.items() if each["is_correct"] == (question in failed)
        ]
        published = sum(each["is_correct"] for each in solutions.values())
        print(f"{model}: {len(solutions) - len(failed)} of {len(solutions)} right; published {published}")
        for each in differing:
            print(f"  published as {each['is_correct']}: ...{each['solution'][-60:]!r}")
        differences += len(differing)
    print(f"{differences} marks differ")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
