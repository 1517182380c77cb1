"""Input past a limit is refused, and text from models and cases stays text."""

import re

import pytest

from promptsearch import limits
from tests.support import parity
from tests.support.calls import failure

DEEP = "[" * 5000 + "]" * 5000
PAST_NESTING = "[" * (limits.NESTING + 1) + "]" * (limits.NESTING + 1)
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
LONG = "x" * limits.CASE_BYTES
HOSTILE = "\n::error::a\r  ::add-mask::b ##[error]c \x1b[2J\x1b]0;d\x07 \x9b1m"


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("search.yaml", "#" * (limits.FILE_BYTES + 1), "limit of 5 MB"),
        ("search.yaml", f"a: {DEEP}", "nest"),
        ("search.yaml", LAUGHS, "aliases"),
        ("prompt.txt", "x" * (limits.FILE_BYTES + 1), "limit of 5 MB"),
        ("prompt.yaml", DEEP, "nest"),
        ("prompt.json", DEEP, "nest"),
        ("prompt.yaml", LAUGHS, "aliases"),
        ("cases.jsonl", f'{{"input": "{LONG}", "expected": "a"}}', "2 MB"),
        ("cases.json", f'[{{"input": "{LONG}", "expected": "a"}}]', "2 MB"),
        ("cases.csv", f"input,expected\n{LONG},a", "2 MB"),
        ("cases.jsonl", f'{{"input": {DEEP}, "expected": "a"}}', "nest"),
        ("cases.jsonl", f'{{"input": "a", "expected": "a", "b": {PAST_NESTING}}}', "nest"),
        ("cases.json", DEEP, "nest"),
        ("cases.yaml", DEEP, "nest"),
        ("cases.yaml", LAUGHS, "aliases"),
    ],
    ids=lambda value: value[:14],
)
def test_input_past_a_limit_is_refused(workspace, model, path, text, fault):
    if key := {"prompt": "prompt", "cases": "evalset"}.get(path.partition(".")[0]):
        workspace.configure({f"targets.triage.{key}": path})
    workspace.write(path, text)
    said = workspace.cli("run", "--search-only", code=2).stderr
    assert path in said and fault in said and len(said) < 1000, said[:1000]


def test_too_large_an_evalset_is_refused_unread(workspace, model):
    with (workspace.root / "cases.jsonl").open("r+b") as file:
        file.truncate(limits.EVALSET_BYTES + 1)
    assert "limit of 200 MB" in workspace.cli("run", "--search-only", code=2).stderr


@pytest.mark.parametrize(
    "setting",
    [{"constraints": {"banned": ["(a|aa)+$"]}}, {"evals": [{"type": "regex", "value": "(a|aa)+$"}]}],
    ids=["banned", "eval"],
)
def test_a_regex_cannot_hang_a_run(workspace, model, monkeypatch, setting):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.05)
    workspace.configure({f"targets.triage.{key}": value for key, value in setting.items()})
    model.answer = lambda call: f"```\n{'a' * 80}!\n```"
    assert "nested repetition" in workspace.cli("run", "--search-only", code=2).stderr


def test_model_and_case_text_commands_neither_a_terminal_nor_a_runner(workspace, model):
    workspace.write_cases(
        [case | {"id": case["id"] + HOSTILE, "input": case["input"] + HOSTILE} for case in parity.cases()]
    )
    workspace.commit()

    def answer(call):
        text = parity.answer(call).replace(parity.RULE, parity.RULE + HOSTILE)
        return text + HOSTILE if text == "even" and parity.RULE not in call.text else text

    model.answer = answer
    commands = ["run", "run --dry-run", "doctor", "doctor --json", "eval", "status", "history"]
    said = [workspace.cli(*command.split()).output for command in commands]
    model.answer = lambda call: failure(400, HOSTILE)
    said.append(workspace.cli("run", code=2).output)
    assert "add-mask" in said[1] and "add-mask" in said[-1]
    assert not re.search(r"(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\n".join(said))
