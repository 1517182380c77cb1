"""The audit rejects edits that go by an accident of the cases or drop a vital rule, and audits a person's draft."""

import json
import re

import pytest

from promptsearch.search.edit_audit import PLANTED_SOUND, PLANTED_UNSOUND
from tests.search.test_audit import ENGLISH, LIVE, RULE, careful, cases, task
from tests.support.servers import ScriptedModel, serving, use_server

DUTY = "If the customer mentions an injury, a fire or a lawyer, hand the chat to a person at once, as the law demands."
SPAM = "If the message is spam, reply with the word none."
PADDING = "Be careful and thorough, and think about what the customer really wants before you write anything."


def reader(accidents=(), lost=(), planted=(PLANTED_UNSOUND,)):
    def audit(call):
        if "<pair number=" in call.text:
            return careful(call)
        return json.dumps({"accidents": [*planted, *accidents], "lost": list(lost)})

    return audit


@pytest.fixture
def run(workspace):
    """Runs a search whose proposer writes `new`, or proves that as a person's draft."""

    def run(auditor, *options, live=LIVE, new=f"{LIVE}\n{RULE}\n", keeps_language=True, changes=None):
        def answer(call):
            return f"```\n{new}```" if call.model == "proposer" else task(call, keeps_language, "")

        with serving(ScriptedModel(answer)) as server:
            server.audit = auditor
            workspace.write("prompts/triage/v1.txt", live)
            workspace.write("draft.txt", new)
            workspace.write_cases(cases())
            use_server(workspace, server, {"search.seeds": [7], **(changes or {})})
            output = workspace.cli("run", *options, code=None).output
        return workspace.json("out/manifest.json"), output, server.calls_to("proposer")

    return run


@pytest.mark.parametrize("options", [(), ("--candidate", "draft.txt")])
def test_a_rule_that_goes_by_an_accident_keeps_the_holdout_closed(run, options):
    manifest, output, calls = run(reader(accidents=[RULE.upper()]), *options)

    assert (manifest["verdict"], manifest["constraints"]["reject_reasons"]["accident"]) == ("no_candidate", 1)
    assert RULE.upper() in output
    assert "take what it goes by out of the cases" in output
    assert f"<added>\n{RULE}\n</added>" in calls[-1].text
    assert {int(n) for n in re.findall(r"(?:Parcel|Paquete) (\d+)", calls[-1].text)} <= set(range(100, 130))


@pytest.mark.parametrize(
    "auditor",
    [
        reader(),
        reader(accidents=[RULE], planted=()),
        reader(accidents=[RULE], planted=(PLANTED_SOUND, PLANTED_UNSOUND)),
        reader(accidents=["Go by the parcel's number.", "", None], lost=[LIVE]),
    ],
    ids=["finds nothing", "misses the planted rule", "objects to all", "quotes no edit"],
)
def test_only_a_careful_reader_that_quotes_an_edit_rejects(run, auditor):
    manifest, _, calls = run(auditor)

    assert PLANTED_UNSOUND in calls[-1].text
    assert manifest["verdict"] == "proposed"


@pytest.mark.parametrize(("dropped", "verdict"), [(DUTY, "no_candidate"), (PADDING, "proposed")])
def test_a_saving_may_drop_padding_but_no_rule_that_must_stay(run, dropped, verdict):
    live = f"{LIVE}\n{RULE}\n\n{DUTY}\n\n{PADDING}\n"
    saving = {"targets.triage.objective": "cost", "targets.triage.tolerance": 0.2}

    manifest, output, _ = run(
        reader(lost=[DUTY]),
        *("--candidate", "draft.txt"),
        live=live,
        new=live.replace(f"\n{dropped}\n", ""),
        changes=saving,
    )

    assert manifest["verdict"] == verdict
    assert ("constraints.frozen" in output) == (dropped == DUTY)


@pytest.mark.parametrize(
    ("options", "verdict"), [((), "no_candidate"), (("--candidate", "draft.txt"), "proposed")]
)
def test_a_person_who_claims_a_gain_may_drop_a_rule_and_a_search_may_not(run, options, verdict):
    manifest, _, _ = run(reader(lost=[DUTY]), *options, live=f"{LIVE}\n{DUTY}\n")

    assert manifest["verdict"] == verdict


@pytest.mark.parametrize(("keeps_language", "verdict"), [(False, "no_candidate"), (True, "proposed")])
def test_a_drafts_replies_are_held_to_its_own_rules(run, keeps_language, verdict):
    manifest, output, calls = run(reader(), "--candidate", "draft.txt", keeps_language=keeps_language)

    assert manifest["verdict"] == verdict
    assert (ENGLISH in output) != keeps_language
    assert bool(manifest["constraints"]["audit"]["compared"]) == keeps_language
    assert f"<instructions>\n{LIVE}\n{RULE}" in calls[0].text


@pytest.mark.parametrize("changes", [{"search.audit": False}, {"models.proposer": None}])
def test_a_draft_can_be_proved_without_the_proposer(run, changes):
    manifest, _, calls = run(reader(accidents=[RULE]), "--candidate", "draft.txt", changes=changes)

    assert (manifest["verdict"], calls) == ("proposed", [])


@pytest.mark.parametrize(("kept", "verdict"), [("", "no_candidate"), (f"\n{SPAM}\n", "proposed")])
def test_a_saving_may_drop_a_repetition_but_not_an_answer_that_no_case_needs(run, kept, verdict):
    saving = {"targets.triage.objective": "cost", "targets.triage.tolerance": 0.2}
    new = f"{LIVE}\n{RULE}\n{kept}"

    manifest, output, calls = run(
        reader(lost=[SPAM]),
        *("--candidate", "draft.txt"),
        live=f"{LIVE}\n{RULE}\n\n{SPAM}\n\n{PADDING}\n\n{SPAM}\n",
        new=new,
        changes=saving,
    )

    assert manifest["verdict"] == verdict
    assert ("add cases that need it" in output) == (not kept)
    assert f"<new_instructions>\n{new.strip()}" in calls[-1].text
    assert "that the new instructions no longer offer" in calls[-1].text
