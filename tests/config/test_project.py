import pytest

TARGET = "targets:\n  triage:\n    prompt: prompts/triage\n    evalset: cases.jsonl\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            TARGET + "    margn: 0.1\n",
            "search.yaml:5: targets.triage.margn: unknown key. Did you mean `margin`?",
        ),
        (
            TARGET + "    margin: 5\n",
            "search.yaml:5: targets.triage.margin: it should be less than or equal to 1",
        ),
        (TARGET + "    prompt: other\n", "search.yaml:5: `prompt` is given twice"),
        (
            TARGET + "    constraints: {banned: '('}\n",
            "search.yaml:5: targets.triage.constraints.banned.0: not a valid",
        ),
        (TARGET + "    splits: {tuning: 0.9}\n", "add up to 1.5"),
        (TARGET + "\tmargin: 0\n", "search.yaml:5: not valid YAML"),
        (TARGET, "needs a task model"),
        (
            TARGET + "models:\n  task: {provider: openai, model: m, api_key: sk-secret}\n",
            "Did you mean `api_key_env`?",
        ),
        ("", "search.yaml:1: expected the keys"),
        (BOMB, "aliases expand to over"),
        ("a: " + "[" * 60 + "]" * 60, "nested over 50 deep"),
        ("a: " + "[" * 100_000, "search.yaml:1: "),
    ],
    ids=range(12),
)
def test_a_bad_config_names_line_and_cure(workspace, model, config, message):
    workspace.write("search.yaml", config)
    said = workspace.cli("run", code=2).stderr
    assert message in said
    assert "sk-secret" not in said


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        (
            "prompts/triage/v1.txt",
            "Sort.\n{input}",
            "v1.txt:2: `{input}` names a column, but Jinja leaves it unfilled",
        ),
        ("prompts/triage/v1.txt", "Sort.\n{{ input", "v1.txt:2: not a valid jinja template"),
        ("prompts/triage/v1.txt", "Sort {{ topic }}", "`topic`"),
        ("prompts/triage/v1.txt", b"Sort.\ncaf\xe9", "v1.txt:2: this is not UTF-8 text"),
        ("prompts/triage/current", "v9.txt", "current:1: `v9.txt` is not in prompts/triage"),
    ],
)
def test_a_bad_prompt_names_line_and_cure(workspace, model, path, content, message):
    workspace.write(path, content)
    assert message in workspace.cli("run", code=2).stderr
    assert model.calls == []
