"""The parity world as a user's application."""

import json
import sys
import textwrap
import time

import psutil

from tests.support import parity

# `log` notes each call outside the repository, and gives its number.
PREAMBLE = f"""\
import json, os, pathlib, subprocess, sys, time

OUTSIDE = pathlib.Path.cwd().parent

def log(prompt, case):
    with (OUTSIDE / "calls.jsonl").open("a") as calls:
        calls.write(json.dumps({{"prompt": prompt, "case": case, "pid": os.getpid()}}) + "\\n")
    return (OUTSIDE / "calls.jsonl").read_text().count("\\n")

def is_better(prompt):
    return {parity.RULE!r} in prompt

def truth(case):
    return ("even", "odd")[int(case["input"].split()[1]) % 2]

def parity(prompt, case):
    return truth(case) if is_better(prompt) else "even"
"""
COMMAND = {"command": [sys.executable, "-S", "app.py"]}


def use_application(workspace, code, settings=None, changes=None):
    settings = settings or {}
    workspace.write("app.py", PREAMBLE + textwrap.dedent(code))
    workspace.configure(
        {
            "models.task": None,
            "targets.triage.application": ({} if "command" in settings else {"function": "app.py:answer"})
            | settings,
            "targets.triage.pipeline": ["app.py"],
            "search": {"seeds": [7], "repeats": 1, "concurrency": 2, "trials": 2, "budget": {"calls": 900}},
        }
    )
    workspace.configure(changes or {})
    workspace.commit()


def calls(workspace):
    file = workspace.root.parent / "calls.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def results(workspace):
    """Every stored result, by the prompt that it belongs to."""
    return {
        trial["prompt"]: trial["results"]
        for trial in workspace.json_lines("out/trials.jsonl")
        if trial["results"]
    }


def everything_shown(workspace, done):
    files = [file.read_text() for file in (workspace.root / "out").rglob("*") if file.is_file()]
    return "\n".join([done.output, *files, json.dumps(workspace.ledger())])


def verify_candidate(workspace):
    """Opens the candidate's branch, verifies it, and gives its name."""
    manifest = workspace.json("out/manifest.json")
    assert manifest["verdict"] == "proposed"
    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q")
    workspace.cli("verify", "--base", "main", "--head", branch := f"origin/opt/{manifest['run_id']}")
    assert workspace.git("status", "--porcelain") == ""
    return branch


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    """An orphan that nothing has reaped yet has ended too."""
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
