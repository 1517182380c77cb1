"""A draft is read in one way, and what is merged has the settings that were measured."""

import json

import pytest

from promptsearch import constraints
from tests.run.test_candidate import verified
from tests.support import parity
from tests.support.servers import model_config

FILES = {
    "t.prompty": "---\nname: one\nmodel:\n  api: chat\n  configuration: {name: task}\n  parameters:\n"
    "    temperature: 0\n---\nsystem:\nTEXT\nuser:\n{{input}}\n",
    "t.prompt": "---\nname: one\nmodel: acme/task\nconfig:\n  temperature: 0\n---\nTEXT\n{{input}}\n",
    "t.md": "---\nname: one\nmodel: task\ntemperature: 0\n---\nTEXT",
    "t.prompt.yml": "name: one\nmodel: task\nmodelParameters:\n  temperature: 0\nmessages:\n"
    "  - role: system\n    content: TEXT\n",
}


def use_file(workspace, file, changes=None, live=parity.BASELINE):
    """Makes the file live, and returns a better draft of it."""
    workspace.write(file, FILES[file].replace("TEXT", live))
    workspace.configure({"targets.triage.prompt": file, "models.task.temperature": None, **(changes or {})})
    workspace.commit()
    return FILES[file].replace("TEXT", f"{parity.RULE} {parity.BASELINE}")


@pytest.mark.parametrize("file", FILES)
def test_other_settings_are_refused_before_any_call_and_another_name_is_not(workspace, model, file):
    draft = use_file(workspace, file)
    for old, new, key in [
        ("temperature: 0", "temperature: 1.5", "temperature`"),
        ("temperature: 0", "top_p: 1", "temperature`"),
        ("task", "tiny", "`model"),
        ("name: one", "engine: tiny", "`engine`"),
        ("name: one", "metadata: {max_tokens: 1}", "`metadata.max_tokens`"),
    ]:
        workspace.write("draft.txt", draft.replace(old, new))
        assert key in workspace.cli("run", "--candidate", "draft.txt", code=2).stderr
    assert not model.calls

    workspace.write("draft.txt", draft.replace("name: one", "name: two\nversion: 2"))
    verified(workspace, "--candidate", "draft.txt")


def test_the_verifier_fails_settings_that_were_not_measured(workspace, model, monkeypatch):
    workspace.write("draft.txt", use_file(workspace, "t.prompty").replace("temperature: 0", "temperature: 1"))
    with monkeypatch.context() as patch:
        patch.setattr(constraints, "changed_settings", lambda *_: {})
        branch = verified(workspace, "--candidate", "draft.txt")
    said = workspace.cli("verify", "--base", "main", "--head", f"origin/{branch}", code=1).output
    assert "model.parameters.temperature" in said


def test_a_migration_may_name_its_new_model(workspace, model):
    new = {"targets.triage.models.migrate_to": model_config(model, "new"), "targets.triage.tolerance": 0.2}
    workspace.write(
        "draft.txt", use_file(workspace, "t.prompt", new, parity.BETTER).replace("acme/task", "acme/new")
    )
    verified(workspace, "--candidate", "draft.txt")


@pytest.mark.parametrize("command", ["compare", "eval"])
def test_a_draft_is_read_like_the_live_file_whatever_it_is_called(workspace, model, command):
    draft = use_file(workspace, "t.prompty")
    workspace.write("draft.txt", draft.replace("task", "tiny"))
    assert "chooses the model" in workspace.cli(command, "--prompt", "draft.txt", code=2).output

    workspace.write("draft.txt", draft.replace("temperature: 0", "temperature: 1"))
    workspace.cli(command, "--prompt", "draft.txt")
    sent = [call for call in model.calls if parity.RULE in call.text]
    assert {(call.body["temperature"], len(call.messages)) for call in sent} == {(1, 2)}


def test_the_holdout_is_not_scored_under_a_drafts_name_with_the_live_settings(workspace, model):
    workspace.write("draft.txt", use_file(workspace, "t.md").replace("temperature: 0", "temperature: 1"))
    workspace.commit()
    said = workspace.cli("eval", "--split", "holdout", "--prompt", "draft.txt", code=2).output
    assert "its model settings" in said and not model.calls


@pytest.mark.parametrize(
    ("live", "file", "text"),
    [
        ("t.md", "draft.json", json.dumps([{"role": "system", "content": parity.BETTER}])),
        ("t.prompt.yml", "draft.txt", parity.BETTER),
    ],
)
def test_a_draft_in_another_format_can_be_compared_but_not_merged(workspace, model, live, file, text):
    use_file(workspace, live)
    workspace.write(file, text)
    assert "not in the format" in workspace.cli("run", "--candidate", file, code=2).stderr
    workspace.cli("compare", "--prompt", file)
    assert model.calls[-1].messages[0]["content"].strip() == parity.BETTER.strip()
