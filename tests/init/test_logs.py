import re

import yaml

from tests.support import parity, pool

INIT = (
    "init",
    "--model",
    "task",
    "--base-url",
    "http://127.0.0.1:9/v1",
    "--from-url",
    "https://example.invalid/p@" + "a" * 40,
)


def target_of(workspace):
    return yaml.safe_load(workspace.read("search.yaml"))["targets"]["default"]


def with_logs(workspace):
    workspace.write("prompt.txt", parity.BASELINE)
    workspace.write_cases(({"text": row["text"]} for row in pool.logs()), "logs.jsonl")


def test_logs_alone_lead_to_a_first_forty_labels(workspace):
    with_logs(workspace)
    assert re.search("promptsearch label.*--criteria.*--judge", workspace.cli(*INIT).stderr)
    workspace.cli("label", "--sheet")
    pool.save(workspace, pool.filled(workspace, "out/first-labels.csv"), "filled.csv")
    assert "Added 40 cases" in workspace.cli("label", "--from", "filled.csv").stdout
    assert "20 tuning, 20 validation, 110 holdout" in workspace.cli("run", "--dry-run").stdout


def test_criteria_set_up_a_judge(workspace):
    with_logs(workspace)
    assert "needs --judge" in workspace.cli(*INIT, "--criteria", "Kind", code=2).output
    workspace.cli(*INIT, "--criteria", "Kind: says {why}, # briefly", "--judge", "judge")
    assert target_of(workspace)["evals"] == [{"type": "llm-rubric", "value": "Kind: says {why}, # briefly"}]
    assert "Judge" in workspace.cli("run", "--dry-run").stdout


def test_few_cases_are_told_every_way_on(workspace):
    with_logs(workspace)
    workspace.write_cases({"input": c["input"], "expected": c["expected"]} for c in parity.cases(55, 0, 0))
    assert re.search(r"Add about \d+ more.*unlabelled.*--search-only", workspace.cli(*INIT).stderr)
    (workspace.root / "search.yaml").unlink()
    workspace.cli(*INIT, "--unlabelled", "logs.jsonl")
    assert (target_of(workspace)["unlabelled"], target_of(workspace)["splits"]) == (
        "logs.jsonl",
        {"holdout": 0},
    )
    workspace.cli("run", "--dry-run")
