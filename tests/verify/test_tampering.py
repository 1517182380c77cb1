"""Each row: what is done, the check that must catch it, and whether that closes the pull request."""

import json

import pytest

from promptsearch.digests import digest_text
from promptsearch.ledger.branch import BRANCH
from promptsearch.ledger.log import Log
from tests.support import parity
from tests.support.proposed import MANIFEST, PROMPT

CLOSES, STAYS_OPEN = True, False


def claim(dotted, value):
    return lambda p: p.claim({dotted: value})


def edit(path, change):
    return lambda p: p.edit(path, change)


def rival(p):
    """A seed that was not chosen, and its text."""
    opening = p.log().scorings[0].opening
    name = next(
        name for name in opening.finalists if opening.prompts[name] != opening.prompts[opening.chosen]
    )
    texts = (trial["prompt"] for trial in p.workspace.json_lines("out/trials.jsonl"))
    return name, next(text for text in texts if digest_text(text) == opening.prompts[name])


def swap_in_rival(p):
    name, text = rival(p)
    p.edit(PROMPT, text)
    p.claim({"scores.proposed": name, "prompt_digest": digest_text(text)})


def link_the_prompt(p):
    with p.on_branch() as workspace:
        workspace.git("mv", PROMPT, "CHANGELOG.md")
        (workspace.root / PROMPT).symlink_to("../../CHANGELOG.md")


def move_the_manifest(p):
    with p.on_branch() as workspace:
        workspace.git("mv", MANIFEST, "manifest.json")


def copy_the_manifest(p):
    with p.on_branch() as workspace:
        workspace.write("prompts/triage/v3-manifest.json", workspace.read(MANIFEST))


def allow_itself_a_file(p):
    with p.on_branch() as workspace:
        workspace.configure({"pull_request.companions": ["*"]})
        workspace.write("deploy.sh", "true\n")


def move_the_pointer_as_a_companion(p):
    p.configure_base({"pull_request.companions": ["*"]})
    p.edit("prompts/triage/current", "v2-optimised.txt\n")


def first_lines(p, count):
    return b"".join(p.log().data.splitlines(keepends=True)[:count])


def rechain_the_ledger(p):
    p.write_ledger(Log().extended([p.another_opening(run_id="x" * 9000)]).data)


def drop_a_cited_entry(p):
    cited = {"opening": "0" * 64, "last": "0" * 64}
    p.edit_base("prompts/triage/v0-manifest.json", json.dumps({"ledger": cited}))


def tune_on_the_holdout_earlier(p):
    cases = p.another_opening().cases
    p.relog(earlier=[p.another_opening(cases=cases.model_copy(update={"tuning": cases.holdout[:12]}))])


def roll_twice(p):
    (scoring,) = p.log().scorings
    first = scoring.opening.model_copy(update={"run_id": "first"})
    opened = Log().extended([first]).last_hash
    p.relog(
        earlier=[first, *(each.model_copy(update={"opening": opened}) for each in scoring.scores.values())]
    )


def convergent(text, seeds=(7, 13)):
    return lambda p: p.relog({"convergent": [{"text": text, "seeds": seeds}]})


def constrain(**constraints):
    return lambda p: p.configure_base({"targets.triage.constraints": constraints})


TAMPERINGS = {
    # The manifest
    "baseline score": (claim("scores.baseline", 0.4), "scores", CLOSES),
    "a winner's score": (claim("scores.winners.seed13", 0.99), "scores", CLOSES),
    "a seed left out": (claim("scores.winners", lambda old: dict(list(old.items())[1:])), "scores", CLOSES),
    "gain": (claim("scores.gain", lambda gain: gain + 1e-6), "scores", CLOSES),
    "run id": (claim("run_id", "opt-2020-01-01-a"), "scoring", CLOSES),
    "target": (claim("target", "other"), "scoring", CLOSES),
    "no scores": (claim("scores", None), "scores", STAYS_OPEN),
    "interval": (claim("scores.paired_ci_vs_baseline", [0.45, 0.55]), "interval", STAYS_OPEN),
    "holdout size": (claim("scores.cases", 320), "interval", STAYS_OPEN),
    "blocked replies": (claim("scores.blocked", [0, 3]), "interval", STAYS_OPEN),
    "proposed seed": (lambda p: p.claim({"scores.proposed": rival(p)[0]}), "selection", STAYS_OPEN),
    "verdict": (claim("verdict", "tie"), "verdict", STAYS_OPEN),
    "margin": (claim("rule.margin", 0.2), "selection", STAYS_OPEN),
    "selection axis": (claim("selection_axis", "best on the holdout"), "selection", STAYS_OPEN),
    "scorings used": (claim("holdout_scorings_used", 0), "budget", STAYS_OPEN),
    "scorings allowed": (claim("holdout_scorings_per_quarter", 60), "budget", STAYS_OPEN),
    "tokens": (claim("budget.tokens", 5), "tokens", STAYS_OPEN),
    "latency": (claim("budget.added_p95_ms", -5000), "provenance", STAYS_OPEN),
    "latency allowed": (claim("constraints.max_added_p95_ms", 5000), "constraints", STAYS_OPEN),
    "task model": (claim("task.model", "cheaper"), "provenance", STAYS_OPEN),
    "seeds": (claim("seeds", [7, 13, 29, 31]), "provenance", STAYS_OPEN),
    "risk flag": (claim("spb_risk", True), "provenance", STAYS_OPEN),
    "holdout reference": (claim("holdout_cases", "evalset@0#holdout"), "provenance", STAYS_OPEN),
    "pipeline sha": (claim("pipeline_sha", "0" * 40), "provenance", STAYS_OPEN),
    "citation": (claim("ledger.last", "0" * 64), "provenance", STAYS_OPEN),
    "convergence": (
        claim("convergent_instructions", [{"text": "digit", "seeds": [7, 13]}]),
        "convergence",
        STAYS_OPEN,
    ),
    "unknown field": (claim("approved", True), "manifest", STAYS_OPEN),
    "not JSON": (edit(MANIFEST, "{"), "manifest", STAYS_OPEN),
    "manifest elsewhere": (move_the_manifest, "manifest", STAYS_OPEN),
    "two manifests": (copy_the_manifest, "manifest", STAYS_OPEN),
    # The prompt
    "one word edited": (edit(PROMPT, lambda text: text.replace("last", "first")), "prompt", STAYS_OPEN),
    "a space added": (edit(PROMPT, lambda text: f" {text}"), "prompt", STAYS_OPEN),
    "another seed's text": (lambda p: p.edit(PROMPT, rival(p)[1]), "prompt", STAYS_OPEN),
    "another seed's text and digest": (swap_in_rival, "prompt", STAYS_OPEN),
    "frozen text edited": (edit(PROMPT, lambda text: text.replace("even", "not")), "constraints", STAYS_OPEN),
    "answer leaked": (edit(PROMPT, lambda text: text + "{{expected}}"), "constraints", STAYS_OPEN),
    "prompt deleted": (edit(PROMPT, None), "manifest", STAYS_OPEN),
    "prompt is not text": (edit(PROMPT, b"\xff\xfe"), "manifest", STAYS_OPEN),
    "prompt is a link": (link_the_prompt, "files", STAYS_OPEN),
    # Other files
    "extra file": (edit(".github/workflows/verify.yml", "on: push\n"), "files", STAYS_OPEN),
    "deleted file": (edit("app/pipeline.py", None), "files", STAYS_OPEN),
    "moved pointer": (edit("prompts/triage/current", "v2-optimised.txt\n"), "files", STAYS_OPEN),
    "moved pointer, wide companions": (move_the_pointer_as_a_companion, "files", STAYS_OPEN),
    "old revision edited": (edit("prompts/triage/v1.txt", "Guess.\n"), "files", STAYS_OPEN),
    "evalset edited": (edit("cases.jsonl", ""), "files", STAYS_OPEN),
    "config edited": (allow_itself_a_file, "files", STAYS_OPEN),
    "revision number taken": (lambda p: p.edit_base(PROMPT, "By hand.\n"), "files", STAYS_OPEN),
    # The ledger
    "ledger emptied": (lambda p: p.write_ledger(b""), "ledger", STAYS_OPEN),
    "ledger cut": (lambda p: p.write_ledger(first_lines(p, 2)), "ledger", STAYS_OPEN),
    "ledger edited": (
        lambda p: p.write_ledger(p.log().data.replace(b'"margin":0.01', b'"margin":0.02'), force=True),
        "ledger",
        STAYS_OPEN,
    ),
    "ledger rewritten": (rechain_the_ledger, "ledger", STAYS_OPEN),
    "cited entry gone": (drop_a_cited_entry, "ledger", STAYS_OPEN),
    "ledger deleted": (lambda p: p.workspace.git("push", "origin", f":{BRANCH}"), "scoring", CLOSES),
    "scoring unfinished": (lambda p: p.write_ledger(first_lines(p, 2), force=True), "scoring", CLOSES),
    # A faulty run, whose ledger and manifest agree
    "no real gain": (lambda p: p.relog(scores={"cases": [1] * 32, "score": 1}), "verdict", STAYS_OPEN),
    "a gain from a block": (lambda p: p.relog(scores={"blocked": [*range(32)]}), "scores", CLOSES),
    "score is not the mean": (lambda p: p.relog(scores={"score": 0.75}), "scoring", CLOSES),
    "cases missing": (lambda p: p.relog(scores={"cases": [1]}, agree=False), "scoring", CLOSES),
    "another prompt scored": (lambda p: p.relog(scores={"prompt": "other"}), "scoring", CLOSES),
    "an eval, not a search": (lambda p: p.relog({"purpose": "eval"}), "scoring", CLOSES),
    "chosen against the rule": (lambda p: p.relog({"chosen": rival(p)[0]}), "selection", STAYS_OPEN),
    "a laxer margin": (lambda p: p.relog({"rule.margin": 0}), "selection", STAYS_OPEN),
    "invented convergence": (convergent("Always be polite."), "convergence", STAYS_OPEN),
    "convergence of one seed": (convergent(parity.RULE, (7, 7)), "convergence", STAYS_OPEN),
    "convergence on the baseline": (convergent(parity.BASELINE), "convergence", STAYS_OPEN),
    "over budget": (lambda p: p.relog(earlier=[p.another_opening()] * 6), "budget", STAYS_OPEN),
    "second roll": (roll_twice, "budget", STAYS_OPEN),
    "another holdout": (lambda p: p.relog({"cases.holdout": lambda old: f"x{old}"}), "splits", STAYS_OPEN),
    "other tuning cases": (lambda p: p.relog({"cases.tuning": "other"}), "splits", STAYS_OPEN),
    "other clusters": (lambda p: p.relog(scores={"clusters": [0, *range(31)]}), "splits", STAYS_OPEN),
    "holdout tuned on earlier": (tune_on_the_holdout_earlier, "splits", STAYS_OPEN),
    # The base branch moves
    "pipeline changed": (lambda p: p.edit_base("app/pipeline.py", "STEPS = 2\n"), "freshness", STAYS_OPEN),
    "pipeline file added": (lambda p: p.edit_base("app/new.py", ""), "freshness", STAYS_OPEN),
    "live prompt changed": (lambda p: p.edit_base("prompts/triage/v1.txt", "Hi."), "freshness", STAYS_OPEN),
    "a label changed": (
        lambda p: p.edit_base("cases.jsonl", lambda text: text.replace("odd", "even", 1)),
        "freshness",
        STAYS_OPEN,
    ),
    "task changed": (lambda p: p.configure_base({"models.task.model": "newer"}), "freshness", STAYS_OPEN),
    "a word banned since": (constrain(banned=["digit"]), "constraints", STAYS_OPEN),
    "token cap lowered": (constrain(max_tokens=12), "constraints", STAYS_OPEN),
}


@pytest.mark.parametrize(("tamper", "check", "closes"), TAMPERINGS.values(), ids=TAMPERINGS)
def test_verify_catches(proposed, tamper, check, closes):
    tamper(proposed)
    found = proposed.verify(code=1)
    assert check in [result["name"] for result in found["results"] if result["state"] == "failed"], found
    assert found["untraceable"] == closes


def test_each_kind_of_unearned_gain_is_named(proposed):
    """Without seeds a person wrote the prompt, so that even a case of four words counts as quoted."""
    quoting = f"{proposed.workspace.git('show', f'{proposed.branch}:{PROMPT}')}\nParcel 133 has arrived\n"
    proposed.edit(PROMPT, quoting)
    proposed.relog({"seeds": []}, {"blocked": [*range(32)]})
    found = json.dumps(proposed.verify(code=1))
    assert "gains on 1 cases that it quotes" in found
    assert "gains on 16 cases on which the baseline's reply was refused" in found
