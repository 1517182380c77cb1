import json
from datetime import timedelta

import pytest

from tests.support import parity
from tests.support.proposed import ANNOTATION, MANIFEST, PROMPT, Proposed


def update_branch(p, how="merge"):
    p.edit_base("README.md", "News\n")
    p.workspace.git("switch", "-q", p.branch)
    p.workspace.git(how, "-q", "main")
    p.workspace.git("switch", "-q", "main")


def later(p, days=0, count=1):
    opening = p.another_opening()
    opening = opening.model_copy(update={"time": opening.time + timedelta(days=days)})
    p.write_ledger(p.log().extended([opening] * count).data)


def fresh_quarter(p):
    p.relog(earlier=[p.another_opening(time=p.another_opening().time - timedelta(days=93))] * 6)


def after_a_crash(p):
    p.relog(earlier=[p.log().scorings[0].opening.model_copy(update={"run_id": "crashed"})])


def clone(p, *options):
    origin = (p.workspace.root.parent / "origin.git").as_uri()
    p.workspace.git("clone", "-q", *options, origin, "../clone")
    p.workspace.root = p.workspace.root.parent / "clone"
    p.workspace.git("fetch", "-q", *options[:1], "origin", f"{p.branch}:{p.branch}")


def shallow_detached_clone(p):
    p.edit_base("README.md", "News\n")
    clone(p, "--depth=1")
    p.workspace.git("switch", "-q", "--detach", p.branch)


def crlf_checkout(p):
    clone(p, "--quiet", "--config=core.autocrlf=true")
    assert b"\r\n" in (p.workspace.root / "search.yaml").read_bytes()


def committed_from_windows(p):
    for path in (PROMPT, MANIFEST):
        p.edit(path, lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    for path in ("cases.jsonl", "app/pipeline.py", "prompts/triage/v1.txt"):
        p.edit_base(path, lambda text: text.replace("\n", "\r\n"))


def rename_the_target(p):
    p.edit_base("search.yaml", lambda text: text.replace("  triage:", "  renamed:"))


EVENTS = {
    "nothing": lambda p: None,
    "annotation commit": lambda p: p.edit(ANNOTATION, lambda text: f"{text} It is how parity works.\n"),
    "update branch by merge": update_branch,
    "update branch by rebase": lambda p: update_branch(p, "rebase"),
    "unrelated commit": lambda p: p.edit_base("README.md", "News\n"),
    "changelog": lambda p: p.edit("CHANGELOG.md", "A better prompt.\n"),
    "snapshot": lambda p: p.edit("tests/triage.snap", "odd\n"),
    "an unrelated manifest on the base": lambda p: p.edit_base("web/asset-manifest.json", "{}"),
    "later run": later,
    "later runs use up the budget": lambda p: later(p, count=6),
    "run in a new quarter": lambda p: later(p, days=93),
    "last quarter's budget was spent": fresh_quarter,
    "an earlier opening that was never scored": after_a_crash,
    "shallow detached clone": shallow_detached_clone,
    "CRLF checkout": crlf_checkout,
    "CRLF and BOM committed": committed_from_windows,
    "reordered evalset": lambda p: p.edit_base("cases.jsonl", lambda t: "\n".join(t.split("\n")[::-1])),
    "reformatted manifest": lambda p: p.edit(MANIFEST, lambda t: json.dumps(json.loads(t), sort_keys=True)),
    "renamed target": rename_the_target,
    "another proposer": lambda p: p.configure_base({"models.proposer.model": "newer", "search.seeds": [1]}),
    "a larger holdout budget": lambda p: p.configure_base({"holdout.scorings_per_quarter": 12}),
    "a spoiled work tree": lambda p: p.workspace.write("search.yaml", "{"),
}


@pytest.mark.parametrize("event", EVENTS.values(), ids=EVENTS)
def test_verify_passes(proposed, event):
    event(proposed)
    found = proposed.verify()
    assert (found["passed"], found["manifest"]) == (True, MANIFEST), found


def test_a_prompt_edited_in_place_is_verified_too(tmp_path):
    path = "prompts/triage/v1.txt"
    proposed = Proposed.create(
        tmp_path, {"targets.triage.prompt": path, "targets.triage.pipeline": ["prompts"]}
    )
    assert proposed.verify(code=0)["manifest"] == "prompts/triage/v1-manifest.json"
    proposed.edit(path, parity.BETTER)
    proposed.verify(code=1)


def move_the_folder(workspace):
    workspace.git("mv", "prompts/triage", "prompts/parity")
    workspace.configure({"targets.triage.prompt": "prompts/parity"})


OTHER_CHANGES = {
    "code": lambda workspace: workspace.write("app/pipeline.py", "STEPS = 2\n"),
    "a web app's manifest": lambda workspace: workspace.write("web/asset-manifest.json", '{"files": {}}'),
    "a hand-written revision": lambda workspace: workspace.write("prompts/triage/v3.txt", "By hand.\n"),
    "a promotion": lambda workspace: workspace.write("prompts/triage/current", "v2-optimised.txt\n"),
    "a moved folder of revisions": move_the_folder,
}


@pytest.mark.parametrize("change", OTHER_CHANGES.values(), ids=OTHER_CHANGES)
def test_other_changes_are_not_candidates(proposed, change):
    proposed.workspace.git("merge", "-q", proposed.branch)
    with proposed.on_branch() as workspace:
        change(workspace)
    assert "Not a candidate" in workspace.cli("verify", "--base", "main", "--head", proposed.branch).stdout


def test_the_change_that_adds_the_config_passes(workspace):
    workspace.commit()
    workspace.write("search.yaml", "targets: {}\n")
    workspace.write("web/asset-manifest.json", "{}")
    workspace.commit()
    assert "Not a candidate" in workspace.cli("verify", "--base", "HEAD~", "--head", "HEAD").stdout
