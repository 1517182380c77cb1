"""A scratch project for a benchmark, run through the command line as a user would."""

import json
import subprocess
import sys
from pathlib import Path

import yaml


def write_project(folder: Path, prompt, cases, *, models, search, target=None):
    """`prompt` is text or a list of messages."""
    name = "prompt.txt" if isinstance(prompt, str) else "prompt.yaml"
    config = {
        "models": models,
        "targets": {"task": {"prompt": name, "evalset": "cases.jsonl", **(target or {})}},
        "search": search,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(prompt if isinstance(prompt, str) else yaml.safe_dump(prompt, sort_keys=False))
    (folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    (folder / "search.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def commit(folder: Path):
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (
        ["init", "-q", "-b", "main"],
        ["add", "-A"],
        [*identity, "commit", "-q", "-m", "Set up"],
    ):
        subprocess.run(["git", *arguments], cwd=folder, check=True)


def promptsearch(folder: Path, *arguments):
    subprocess.run([sys.executable, "-m", "promptsearch", *arguments], cwd=folder, check=True)


def manifest(folder: Path):
    return json.loads((folder / "out" / "manifest.json").read_text(encoding="utf-8"))


def run_and_verify(folder: Path):
    """Search, branch and verify, in a repository without a remote."""
    commit(folder)
    promptsearch(folder, "run")
    if (result := manifest(folder))["verdict"] == "proposed":
        promptsearch(folder, "open-pr", "--branch-only")
        promptsearch(folder, "verify", "--base", "main", "--head", f"opt/{result['run_id']}")
    return result
