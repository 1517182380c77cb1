"""A run that is interrupted, as a process of its own, and then given the same command."""

import resource
import shutil
import signal
import threading

import pytest

from tests.support import parity
from tests.support.calls import failure

CONCURRENCY = 8


def in_search(call):
    return parity.RULE in call.text and call.model == "task"


def in_holdout(call):
    return "Parcel 150" in call.text


@pytest.fixture
def held_at(workspace, model):
    """Starts a run, and returns it once the server is sitting on the first call that `point` picks."""
    arrived, release, started = threading.Event(), threading.Event(), []

    def start(point):
        def answer(call):
            if point(call) and not arrived.is_set():
                arrived.set()
                release.wait()
            return parity.answer(call)

        model.answer = answer
        started.append(workspace.start("run"))
        assert arrived.wait(60)
        return started[-1]

    start.release = release.set
    yield start
    release.set()
    for process in started:
        process.kill()
        process.communicate()


def check_resumes(workspace, model):
    before = len(model.calls)
    assert "Continuing run" in workspace.cli("run").stderr
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"], workspace.read("out/winner.txt")) == ("proposed", parity.BETTER)
    assert [entry["kind"] for entry in workspace.ledger()].count("open") == 1
    earlier = [call.body for call in model.calls[:before]]
    assert sum(call.body in earlier for call in model.calls[before:]) <= CONCURRENCY
    assert 0 <= manifest["spend"]["calls"] - len(model.calls) <= CONCURRENCY


@pytest.mark.parametrize("point", [in_search, in_holdout])
def test_a_killed_run_continues(workspace, model, held_at, point):
    process = held_at(point)
    process.kill()
    process.wait()
    check_resumes(workspace, model)


@pytest.mark.parametrize(("sign", "point"), [(signal.SIGINT, in_search), (signal.SIGTERM, in_holdout)])
def test_a_signal_cancels_the_run_although_a_call_hangs(workspace, model, held_at, sign, point):
    process = held_at(point)
    process.send_signal(sign)
    _, said = process.communicate(timeout=60)  # The call itself would time out only after 120 s.
    assert "Cancelled" in said and "Traceback" not in said and process.returncode
    assert workspace.json("out/status.json")["state"] == "cancelled"
    check_resumes(workspace, model)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_stops_the_spending_and_loses_nothing(workspace, model, held_at):
    process = held_at(in_search)
    room = (workspace.root / "out/.replies.jsonl").stat().st_size + 100
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room))
    held_at.release()
    _, said = process.communicate(timeout=120)
    assert process.returncode == 2
    assert "File too large" in said and "Traceback" not in said
    check_resumes(workspace, model)


def test_two_runs_in_one_checkout_leave_each_other_whole(workspace, model, held_at):
    first = held_at(in_holdout)
    assert "Another run is using out" in workspace.cli("run", code=2).stderr
    workspace.cli("run", "--out", "second")
    held_at.release()
    assert first.wait(120) == 0
    one, two = (workspace.json(f"{folder}/manifest.json") for folder in ("out", "second"))
    assert (one["verdict"], one["scores"]) == ("proposed", two["scores"])
    assert [entry["kind"] for entry in workspace.ledger()] == ["open", *["score"] * 4]


@pytest.mark.parametrize("finds_the_same", [True, False])
def test_a_job_run_again_on_a_new_machine_does_not_reopen_the_holdout(workspace, model, finds_the_same):
    workspace.env |= {"GITHUB_RUN_ID": "41", "GITHUB_RUN_ATTEMPT": "1"}
    model.answer = lambda call: failure(401) if in_holdout(call) else parity.answer(call)
    workspace.cli("run", code=3)
    for state in ("out", ".git/promptsearch"):
        shutil.rmtree(workspace.root / state)

    workspace.env["GITHUB_RUN_ATTEMPT"] = "2"
    wording = "Say" if finds_the_same else "Tell"
    model.answer = lambda call: parity.answer(call).replace("Say", wording)
    model.calls.clear()
    result = workspace.cli("run", code=0 if finds_the_same else 2)
    assert [entry["kind"] for entry in workspace.ledger()].count("open") == 1
    assert any(map(in_holdout, model.calls)) == finds_the_same
    assert finds_the_same or "not opened twice" in result.stderr
