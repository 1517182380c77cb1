"""Writes the tasks as NAME.txt and NAME.jsonl: python -m benchmarks.real.tasks DATA TASKS

Each has 120 tuning, 60 validation and 200 holdout cases. A task whose name ends in `-dev` has other rows, and is for
tuning the search. Banking77: Casanueva et al. 2020, PolyAI. RESTAURANTS-8K: Coope et al. 2020, PolyAI. Disfl-QA:
Gupta et al. 2021. All are CC BY 4.0, and none is kept in this repository.
"""

import csv
import json
import random
import sys
from pathlib import Path

from benchmarks.restaurant import PROMPT as BOOKING
from benchmarks.restaurant import case_of

SPLITS = ["tuning"] * 120 + ["validation"] * 60 + ["holdout"] * 200
DEV_ROWS = range(380, 760)
REPORTED_ROWS = [*range(180), *range(760, 960)]
"""Rows 180 to 379 are passed over, since their scores helped to choose the search's design."""

GRADING = {"restaurant": ("json-match", 64), "disfl": ("token-f1", 48)}
"""The eval and the longest reply, by task. Any other task is a classification."""
CLASSIFICATION = ("equals", 12)

PAYMENT_INTENTS = [
    "pending_transfer",
    "failed_transfer",
    "declined_transfer",
    "transfer_timing",
    "transfer_not_received_by_recipient",
    "balance_not_updated_after_bank_transfer",
    "beneficiary_not_allowed",
    "cancel_transfer",
    "receiving_money",
    "transfer_into_account",
]
FLUENT = "The user's question was spoken aloud. Write it out cleanly, and reply with the question only."


def grading_of(name):
    return GRADING.get(name.removesuffix("-dev"), CLASSIFICATION)


def transfers(data):
    """Ten intents that the reported classification does not have, from Banking77's other file."""
    with (data / "banking77" / "train.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["category"] in PAYMENT_INTENTS]
    prompt = f"Name the intent of a bank customer's message. It is one of: {', '.join(PAYMENT_INTENTS)}."
    cases = [{"input": row["text"].strip(), "expected": row["category"]} for row in rows]
    return f"{prompt}\n\nAnswer with that name alone.", cases


def restaurant(data):
    rows = json.loads((data / "restaurant8k" / "test.json").read_text(encoding="utf-8"))
    return BOOKING[0]["content"], list(map(case_of, rows))


def disfl(data):
    rows = json.loads((data / "disfl-qa" / "dev.json").read_text(encoding="utf-8"))
    return FLUENT, [
        {"input": row["disfluent"].strip(), "expected": row["original"].strip()} for row in rows.values()
    ]


def write(folder, prompt, cases, rows_by_task):
    """Shuffles the distinct cases, and gives each task those at its positions."""
    distinct = list({case["input"].casefold(): case for case in cases}.values())
    shuffled = random.Random(0).sample(distinct, len(distinct))
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in rows_by_task.items():
        dealt = ({**shuffled[row], "split": split} for row, split in zip(rows, SPLITS, strict=True))
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(case) + "\n" for case in dealt))
        (folder / f"{name}.txt").write_text(prompt + "\n")


if __name__ == "__main__":
    data, tasks = map(Path, sys.argv[1:])
    write(tasks, *transfers(data), {"transfers-dev": range(len(SPLITS))})
    write(tasks, *restaurant(data), {"restaurant": REPORTED_ROWS, "restaurant-dev": DEV_ROWS})
    write(tasks, *disfl(data), {"disfl": REPORTED_ROWS, "disfl-dev": DEV_ROWS})
