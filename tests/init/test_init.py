import re
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from promptsearch.init import answers
from tests.support import newcomer, parity
from tests.support.servers import ScriptedModel

SEARCH_WORKFLOW = ".github/workflows/promptsearch-search.yml"


@pytest.fixture
def server(serve, workspace):
    newcomer.write_files(workspace)
    return serve(ScriptedModel(parity.answer))


def config(workspace):
    return yaml.safe_load(workspace.read("search.yaml"))


def target(workspace):
    [settings] = config(workspace)["targets"].values()
    return settings


def test_five_commands_lead_from_a_prompt_and_a_csv_to_a_verified_pull_request(workspace, server, gitea):
    said = newcomer.init(workspace, server).stdout
    assert sum(map(int, re.findall(r"(\d+) (?:tuning|validation|holdout)", said))) == 160
    assert not server.calls

    commit, *rest = re.findall(r"^  ((?:git|promptsearch) .*)", said, re.MULTILINE)
    subprocess.run(commit, shell=True, check=True, cwd=workspace.root, capture_output=True)
    for command in rest:
        workspace.cli(*command.replace("NUMBER", "1").split()[1:])

    [pull] = gitea.pulls()
    assert len(rest) == 3
    assert gitea.statuses(pull["head"]["sha"])["promptsearch/verify"]["state"] == "success"
    assert workspace.git("status", "--porcelain") == ""


def test_it_overwrites_nothing_and_adds_what_is_missing(workspace, server):
    mine = {".gitattributes": "*.png binary\n", SEARCH_WORKFLOW: "# mine\n"}
    for path, text in mine.items():
        workspace.write(path, text)
    assert "/prompt.txt text=auto eol=lf" in newcomer.init(workspace, server).stderr
    mine["search.yaml"] = workspace.read("search.yaml")
    (workspace.root / ".github/workflows/promptsearch-eval.yml").unlink()

    said = workspace.cli("init", "--model", "another").stdout

    assert {path: workspace.read(path) for path in mine} == mine
    assert re.findall(r"wrote +(.*)", said) == [".github/workflows/promptsearch-eval.yml"]
    assert "options for a new one are not used" in said


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ((), "Give --model"),
        (("--model", "m", "--prompt", "promt.txt"), "there is no promt.txt"),
        (("--model", "m", "--prompt", "../origin.git/HEAD"), "outside this repository"),
        (("--model", "m", "--provider", "opnai"), "--provider: "),
        (("--model", "m", "--base-url", "127.0.0.1:9"), "--base-url: "),
        (("--model", "m", "--base-url", "http://me:hunter2@127.0.0.1:9"), "--api-key-env"),
        (("--model", "m", "--api-key-env", "sk-hunter2"), "--api-key-env: "),
        (("--model", "m", "--from-url", "promptsearch"), "commit or tag to pin"),
    ],
)
def test_a_refusal_names_the_cure_and_writes_nothing(workspace, server, options, cure):
    said = workspace.cli("init", *options, code=2).output
    assert cure in said
    assert "hunter2" not in said
    assert {path.name for path in workspace.root.iterdir()} == {".git", "prompt.txt", "cases.csv"}


def test_on_a_terminal_it_asks(workspace, server, monkeypatch):
    workspace.write("other prompt.txt", "Another.\n")
    replies = iter(["prompt.txt", "task", ""])
    monkeypatch.setattr(answers, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    monkeypatch.setattr(answers.click, "prompt", lambda *_, **__: next(replies))

    workspace.cli("init", "--base-url", server.url)

    task = {
        "provider": "openai",
        "model": "task",
        "base_url": server.url,
        "temperature": 0,
        "max_tokens": 256,
    }
    assert config(workspace)["models"] == {"task": task}
    assert target(workspace)["prompt"] == "prompt.txt"
    assert target(workspace)["max_examples"] > 0


@pytest.mark.parametrize(
    ("paths", "name", "prompt"),
    [
        (["Routing.MD", "README.md", "requirements.txt", ".venv/a.txt"], "routing", "Routing.MD"),
        (["prompts/2024.txt", "docs/guide.md"], "2024", "prompts/2024.txt"),
        (["app/triage/prompt.txt"], "triage", "app/triage/prompt.txt"),
        (["triage/v1.txt", "triage/current"], "triage", "triage"),
        (["no, [sí] #1.txt"], "no-s-1", "no, [sí] #1.txt"),
    ],
)
def test_it_finds_the_prompt(workspace, server, paths, name, prompt):
    (workspace.root / "prompt.txt").unlink()
    for path in paths:
        workspace.write(path, "v1.txt\n")
    workspace.write("data/prices.csv", "a,b\n")

    newcomer.init(workspace, server)

    found = config(workspace)["targets"][name]
    assert (found["prompt"], found["evalset"]) == (prompt, "cases.csv")
    assert workspace.git("check-attr", "eol", paths[0]).endswith("eol: lf")


def test_it_finds_one_file_for_each_split(workspace, server):
    (workspace.root / "cases.csv").unlink()
    for name, split in (("train", "tuning"), ("dev", "validation"), ("test", "holdout")):
        cases = [case for case in parity.cases() if case.pop("split") == split]
        workspace.write_cases(cases, f"data/{name}.jsonl")
    assert "16 tuning, 16 validation, 32 holdout" in newcomer.init(workspace, server).stdout


def test_it_does_not_guess_between_two_files(workspace, server):
    workspace.write("evals.csv", "input,expected\n")
    assert "cases.csv, evals.csv. Name it with --evalset" in newcomer.init(workspace, server, code=2).stderr


def test_python_style_variables_are_recognised(workspace, server):
    workspace.write("prompt.txt", "Odd or even? {input}\n")
    newcomer.init(workspace, server)
    assert target(workspace)["template"] == "format"


def test_files_that_do_not_load_leave_a_config_to_correct(workspace, server):
    workspace.write("cases.csv", "a,b,c\n" + "".join(f"{n},x{n},y{n}\n" for n in range(20)))
    assert "run `promptsearch init` again" in newcomer.init(workspace, server, code=2).stderr

    workspace.configure({"targets.default.columns": {"input": "a", "expected": "b"}})
    assert re.search(r"Add about \d+ more cases", workspace.cli("init").stderr)
    assert (workspace.root / SEARCH_WORKFLOW).exists()


def test_the_budget_fits_the_price_and_the_evalset(workspace, server):
    newcomer.write_files(workspace, 4000)
    newcomer.init(workspace, server)
    budget = config(workspace)["search"]["budget"]
    assert "usd" not in budget
    assert budget["calls"] > 4 * 0.6 * 4000, "validation and holdout, for the baseline and three seeds"


def test_the_base_branch_is_the_repositorys(workspace, server):
    workspace.git("switch", "-q", "-c", "trunk")
    workspace.commit()
    workspace.git("remote", "set-head", "origin", "trunk")
    workspace.git("switch", "-q", "-c", "adopt")
    newcomer.init(workspace, server)
    assert config(workspace)["pull_request"]["base"] == "trunk"
    assert "ref: trunk" in workspace.read(SEARCH_WORKFLOW)


def test_the_workflows_take_the_secrets_and_extras_that_the_config_needs(workspace, server):
    newcomer.init(workspace, server)
    assert "_KEY" not in workspace.read(".github/workflows/promptsearch-eval.yml")
    (workspace.root / SEARCH_WORKFLOW).unlink()
    own = {"provider": "openai", "model": "m", "base_url": server.url, "api_key_env": "OWN_KEY"}
    local = {"provider": "local", "model": "some/model"}
    workspace.configure({"models.proposer": own, "targets.default.models": {"task": local}})

    done = workspace.cli("init", "--from-url", newcomer.FROM_URL)

    assert "add the secret OWN_KEY" in done.stdout
    assert "cannot reach your model" in done.stderr
    assert (
        workspace.read(SEARCH_WORKFLOW).count("OWN_KEY: ${{ secrets.OWN_KEY }}") == 3
    )  # search, propose, refresh
    assert f'"promptsearch[local] @ git+{newcomer.FROM_URL}"' in workspace.read(SEARCH_WORKFLOW)
