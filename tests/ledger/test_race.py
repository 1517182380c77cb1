import threading

from tests.support import parity
from tests.support.servers import model_config
from tests.support.workspace import Workspace

RACERS = 8


def test_eight_runs_racing_for_the_last_three_scorings_get_three(workspace, model, tmp_path):
    """Each run has its own clone and its own winner, and all have seen three scorings left."""
    workspace.configure({"holdout.scorings_per_quarter": 4, "search.seeds": [7]})
    workspace.commit()
    workspace.cli("run")
    searching, start = set(), threading.Barrier(RACERS, timeout=240)

    def answer(call):
        if not call.model.startswith("racer"):
            return parity.answer(call)
        if call.model not in searching:
            searching.add(call.model)
            start.wait()
        return f"```\n{parity.BASELINE}\nAs {call.model}: {parity.RULE}\n```"

    model.answer = answer
    model.calls.clear()
    processes = []
    for number in range(RACERS):
        racer = Workspace(tmp_path / f"racer{number}")
        workspace.git("clone", "-q", tmp_path / "origin.git", racer.root)
        racer.configure({"models.proposer": model_config(model, f"racer{number}")})
        racer.commit(push=False)
        processes.append(racer.start("run"))
    errors = [process.communicate()[1] for process in processes]

    assert sorted(process.returncode for process in processes) == [0] * 3 + [2] * 5, errors
    assert sum("4 of its 4 scorings" in text for text in errors) == 5
    openings = [entry for entry in workspace.ledger() if entry["kind"] == "open"]
    assert len({entry["run_id"] for entry in openings}) == len(openings) == 4
    assert len({call.text for call in model.calls if "Parcel 140" in call.text and "racer" in call.text}) == 3
    assert "intact" in workspace.cli("ledger").stdout
