"""The share of public cases that are grouped with another: python -m benchmarks.grouping DATA_FOLDER"""

import csv
import sys
from pathlib import Path

from benchmarks.public_data import snips
from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.grouping import group_cases


def clusters_of(texts):
    """Equal texts count once, since they were always one cluster."""
    distinct = {normalise(text): text for text in texts}.values()
    cases = [Case(text, short_hash(text), text, {"input": text}, (), {}, "") for text in distinct]
    return group_cases(cases).clusters


def banking_texts(data):
    for name in ("train.csv", "test.csv"):
        with (data / "banking77" / name).open(encoding="utf-8", newline="") as file:
            yield from (row["text"] for row in csv.DictReader(file))


def main(data):
    sets = {"SNIPS": [case["input"] for case in snips(data)[1]], "Banking77": banking_texts(data)}
    for name, texts in sets.items():
        sizes = list(map(len, clusters_of(texts)))
        grouped = sum(size for size in sizes if size > 1)
        share = f"{grouped:,} of {sum(sizes):,} grouped ({grouped / sum(sizes):.1%})"
        print(f"{name}: {share}, at most {max(sizes)} together")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
