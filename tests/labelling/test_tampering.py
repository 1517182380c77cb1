"""Each row: what is done to a pool's labels, and what the verifier then says."""

import json
import shutil

import pytest
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from promptsearch.config.project import open_project
from promptsearch.evalset.locking import key_of, lock
from promptsearch.ledger.log import Log
from promptsearch.records.entries import AnyEntry, Scoring
from promptsearch.stats.claims import claims
from promptsearch.target import load_target
from tests.support import pool
from tests.support.proposed import Proposed
from tests.support.workspace import Workspace

ENTRY = TypeAdapter(AnyEntry)


@pytest.fixture(scope="module")
def original(first_run, tmp_path_factory):
    """A proposal that wins 11 disagreements, and whose first one was skipped."""
    folder = tmp_path_factory.mktemp("labelled")
    shutil.copytree(first_run[0].root.parent, folder, dirs_exist_ok=True)
    workspace = Workspace(folder / "repo")
    workspace.git("remote", "set-url", "origin", folder / "origin.git")
    first, *rest = pool.filled(workspace)
    pool.label(workspace, [first | {"expected": ""}, *rest])
    branch = workspace.cli("open-pr", "--branch-only").stdout.split("opt/")[1].split()[0].rstrip(".")
    workspace.git("fetch", "-q", "origin", f"opt/{branch}:opt/{branch}")
    return Proposed(workspace, f"opt/{branch}")


class Entries:
    """The ledger's entries as data, to be changed and logged again."""

    def __init__(self, proposed):
        self.proposed = proposed
        self.opening, self.outputs, self.labels, self.baseline, self.chosen = proposed.workspace.ledger()
        self.skipped, self.won, *_ = self.labels["given"]

    def relabel(self, position, label):
        target = load_target(open_project(self.proposed.workspace.root / "search.yaml"), "triage")
        key = target.evalset.holdout.hash_each(key_of)[int(position)]
        slot = Scoring(None, self.labels["opening"], {}, "").slot("label", position)
        self.labels["given"][position] = lock(label, key, slot)
        odd = {*self.labels["by_label"]["odd"]} - {int(position)}
        self.labels["by_label"] = (
            {"odd": sorted(odd | {int(position)})}
            if label == "odd"
            else {"even": [int(position)], "odd": sorted(odd)}
        )

    def score(self, position, baseline, chosen):
        self.baseline["cases"][int(position)], self.chosen["cases"][int(position)] = baseline, chosen

    def log(self):
        entries = (self.opening, self.outputs, self.labels, self.baseline, self.chosen)
        return Log().extended(map(ENTRY.validate_python, entries))

    def claim(self, log):
        self.proposed.claim(to_jsonable_python(claims(log.scorings[-1], log.used_by(log.scorings[-1]))))

    def rewrite(self):
        """By a forced push, with a manifest that agrees."""
        self.proposed.write_ledger(self.log().data, force=True)
        self.claim(self.log())


def edit_a_label_in_place(entries):
    before = entries.labels["given"][entries.won]
    entries.relabel(entries.won, "even")
    data = entries.proposed.log().data
    entries.proposed.write_ledger(
        data.replace(before.encode(), entries.labels["given"][entries.won].encode())
    )


def change_a_label(entries):
    entries.relabel(entries.won, "even")
    entries.rewrite()


def forgive_a_skip(entries):
    entries.score(entries.skipped, 0, 0)
    entries.rewrite()


def drop_a_label(entries):
    del entries.labels["given"][entries.skipped]
    entries.score(entries.skipped, 0, 0)
    entries.rewrite()


def drop_a_disagreement(entries):
    del entries.outputs["differing"][entries.skipped]
    drop_a_label(entries)


def win_where_they_agree(entries):
    entries.score(next(n for n in range(99) if str(n) not in entries.outputs["differing"]), 0, 1)
    entries.rewrite()


def label_again(entries):
    entries.relabel(entries.skipped, "odd")
    entries.score(entries.skipped, 0, 1)
    second = map(ENTRY.validate_python, (entries.labels, entries.baseline, entries.chosen))
    entries.proposed.write_ledger(entries.proposed.log().extended(second).data)
    entries.claim(entries.log())


def hide_the_skip(entries):
    entries.proposed.claim({"labelling.skipped": 0})


def label_again_in_another_run(entries):
    """The earlier run, on the same inputs, had a label that this one does not keep."""
    earlier = Entries(entries.proposed)
    earlier.opening["run_id"] = "earlier"
    earlier.opening["prompts"][earlier.opening["chosen"]] = "another"
    log = Log()
    target = load_target(open_project(entries.proposed.workspace.root / "search.yaml"), "triage")
    keys = target.evalset.holdout.hash_each(key_of)
    for each, answer in ((earlier, "even"), (entries, "odd")):
        log = log.extended([ENTRY.validate_python(each.opening)])
        slot = log.scorings[-1].slot
        each.labels["given"] = {
            at: was and lock(answer, keys[int(at)], slot("label", at))
            for at, was in each.labels["given"].items()
        }
        rest = (each.outputs, each.labels, each.baseline, each.chosen)
        log = log.extended([ENTRY.validate_python(entry | {"opening": log.last_hash}) for entry in rest])
    entries.proposed.write_ledger(log.data, force=True)
    entries.claim(log)


@pytest.mark.parametrize(
    ("tamper", "check", "words"),
    [
        (edit_a_label_in_place, "ledger", "the chain breaks"),
        (change_a_label, "labels", "do not follow from the outputs and the labels"),
        (forgive_a_skip, "scoring", "does not count against the candidate"),
        (drop_a_label, "scoring", "not one for each disagreement"),
        (drop_a_disagreement, "scoring", "did not stop where its rule says"),
        (win_where_they_agree, "scoring", "on which the prompts agree"),
        (label_again, "scores", "scores.gain"),
        (hide_the_skip, "provenance", "labelling.skipped"),
        (label_again_in_another_run, "labels", "second labelling of 11 inputs"),
    ],
)
def test_tampering_is_caught(original, workspace, tamper, check, words):
    proposed = original.copy(workspace)
    tamper(Entries(proposed))
    (found,) = (each for each in proposed.verify(code=1)["results"] if each["name"] == check)
    assert found["state"] == "failed"
    assert words in found["detail"], json.dumps(found)


def test_logging_the_same_entries_again_verifies(original, workspace):
    proposed = original.copy(workspace)
    Entries(proposed).rewrite()
    proposed.verify(code=0)
