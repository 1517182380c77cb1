"""Time and memory to load and split a generated evalset: python -m benchmarks.evalset_speed CASES FORMAT"""

import itertools
import json
import random
import resource
import string
import sys
import tempfile
import time
from pathlib import Path

import openpyxl

from promptsearch.config.project import open_project
from promptsearch.target import load_target

# Words of letters, the first ones commonest as in real text: a word with a digit is not compared at all.
WORDS = ["".join(random.Random(n).choices(string.ascii_lowercase, k=3 + n % 6)) for n in range(3000)]
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
LINES = {
    "csv": lambda row: ",".join(row.values()),
    "jsonl": json.dumps,
    "yaml": lambda row: "- " + "\n  ".join(f"{name}: {value}" for name, value in row.items()),
}


def write_cases(file, count, kind):
    rng = random.Random(0)
    rows = (
        {
            "id": str(n),
            "input": " ".join(rng.choices(WORDS, cum_weights=WEIGHTS, k=20)),
            "expected": f"label{n % 7}",
        }
        for n in range(count)
    )
    if kind == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(["id", "input", "expected"])
        for row in rows:
            sheet.append(list(row.values()))
        book.save(file)
        return
    with file.open("w") as out:
        out.write("id,input,expected\n" if kind == "csv" else "")
        out.writelines(LINES[kind](row) + "\n" for row in rows)


def main(count, kind):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cases(folder / f"cases.{kind}", count, kind)
        (folder / "prompt.txt").write_text("Route it.")
        (folder / "search.yaml").write_text(f"targets: {{t: {{prompt: prompt.txt, evalset: cases.{kind}}}}}")
        start = time.process_time()
        holdout = load_target(open_project(folder / "search.yaml"), "t").evalset.holdout
        loaded = time.process_time()
        holdout.quoted_in(" ".join(WORDS))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"{count:,} cases of {kind}: {loaded - start:.1f} s of CPU to load and split, "
        f"{time.process_time() - loaded:.2f} s to look for quoted cases, {megabytes} MB at the peak"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
