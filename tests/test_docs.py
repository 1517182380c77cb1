import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from promptsearch.cli import group
from promptsearch.config.root import Config, HoldoutConfig, PullRequestConfig
from promptsearch.config.search import SearchConfig
from promptsearch.config.target import Constraints, TargetConfig
from tests.support import parity

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("e*/**/README.md")])
COMMANDS = group.list_commands(None)


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", read(path), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_and_its_help_has_an_example(workspace, command):
    assert f"`{command}`" in read("docs/commands.md")
    assert re.search(rf"Examples?:\n.*promptsearch {command}", workspace.cli(command, "--help").stdout)


def test_help_loads_no_heavy_package():
    shown = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "promptsearch", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"pydantic", "yaml", "git", "github", "numpy", "openai", "rich", "jinja2"}


@pytest.mark.parametrize(
    "section", [Config, TargetConfig, Constraints, SearchConfig, HoldoutConfig, PullRequestConfig]
)
def test_each_key_is_documented(section):
    assert [key for key in section.model_fields if f"`{key}" not in read("docs/configuration.md")] == []


def test_the_schema_is_current_and_agrees_with_the_reader(workspace):
    schema = json.loads(workspace.cli("schema").stdout)
    assert schema == json.loads(read("docs/search.schema.json"))
    short = "targets: {t: {prompt: p, evalset: {train: a, test: b}, evals: not-contains, pipeline: app}}"
    documented = [
        block for page in PAGES for block in blocks(page, "yaml") if re.search("^targets:", block, re.M)
    ]
    examples = ("examples/retrieval/search.yaml", "examples/agent/search.yaml")
    for text in (short, read("search.yaml"), *map(read, examples), *documented):
        Config.model_validate(yaml.safe_load(text))
        jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(short.replace("pipeline", "pipe")), schema)


def test_the_documented_algorithm_runs(workspace, model):
    workspace.write("mine.py", *blocks("docs/search.md", "python"))
    workspace.configure({"search.algorithm": "mine.py:Greedy"})
    workspace.cli("run", "--search-only", "--seeds", "7")
    assert workspace.read("out/winner.txt") == parity.BETTER
