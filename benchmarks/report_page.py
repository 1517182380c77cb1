"""How quickly report.html opens with 200 trials, each scored on all of 1,000 cases. The run is made up.

python -m benchmarks.report_page
"""

import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.browser import chromium
from promptsearch.records.record import now
from promptsearch.records.run import CaseRecord, CaseResult, SeedStatus, Status, TrialRecord
from promptsearch.report.page import write_page
from promptsearch.runs.folder import RunFolder
from promptsearch.runs.stored import StoredRun

TRIALS, CASES, SEEDS, OPENINGS = 200, 1000, (7, 13, 29), 5
WORDS = ("order", "refund", "parcel", "invoice", "late", "broken", "account", "password", "plan", "again")
LIMIT_SECONDS = 2


def write_run(folder: Path):
    rng = random.Random(0)

    def text(words):
        return " ".join(rng.choices(WORDS, k=words))

    splits = ("tuning", "validation")
    cases = [
        CaseRecord(case=f"{n:012}", id=None, split=splits[n % 2], input=text(40), expected=(text(1),))
        for n in range(CASES)
    ]

    def trial(n):
        scores = [float(rng.random() < 0.5 + n / 600) for _ in cases]
        number = (n + len(SEEDS) - 1) // len(SEEDS)
        return TrialRecord(
            seed=SEEDS[n % len(SEEDS)] if n else None,
            trial=number,
            parents=(number - 1,) if n else (),
            origin="proposal",
            fate=rng.choice(("accepted", "dropped")) if n else "baseline",
            prompt=text(300),
            tokens=400 + n,
            validation=statistics.mean(scores[1::2]),
            best=0.5 + n / 600,
            calls=n * CASES,
            results=[
                CaseResult(
                    case=case.case,
                    split=case.split,
                    score=score,
                    output=text(8),
                    evals={"judge": (score, text(6))},
                )
                for case, score in zip(cases, scores, strict=True)
            ],
        )

    seeds = [SeedStatus(seed=seed) for seed in SEEDS]
    status = Status(
        run_id="large",
        target="triage",
        setup="",
        state="cancelled",
        started=now(),
        updated=now(),
        seeds=seeds,
    )
    (folder / "status.json").write_text(status.to_json())
    for name, records in (("cases.jsonl", cases), ("trials.jsonl", map(trial, range(TRIALS + 1)))):
        (folder / name).write_text("".join(record.model_dump_json() + "\n" for record in records))


def seconds_to_open(browser, file: Path):
    """From navigation until the cases are listed and a frame has been drawn."""
    page = browser.new_page()
    started = time.perf_counter()
    page.goto(file.as_uri())
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    seconds = time.perf_counter() - started
    assert page.inner_text("button[value=all] span") == f"{CASES:,}"
    page.close()
    return seconds


def main():
    with tempfile.TemporaryDirectory() as scratch:
        write_run(Path(scratch))
        started = time.perf_counter()
        file = write_page(StoredRun.read(RunFolder(Path(scratch))))
        print(f"built {file.stat().st_size / 1e6:.0f} MB in {time.perf_counter() - started:.1f} s")
        print("trials without their results:", file.read_text(encoding="utf-8").count('"results":null'))
        with chromium() as browser:
            times = [seconds_to_open(browser, file) for _ in range(OPENINGS)]
    print(f"opened in {statistics.median(times):.2f} s (median of {OPENINGS}; slowest {max(times):.2f} s)")
    raise SystemExit(max(times) > LIMIT_SECONDS)


if __name__ == "__main__":
    main()
