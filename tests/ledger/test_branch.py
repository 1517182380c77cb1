import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from promptsearch.config.project import open_project
from promptsearch.errors import InputError, ServiceError
from promptsearch.git import Repo
from promptsearch.ledger.branch import BRANCH, Ledger
from promptsearch.ledger.log import FILE, BrokenLedger, Log
from tests.support.entries import opening

pytestmark = pytest.mark.usefixtures("model")


def ledger_of(workspace):
    return Ledger(Repo.containing(workspace.root), open_project(workspace.root / "search.yaml"))


def add(workspace, run_id):
    return ledger_of(workspace).append(lambda log: [] if log.find(run_id, "triage") else [opening(run_id)])


def runs(workspace):
    return [each.opening.run_id for each in ledger_of(workspace).read().scorings]


def overwrite(workspace, data, message="Edit"):
    repo = Repo.containing(workspace.root)
    assert repo.push(repo.commit(repo.fetch(BRANCH), {FILE: data}, message), BRANCH)


def hook(workspace, name, script):
    file = workspace.root.parent / "origin.git" / "hooks" / name
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)


def test_the_first_append_creates_the_branch_and_leaves_the_checkout_alone(workspace):
    assert runs(workspace) == []
    add(workspace, "a")
    log = add(workspace, "b")
    assert [entry["previous"] for entry in workspace.ledger()] == [None, log.scorings[0].hash]
    assert workspace.git("status", "--porcelain") == ""
    assert workspace.git("branch") == "* main"


def test_a_lost_race_asks_again_with_the_winners_entry(workspace):
    asked = []

    def make(log):
        asked.append(len(log.scorings))
        if len(asked) == 1:
            add(workspace, "rival")
        return [opening("ours")]

    ledger_of(workspace).append(make)
    assert (asked, runs(workspace)) == ([0, 1], ["rival", "ours"])


def test_a_push_whose_reply_is_lost_lands_once(workspace):
    hook(workspace, "reference-transaction", '[ "$1" = committed ] && kill -9 $PPID; exit 0')
    add(workspace, "a")
    assert runs(workspace) == ["a"]


def test_a_refused_push_is_seen_beforehand_and_appends_nothing(workspace):
    before = workspace.git("ls-remote", "origin")
    ledger_of(workspace).check_push()
    hook(workspace, "pre-receive", "echo read only; exit 1")
    with pytest.raises(ServiceError, match="read only"):
        ledger_of(workspace).check_push()
    with pytest.raises(ServiceError, match="read only"):
        add(workspace, "a")
    assert workspace.git("ls-remote", "origin") == before


def test_a_failed_fetch_is_never_an_empty_ledger(workspace, tmp_path):
    workspace.git("remote", "set-url", "origin", tmp_path / "gone.git")
    with pytest.raises(ServiceError):
        runs(workspace)


def test_without_a_remote_it_is_a_local_branch_that_racers_share(workspace, tmp_path):
    workspace.git("remote", "remove", "origin")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: add(workspace, name), "abcd"))
    assert sorted(runs(workspace)) == list("abcd")

    workspace.git("remote", "add", "origin", tmp_path / "origin.git")
    with pytest.raises(InputError, match="git push origin 'refs/heads/promptsearch/"):
        runs(workspace)
    workspace.git("push", "origin", BRANCH)
    assert len(runs(workspace)) == 4


def test_a_commit_that_cuts_the_file_is_found_even_once_it_is_restored(workspace):
    first, both = add(workspace, "a"), add(workspace, "b")
    overwrite(workspace, first.data)
    overwrite(workspace, both.data)
    with pytest.raises(BrokenLedger, match="removed entries"):
        runs(workspace)


def test_a_rewrite_with_a_valid_chain_and_message_is_found(workspace):
    add(workspace, "a")
    forged = Log().extended([opening("b")])
    overwrite(workspace, forged.data, f"Open\n\nLast-entry: {forged.last_hash}\n")
    with pytest.raises(BrokenLedger, match="later changed"):
        runs(workspace)


def test_an_append_by_other_means_is_accepted(workspace):
    overwrite(workspace, add(workspace, "a").extended([opening("b")]).data)
    assert runs(workspace) == ["a", "b"]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_shallow_or_partial_copy_of_the_branch_hides_no_cut(workspace, tmp_path, option):
    workspace.git("-C", tmp_path / "origin.git", "config", "uploadpack.allowFilter", "true")
    add(workspace, "a")
    overwrite(workspace, b"")
    origin = (tmp_path / "origin.git").as_uri()
    workspace.git("clone", "-q", option, "--no-single-branch", origin, tmp_path / "shallow")
    workspace.root = tmp_path / "shallow"
    with pytest.raises(BrokenLedger, match="removed entries"):
        runs(workspace)


def test_a_merged_manifest_anchors_the_branch(workspace):
    add(workspace, "a")
    earlier = Repo.containing(workspace.root).fetch(BRANCH)
    cited = add(workspace, "b").last_hash
    workspace.write(
        "prompts/triage/v2-manifest.json", json.dumps({"ledger": {"opening": cited, "last": cited}})
    )
    workspace.commit()
    assert runs(workspace) == ["a", "b"]
    for refspec, fault in ((f"+{earlier}", "no longer holds it"), ("", "is missing")):
        workspace.git("push", "origin", f"{refspec}:refs/heads/{BRANCH}")
        with pytest.raises(BrokenLedger, match=f"v2-manifest.json.*{fault}"):
            add(workspace, "c")
