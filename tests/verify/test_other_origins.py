"""The verifier holds a hand-written candidate, and a refreshed one, to the same checks."""

import json

import pytest
from pydantic_core import to_jsonable_python

from promptsearch.ledger.log import Log
from promptsearch.stats.claims import claims
from tests.support import parity
from tests.support.proposed import MANIFEST, PROMPT, Proposed, varied_answer
from tests.support.servers import ScriptedModel, serving
from tests.support.workspace import Workspace


@pytest.fixture(scope="module")
def originals(tmp_path_factory, _isolated_environment):
    found = {}
    for kind in ("hand-written", "refreshed"):
        workspace = Workspace.create(tmp_path_factory.mktemp(kind))
        workspace.write("draft.txt", parity.BETTER)
        with serving(ScriptedModel(varied_answer())) as server:
            parity.use_parity(workspace, server)
            workspace.cli("run", *(("--candidate", "draft.txt") if kind == "hand-written" else ()))
            branch = workspace.cli("open-pr", "--branch-only").stdout.split()[-1]
            if kind == "refreshed":
                workspace.write_cases(parity.cases(holdout=36))
                workspace.commit()
                workspace.cli("refresh", branch, "--branch-only")
        workspace.git("fetch", "-q", "origin", f"{branch}:{branch}")
        found[kind] = Proposed(workspace, branch)
        found[kind].verify(code=0)
    return found


def pass_off_as_a_search(p):
    text = p.workspace.git("show", f"{p.branch}:{MANIFEST}")
    p.edit(MANIFEST, text.replace("hand-written", "seed7"))


def restore_the_first_manifest(p):
    p.edit(MANIFEST, p.workspace.git("show", f"{p.branch}~:{MANIFEST}"))


def faulty_refresh(first_cases=None, **changes):
    """Logs the refresh otherwise, with a manifest that agrees."""

    def tamper(p):
        log = Log()
        for scoring in p.log().scorings:
            opening, scores = scoring.opening, list(scoring.scores.values())
            if opening.refreshes:
                opening = opening.model_copy(update={"rechecks": log.scorings[0].hash} | changes)
            elif first_cases:
                scores = [each.model_copy(update={"cases": first_cases, "score": 1}) for each in scores]
            log = log.extended([opening])
            log = log.extended([each.model_copy(update={"opening": log.last_hash}) for each in scores])
        p.write_ledger(log.data, force=True)
        p.claim(to_jsonable_python(claims(log.scorings[-1], log.used_by(log.scorings[-1]))))

    return tamper


EITHER = {
    "gain": (lambda p: p.claim({"scores.gain": 0.9}), "scores"),
    "a word edited": (lambda p: p.edit(PROMPT, lambda text: text.replace("last", "first")), "prompt"),
}
TAMPERINGS = {
    **{
        f"{kind}, {name}": (kind, *row)
        for kind in ("hand-written", "refreshed")
        for name, row in EITHER.items()
    },
    "passed off as a search": ("hand-written", pass_off_as_a_search, "selection"),
    "the first manifest": ("refreshed", restore_the_first_manifest, "freshness"),
    "another run named": ("refreshed", lambda p: p.claim({"refreshes": "another"}), "selection"),
    "risk flag changed": ("refreshed", faulty_refresh(family="different"), "selection"),
    "free, though never proposed": ("refreshed", faulty_refresh(first_cases=(1.0,) * 32), "budget"),
}


@pytest.mark.parametrize(("kind", "tamper", "check"), TAMPERINGS.values(), ids=TAMPERINGS)
def test_verify_catches(originals, workspace, kind, tamper, check):
    proposed = originals[kind].copy(workspace)
    tamper(proposed)
    results = proposed.verify(code=1)["results"]
    assert check in [each["name"] for each in results if each["state"] == "failed"], json.dumps(results)
