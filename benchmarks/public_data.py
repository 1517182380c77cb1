"""Public data sets as evalsets, each with a prompt that a person would start from.

SNIPS: Coucke et al. 2018, arXiv:1805.10190 (CC0). Banking77: Casanueva et al. 2020, arXiv:2003.04807,
PolyAI (CC BY 4.0). Neither is kept in this repository: the benchmarks take the folder that holds them.
"""

import csv
import json
from pathlib import Path

SMALL, SMALLEST = "HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-135M-Instruct"
BANKING_LABELS = 8


def snips(data: Path):
    cases = [
        {"input": "".join(piece["text"] for piece in row["data"]).strip(), "expected": intent}
        for file in sorted((data / "snips").glob("validate_*.json"))
        for intent, rows in json.loads(file.read_text(encoding="utf-8")).items()
        for row in rows
    ]
    return _prompt("a request to a voice assistant", cases), cases


def banking(data: Path):
    """Every tenth intent in alphabetical order, so that the subset is nobody's choice."""
    rows = [
        row
        for name in ("train.csv", "test.csv")
        for row in csv.DictReader((data / "banking77" / name).open(encoding="utf-8", newline=""))
    ]
    labels = sorted({row["category"] for row in rows})[::10][:BANKING_LABELS]
    cases = [
        {"input": row["text"].strip(), "expected": row["category"]}
        for row in rows
        if row["category"] in labels
    ]
    return _prompt("a bank customer's message", cases), cases


def _prompt(what, cases):
    labels = ", ".join(sorted({case["expected"] for case in cases}))
    instruction = f"Classify {what} by its intent. The intents are: {labels}. Answer with the intent only."
    return [{"role": "system", "content": instruction}, {"role": "user", "content": "{{input}}"}]
