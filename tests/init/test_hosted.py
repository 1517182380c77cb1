"""What `init` writes for hosted models."""

import pytest
import yaml

from tests.support import newcomer


def init(workspace, *options):
    newcomer.write_files(workspace)
    workspace.cli("init", *options, "--base-url", "http://127.0.0.1:9", "--from-url", newcomer.FROM_URL)
    return yaml.safe_load(workspace.read("search.yaml"))["models"]["task"]


@pytest.mark.parametrize(
    ("name", "temperature", "max_tokens"),
    [("gpt-6-luna", None, 2304), ("claude-haiku-5-5", None, 2304), ("qwen3", 0, 2304), ("llama3.2", 0, 256)],
)
def test_max_tokens_fits_the_answers_and_the_reasoning(workspace, name, temperature, max_tokens):
    task = init(workspace, "--model", name)
    assert (task.get("temperature"), task["max_tokens"]) == (temperature, max_tokens)


def test_azure_gets_a_version_and_a_key_or_else_a_sign_in(workspace):
    task = init(workspace, "--provider", "azure", "--model", "prod")
    assert (task["api_version"], task["api_key_env"]) == ("2024-10-21", "AZURE_OPENAI_API_KEY")

    workspace.configure({"models.task.api_key_env": None, "models.task.token_credential": True})
    folder = workspace.root / ".github/workflows"
    for file in folder.iterdir():
        assert "id-token" not in file.read_text()
        file.unlink()
    workspace.cli("init", "--from-url", newcomer.FROM_URL)
    jobs = {
        name: job
        for file in folder.iterdir()
        for name, job in yaml.safe_load(file.read_text())["jobs"].items()
    }
    for name, job in jobs.items():
        has = [each in str(job) for each in ("'id-token': 'write'", "azure/login@", "promptsearch[azure]")]
        assert has == [name in ("search", "propose", "refresh", "eval")] * 3
