"""Prompts that live inside other files, from `run` to a verified candidate."""

import csv
import io
import runpy

import pytest
import yaml

from promptsearch.config.project import open_project
from promptsearch.target import load_target
from tests.support import parity

APP = '''\
"""Le tri des colis."""

PROMPT = """\\
Dis si le numéro est pair ou impair (奇偶).

{question}"""  # keep this
OTHER = "untouched"
'''
ADDED = 'Look only at the last digit. Never reply {"a": {"b": 1}}, même à 雨天.'


def propose(workspace):
    """Runs to a verified candidate, merges it, and returns its manifest and changed files."""
    workspace.commit()
    workspace.cli("run", "--seeds", "7")
    manifest = workspace.json("out/manifest.json")
    assert manifest["verdict"] == "proposed"
    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q")
    branch = f"origin/opt/{manifest['run_id']}"
    assert "not a candidate" not in workspace.cli("verify", "--base", "main", "--head", branch).output.lower()
    changed = workspace.git("diff", "--name-only", "main", branch).split("\n")
    workspace.git("merge", "-q", branch)
    return manifest, changed


def target_of(workspace):
    return load_target(open_project(workspace.root / "search.yaml"), "triage")


def test_a_python_string_is_measured_exactly_as_the_application_formats_it(workspace, model):
    questions = [case | {"input": case["input"] + " {# é {{name}} {0}"} for case in parity.cases()]
    workspace.write_cases(
        {"Question" if k == "input" else k: v for k, v in case.items()} for case in questions
    )
    workspace.write("app.py", APP.replace("\n", "\r\n"))
    workspace.configure({"targets.triage.prompt": "app.py:PROMPT", "targets.triage.template": "format"})
    draft = f"Dis si le numéro est pair ou impair (奇偶).\n\n{ADDED}\n\n{{question}}"
    model.answer = lambda call: f"```\n{draft}\n```" if call.model == "proposer" else parity.answer(call)

    _, changed = propose(workspace)

    escaped = ADDED.replace("{", "{{").replace("}", "}}")
    assert changed == ["app.py", "app.py.PROMPT-annotation.md", "app.py.PROMPT-manifest.json"]
    expected = APP.replace("{question}", f"{escaped}\n\n{{question}}").replace("\n", "\r\n")
    assert (workspace.root / "app.py").read_bytes() == expected.encode()
    prompt = runpy.run_path(str(workspace.root / "app.py"))["PROMPT"]
    assert workspace.read("out/winner.txt") == prompt
    sent = [call.messages for call in model.calls_to("task")]
    for case in questions[16:]:
        assert [{"role": "user", "content": prompt.format(question=case["input"])}] in sent
    assert "numéro est pair ou impair (奇偶)" in model.calls_to("proposer")[0].text
    assert "même à 雨天" in workspace.read("out/pr_body.md")


def write_sheet(workspace, prompts):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["System Prompt", *parity.cases()[0]])
    writer.writeheader()
    writer.writerows(case | {"System Prompt": prompts(n)} for n, case in enumerate(parity.cases()))
    workspace.write("cases.csv", text.getvalue())
    workspace.configure({"targets.triage": {"prompt": "cases.csv:system_prompt", "evalset": "cases.csv"}})


def test_a_prompt_in_a_column_gets_a_file_that_stands_until_the_column_changes(workspace, model):
    write_sheet(workspace, lambda n: parity.BASELINE)
    manifest, changed = propose(workspace)

    assert len(changed) == 3
    assert "cases.csv" not in changed
    assert target_of(workspace).prompt.text == parity.BETTER.strip()
    write_sheet(workspace, lambda n: "" if n else "Say odd or even.")
    assert target_of(workspace).prompt.text == "Say odd or even."
    assert target_of(workspace).evalset.digest == manifest["inputs"]["evalset"]


def test_rows_that_disagree_on_the_prompt_are_refused(workspace, model):
    write_sheet(workspace, lambda n: "Another." if n == 3 else "One.")
    workspace.commit()
    assert (
        "cases.csv:5: `system_prompt` differs from the prompt at cases.csv:2"
        in workspace.cli("run", code=2).stderr
    )
    assert model.calls == []


@pytest.mark.parametrize(
    ("prompt", "source"),
    [
        ("app.ts:make", "export const make = (input: string) => `{0}\n\n${{input}}`.trim();\n"),
        ("app.py:chat", 'chat = T.from_messages([("system", """{0}"""), ("human", "{{input}}")])\n'),
    ],
)
def test_a_prompt_in_source_code_reaches_a_verified_candidate(workspace, model, prompt, source):
    file = prompt.partition(":")[0]
    workspace.write(file, source.format(parity.BASELINE.strip()))
    workspace.configure({"targets.triage.prompt": prompt})
    draft = parity.BETTER.strip() + ("\n\n${input}" if file == "app.ts" else "")
    model.answer = lambda call: f"```\n{draft}\n```" if call.model == "proposer" else parity.answer(call)

    assert file in propose(workspace)[1]
    assert target_of(workspace).prompt.instructions == draft


def test_a_files_settings_are_in_every_request_up_to_a_verified_candidate(workspace, model):
    messages = [{"role": "system", "content": parity.BASELINE}, {"role": "user", "content": "{{input}}"}]
    stated = {"modelParameters": {"topP": 0.5}, "responseFormat": "json_object", "messages": messages}
    workspace.write("a.prompt.yml", yaml.safe_dump(stated))
    workspace.configure({"targets.triage.prompt": "a.prompt.yml"})

    propose(workspace)

    sent = {(call.body["top_p"], call.body["response_format"]["type"]) for call in model.calls_to("task")}
    assert sent == {(0.5, "json_object")}
    assert all("top_p" not in call.body for call in model.calls_to("proposer"))


def test_an_application_fills_in_the_constant_of_an_agents_f_string(workspace, model):
    agent = 'def words(context):\n    return f"{PREFIX}\\nRoute it."\n\nagent = Agent(instructions=words)\n'
    workspace.write("agents.py", agent)
    workspace.write("app.py", "def answer(prompt, case):\n    return prompt.format(PREFIX='Hello')\n")
    application = {"function": "app.py:answer", "max_usd_per_call": 0}
    workspace.configure(
        {
            "targets.triage.prompt": "agents.py:agent.instructions",
            "targets.triage.application": application,
            "targets.triage.pipeline": "app.py",
            "targets.triage.evals": [{"type": "equals", "value": "Hello\nRoute it."}],
            "targets.triage.threshold": 1,
        }
    )
    workspace.commit()
    assert "100" in workspace.cli("eval").stdout
