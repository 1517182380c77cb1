"""Made `stored/`, by using the first release as a team would. It is kept to show where each file came from.

`stored/` stands for what users have on their disks, so it is never made again or edited. The script needs the
release's program and test support. In a checkout of commit fc5b004, after `scripts/environment test`:

    PYTHONPATH=. .venv/bin/python PATH/TO/make.py NEW_FOLDER
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import world

from tests.support.candidates import annotate
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace

RELEASE = "fc5b004"
PADDING = "\nBe thorough, careful and kind in everything that you do, as a good colleague would.\n"
# The page is large and is rebuilt from the other files. A folder's own .gitignore would hide it from this project.
LEFT_OUT = shutil.ignore_patterns("report.html", ".gitignore", "*.lock", ".lock")


def model(name, price=1, **settings):
    """It has no `base_url`, which would tie the digests to a port. OPENAI_BASE_URL gives the address."""
    return {"provider": "openai", "model": name, "price": {"input": price, "output": price}, **settings}


def task_model(name, price=1):
    return model(name, price, temperature=0, max_tokens=16)


def cases(first, noun):
    splits = ["tuning"] * 16 + ["validation"] * 16 + ["holdout"] * 32
    return [
        {"id": f"c{n}", "input": f"{noun} {n}", "expected": ("even", "odd")[n % 2], "split": split}
        for n, split in enumerate(splits, first)
    ]


def set_up(workspace):
    """Each target has cases of its own, and is left at another point of a candidate's life."""
    targets = {
        "merged": {"prompt": "prompts/merged"},
        "judged": {"evals": [{"type": "llm-rubric", "value": "Is polite", "name": "tone"}]},
        "migration": {
            "tolerance": 0.15,
            "models": {"task": task_model("old"), "migrate_to": task_model("new", price=0.1)},
        },
        "saving": {"objective": "cost", "tolerance": 0.15},
        "finished": {"prompt": "prompts/finished"},
        "searching": {},
        "proving": {},
    }
    for number, (name, settings) in enumerate(targets.items(), 1):
        target = {"prompt": f"prompts/{name}.txt", "evalset": f"cases/{name}.jsonl", **settings}
        workspace.configure({f"targets.{name}": target})
        workspace.write_cases(
            cases(100 * number, "Letter" if name == "judged" else "Parcel"), target["evalset"]
        )
        text = world.BETTER + PADDING if name == "saving" else world.BASELINE
        if "prompt" in settings:
            workspace.write(f"prompts/{name}/v1.txt", text)
            workspace.write(f"prompts/{name}/current", "v1.txt\n")
        else:
            workspace.write(target["prompt"], text)
    workspace.configure(
        {
            "models.task": task_model("task"),
            "models.proposer": model("proposer"),
            "models.judge": model("claude-judge", temperature=0, max_tokens=64),
            "search": {"budget": {"usd": 0.4}, "seeds": [7], "concurrency": 1},
        }
    )
    workspace.write(".gitignore", "/out/\n")
    workspace.commit("Set up promptsearch")


def calibrate(workspace):
    pairs = [
        {"input": f"Letter {n}", "better": f"{50 + gap} points", "worse": "50 points", "gap": gap / 100}
        for gap in (5, 10, 25, 50)
        for n in range(6)
    ]
    workspace.write_cases(pairs, "pairs.jsonl")
    workspace.cli("calibrate", "pairs.jsonl", "--target", "judged")
    workspace.commit("Calibrate the judge")


def run(workspace, target, *arguments, verdict="proposed"):
    workspace.cli("run", "--target", target, "--out", f"out/{target}", *arguments)
    manifest = workspace.json(f"out/{target}/manifest.json")
    assert manifest["verdict"] == verdict, manifest
    return f"opt/{manifest['run_id']}"


def propose(workspace, target, *arguments):
    """Leaves a candidate on its branch, with its annotation written, and no run folder."""
    branch = run(workspace, target, *arguments)
    workspace.cli("open-pr", "--manifest", f"out/{target}/manifest.json", "--branch-only")
    annotate(workspace, branch)
    workspace.cli("verify", "--base", "main", "--head", branch)
    shutil.rmtree(workspace.root / "out" / target)
    return branch


def kill_a_run(workspace, server, target, at):
    """Kills a run while it waits for the answer to the question `at`. Returns the questions answered before."""
    arrived, killed, answered = threading.Event(), threading.Event(), []

    def answer(call):
        if call.model == "task" and at(world.question(call)):
            arrived.set()
            killed.wait()
        elif call.model == "task":
            answered.append(world.question(call))
        return world.answer(call)

    server.answer = answer
    process = workspace.start("run", "--target", target, "--out", f"out/{target}")
    assert arrived.wait(120)
    process.kill()
    process.communicate()
    killed.set()
    return answered


def use(workspace, server):
    """Does what the stored repository records. Returns the questions that the killed runs had paid for."""
    set_up(workspace)
    calibrate(workspace)

    workspace.cli("eval", "--target", "merged", "--split", "holdout")
    branch = propose(workspace, "merged", "--seeds", "7,13")
    workspace.git("merge", "-q", "--no-ff", "-m", "Merge the candidate", branch)
    workspace.git("push", "-q", "origin", "main", f":{branch}")
    for target in ("judged", "migration", "saving"):
        propose(workspace, target)

    server.answer = lambda call: "```\nOdd or even?\n```" if call.model == "proposer" else world.answer(call)
    run(workspace, "finished", verdict="no_candidate")
    server.answer = world.answer
    run(workspace, "finished")

    # To resume is to replay the search, so these runs use the algorithm that is least likely to change.
    workspace.configure({"search.algorithm": "rewrite"})
    workspace.commit("Search with rewrite")
    return [
        *kill_a_run(workspace, server, "searching", at=lambda question: "better" in question),
        *kill_a_run(workspace, server, "proving", at=lambda question: question == "Parcel 740 (better)"),
    ]


def store(workspace, answered, folder):
    origin = workspace.git("remote", "get-url", "origin")
    folder.mkdir()
    history = subprocess.check_output(["git", "-C", origin, "fast-export", "--all"])
    (folder / "origin.fast-export").write_bytes(history)
    (folder / "branches.txt").write_text(workspace.git("-C", origin, "show-ref") + "\n")
    (folder / "answered.txt").write_text("\n".join(sorted(answered)) + "\n")
    shutil.copytree(workspace.root / "out", folder / "out", ignore=LEFT_OUT)
    shutil.copytree(workspace.root / ".git/promptsearch", folder / "git-promptsearch", ignore=LEFT_OUT)


def main(folder):
    assert subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).startswith(RELEASE)
    with tempfile.TemporaryDirectory() as scratch, serving(ScriptedModel(world.answer)) as server:
        os.environ.update(
            GIT_CONFIG_GLOBAL=os.devnull, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="scripted-key"
        )
        for who in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{who}_NAME": "tester", f"GIT_{who}_EMAIL": "tester@example.invalid"})
        workspace = Workspace.create(Path(scratch))
        store(workspace, use(workspace, server), folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
