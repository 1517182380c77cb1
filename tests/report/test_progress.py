"""What can be seen while a run lasts: its log lines, its live lines, status.json and `status`."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import sys
import threading

import pytest

from tests.support import parity
from tests.support.applications import wait_until


@contextlib.contextmanager
def held_run(workspace, model, is_slow=lambda call: call.model == "proposer"):
    """A run in a process of its own, with a call pending that is not answered until the end."""
    reached, released = threading.Event(), threading.Event()

    def answer(call):
        if is_slow(call):
            reached.set()
            released.wait()
        return parity.answer(call)

    model.answer = answer
    with workspace.start("run") as process:
        try:
            assert reached.wait(60)
            yield process
        finally:
            process.kill()
            released.set()


def states(workspace):
    return {
        run["target"]: run["state"] for run in json.loads(workspace.cli("status", "--json").stdout)["runs"]
    }


def test_a_slow_model_and_no_terminal_gives_lines_with_seed_calls_spend_and_time_left(workspace, model):
    pending = re.compile(r"  seed 13: 0 trials, best 50.0%, [1-9]\d* calls, \$\d\.\d+, .*\d (s|min|h) left\n")
    with held_run(workspace, model) as process:
        deadline = threading.Timer(120, process.kill)
        deadline.start()
        seen = []
        for line in process.stderr:
            seen.append(line)
            if pending.fullmatch(line):
                break
        deadline.cancel()
        assert pending.fullmatch(seen[-1]), seen
        assert not re.search("[\x1b\r]", "".join(seen))

        status = workspace.json("out/status.json")
        assert (status["state"], status["step"]) == ("running", "trials")
        assert [trial["fate"] for trial in workspace.json_lines("out/trials.jsonl")] == ["baseline"]
        assert re.search(r"is running \(trials\).*\n +seed 7: 0 trials", workspace.cli("status").stdout)

        process.kill()
        process.wait()
        assert states(workspace) == {"triage": "failed"}
        assert "was killed" in workspace.cli("status").stdout


def test_the_holdout_shows_progress_and_a_cancelled_run_says_so(workspace, model):
    with held_run(workspace, model, lambda call: "Parcel 163" in call.text) as process:
        wait_until(lambda: workspace.json("out/status.json")["batch"]["sent"] > 32)
        batch = workspace.json("out/status.json")["batch"]
        assert (batch["name"], batch["calls"]) == ("holdout", 64)
        process.send_signal(signal.SIGTERM)
        assert "  holdout: 0 of 64 calls sent" in process.communicate()[1]
    assert states(workspace) == {"triage": "cancelled"}


@pytest.mark.parametrize(
    ("stop", "after"),
    [(signal.SIGKILL, {"triage": "failed", "urgency": "failed"}), (signal.SIGINT, {"triage": "cancelled"})],
)
def test_a_later_target_is_queued_only_while_the_run_lives(workspace, model, stop, after):
    workspace.configure({"targets.urgency": {"prompt": "prompts/triage", "evalset": "cases.jsonl"}})
    workspace.commit()
    with held_run(workspace, model) as process:
        assert states(workspace) == {"triage": "running", "urgency": "queued"}
        process.send_signal(stop)
        process.wait()
    assert states(workspace) == after
    assert workspace.git("status", "--porcelain") == ""


def test_a_terminal_gets_lines_redrawn_in_place(workspace, model):
    ours, theirs = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "CI"} | {
        "TERM": "xterm",
        "COLUMNS": "120",
    }
    command = [sys.executable, "-m", "promptsearch", "run", "--search-only"]
    with subprocess.Popen(
        command, cwd=workspace.root, env=env, stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        os.close(theirs)
        screen = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while piece := os.read(ours, 65536):
                screen += piece
        assert process.stdout.read().startswith(b"triage: unproven")
    os.close(ours)
    assert re.search(rb"seed 29 .* trials? +best 100.0% +\d+ calls +\$", screen)
    assert b"\x1b[1A" in screen
    assert screen.count(b"\x1b[?25l") == screen.count(b"\x1b[?25h") == 1
