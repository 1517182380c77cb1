"""A gain is not sought on one model while the project's code or config names another."""

import pytest
import yaml

from tests.run.test_code_around_the_call import SCRIPT, TASK, calling

CONSTANT = f'PROMPT = "{TASK}"\n'
AGENTS = f"triage:\n  system: {TASK}\n"
IMPORTING = "from settings import MODEL\n" + calling("MODEL")
PROMPTY = f"---\nmodel:\n  configuration:\n    name: %s\n---\nsystem:\n{TASK}\n"
FROM_ENVIRONMENT = calling('os.environ["MODEL"]')
ELSEWHERE = ("README.md", "docs/a.yaml", "tests/a.yaml", ".github/workflows/a.yml", "pnpm-lock.yaml")
NO_SETTINGS = """'''Once written for gpt-6 and others.'''
# MODEL = "gpt-6"
PRICES = {"gpt-6": 2.5}
NEEDS = ["llama-index", "gpt4all", "o2"]
tokens = encoding_for_model("gpt-6")
"""
KEYS = {"app.py": ":PROMPT", "app.ts": ":PROMPT", "agents.yaml": ":triage.system"}


def dry_run(workspace, files, code):
    """The first file holds the prompt."""
    for path, text in files.items():
        workspace.write(path, text)
    first = next(iter(files))
    workspace.configure({"targets.triage.prompt": first + KEYS.get(first, "")})
    workspace.commit()
    return " ".join(workspace.cli("run", "--dry-run", code=code).output.split())


OTHER = {
    "default": ({"app.py": calling('os.getenv("MODEL", "gpt-6")')}, "app.py:3"),
    "script": ({"app.ts": SCRIPT % ("generateText", 'model: process.env.M ?? "gpt-6"', "text")}, "app.ts:3"),
    "import": (
        {"app.py": IMPORTING, "settings.py": 'MODEL = "gpt-6"\nCHEAP_MODEL = "task"'},
        "settings.py:1",
    ),
    "client": ({"app.py": CONSTANT + 'chat = ChatOpenAI(model="gpt-6")'}, "app.py:2"),
    "reader": ({"p.txt": TASK, "bot.py": 'Agent(open("p.txt").read(), model="gpt-6")'}, "bot.py:1"),
    "beside": ({"agents.yaml": f"model: task\n{AGENTS}  model: gpt-6\n"}, "agents.yaml:4"),
    "prompty": ({"p.prompty": PROMPTY % "gpt-6"}, "p.prompty:4"),
    "no default": ({"app.py": calling('os.environ["MODEL"]', 'summary = Chat(model="gpt-6")')}, "app.py:6"),
    "not imported": (
        {"app.py": IMPORTING, "settings.py": 'MODEL = load()\nSUMMARY_MODEL = "gpt-6"'},
        "settings.py:2",
    ),
    **{
        path: ({"app.py": FROM_ENVIRONMENT, path: text}, f"{path}:2")
        for path, text in {
            "core/conf.py": 'class Settings(BaseSettings):\n    llm: str = "gpt-6"',
            "config.toml": '# model = "task"\nname = "gpt-6"  # was task',
            "config.json": '{\n"engine": "gpt-6"}',
            ".env.example": "KEY=\nMODEL=gpt-6",
            "docker-compose.yml": "environment:\n  - MODEL=${MODEL:-gpt-6}",
            "llm/client.go": 'package llm\nconst Name = "gpt-6"',
        }.items()
    },
}
VALID = {
    "measured too": {"app.py": calling('os.getenv("MODEL", "task")', 'BIG_MODEL = "gpt-6"')},
    "no default": {"app.py": FROM_ENVIRONMENT, ".env.example": "MODEL=task\nSUMMARY_MODEL=gpt-6"},
    "other jobs": {
        "app.py": CONSTANT + 'JUDGE_MODEL = "gpt-6"\nsay(model="gpt-4o-mini-tts")\nCar(model="F-150")'
    },
    "a file": {"app.py": CONSTANT + 'LOG = "logs/gpt-6.jsonl"'},
    "not a user": {"app.py": CONSTANT + "X = 1", "bot.py": 'from app import X\nask(X, model="gpt-6")'},
    "another entry": {"agents.yaml": f"{AGENTS}summary:\n  model: gpt-6\n"},
    "not production": {"app.py": FROM_ENVIRONMENT} | dict.fromkeys(ELSEWHERE, 'model: "gpt-6"'),
    "keywords": {"app.py": FROM_ENVIRONMENT, "package.json": '{"keywords": [\n"gpt-6"]}'},
    "records": {"app.py": FROM_ENVIRONMENT}
    | dict.fromkeys(("locales/en.json", "data/history.json"), '{"model": "gpt-6"}'),
    "by position": {
        "app.py": CONSTANT
        + 'def ask(text, model="gpt-6"):\n    return chat(text, model=model)\nask(PROMPT, "task")'
    },
    "no setting": {"app.py": FROM_ENVIRONMENT, "notes.py": NO_SETTINGS},
    "another config": {
        "app.py": FROM_ENVIRONMENT,
        "b.yaml": "model: gpt-6\ntargets:\n  b:\n    evalset: b.csv",
    },
    "the call decides": {"p.prompty": PROMPTY % "gpt-6", "bot.py": 'ask(load("p.prompty"), model="task")'},
}


@pytest.mark.parametrize(("files", "place"), OTHER.values(), ids=OTHER)
def test_another_model_near_the_prompt_stops_the_run(workspace, model, files, place):
    assert f"{place}: the model here is `gpt-6`" in dry_run(workspace, files, 2)


@pytest.mark.parametrize("files", VALID.values(), ids=VALID)
def test_a_name_that_need_not_be_the_prompts_model_stops_nothing(workspace, model, files):
    dry_run(workspace, files, 0)


def litellm(**aliases):
    entries = [{"model_name": name, "litellm_params": {"model": model}} for name, model in aliases.items()]
    return {"proxy.yaml": yaml.safe_dump({"model_list": entries})}


def on_azure(deployment):
    return {"app.py": calling(f'"{deployment}"'), "clients.py": "client = AzureOpenAI()"}


HELM = """proxy_config:
  model_list:
    - model_name: triage
      litellm_params: {model: azure/eu-1}
      model_info: {base_model: azure/%s}
"""
BY_ALIAS = {"app.py": calling('"triage"')}
CHOSEN_NAMES = {
    "alias": (BY_ALIAS | litellm(triage="openai/gpt-4o", big="gpt-6"), None),
    "alias with a prefix": ({"app.py": calling('"litellm_proxy/triage"')} | litellm(triage="gpt-4o"), None),
    "alias as a default": (
        {"app.py": calling('os.getenv("M", "gpt-6")')} | litellm(**{"gpt-6": "gpt-4o"}),
        None,
    ),
    "alias of a deployment": (BY_ALIAS | litellm(triage="azure/eu-1"), None),
    "alias of a variable": (BY_ALIAS | litellm(triage="os.environ/MODEL"), None),
    "base model": (BY_ALIAS | {"values.yaml": HELM % "gpt-4o"}, None),
    "another base model": (BY_ALIAS | {"values.yaml": HELM % "gpt-6"}, "triage"),
    "alias of another model": (BY_ALIAS | litellm(triage="gpt-6", small="gpt-4o"), "triage"),
    "broken config": (BY_ALIAS | {"proxy.yaml": "litellm_params: ["}, "triage"),
    **{
        name: (on_azure(name), None)
        for name in ("triage-prod", "gpt-triage-2", "gpt-4o-prod", "eu_GPT4o", "gpt-4o-2")
    },
    **{
        name: (on_azure(name), name)
        for name in ("gpt-6", "prod_gpt35", "gpt-4o-mini-prod", "eu-o3", "ollama/phi4")
    },
    "deployment by its prefix": ({"app.py": calling('"azure/triage-prod"')}, None),
    "deployment of a client": ({"app.py": CONSTANT + 'AzureChatOpenAI(azure_deployment="gpt-4o-eu")'}, None),
    "model of a deployment": (
        {"app.py": CONSTANT + 'AzureChatOpenAI(azure_deployment="eu-1", model="gpt-6")'},
        "gpt-6",
    ),
    "no deployment": (
        {"app.py": calling('"gpt-4o-prod"', "import azure.storage  # not AzureOpenAI")},
        "gpt-4o-prod",
    ),
}


@pytest.mark.parametrize(("files", "other"), CHOSEN_NAMES.values(), ids=CHOSEN_NAMES)
def test_an_alias_or_a_deployment_stops_the_run_only_for_another_model(workspace, model, files, other):
    workspace.configure({"models.task.model": "gpt-4o"})
    said = dry_run(workspace, files, 2 if other else 0)
    assert (f"the model here is `{other}`" in said) == bool(other)


MENUS = {
    "web/models.json": '[{"id": "gpt-6"}]',
    "web/config.json": '{"models": [\n{"id": "gpt-6", "inputs": ["text"]},\n{"id": "gpt-5"}]}',
    "lib/models.ts": 'export const chatModels: Model[] = [\n  { value: "gpt-6", label: "GPT-6" },\n]',
    "Picker.tsx": 'const picker = <select><option value="gpt-6">Best</option></select>',
    "ui.yaml": "models:\n  - id: gpt-6\n    label: GPT-6\n  - gpt-5\n",
    "page.py": 'shown = st.selectbox("Model", ["gpt-6", "gpt-5"])',
    "app.py": FROM_ENVIRONMENT + 'AVAILABLE_MODELS = ["gpt-6", "gpt-5"]',
}


@pytest.mark.parametrize("path", MENUS)
def test_a_menu_of_models_does_not_say_which_one_the_environment_gives(workspace, model, path):
    files = {"app.py": FROM_ENVIRONMENT, path: MENUS[path]}
    dry_run(workspace, files, 0)
    said = dry_run(workspace, files | {".env.example": "MODEL=gpt-6"}, 2)
    assert ".env.example:1: the model here is `gpt-6`" in said


@pytest.mark.parametrize(
    "files",
    [
        {
            "app.py": calling(
                "model", 'model = st.selectbox("Model", ["gpt-6"])\nos.getenv("EMBEDDING_MODEL")'
            )
        },
        {"app.py": calling("MODELS[0]", 'MODELS=["gpt-6"]')},
        {"app.py": FROM_ENVIRONMENT, "ui.json": '{"models": ["gpt-6"], "default": "gpt-6"}'},
        {
            "app.py": FROM_ENVIRONMENT,
            "task.json": '[{"environment": [{"name": "MODEL",\n"value": "gpt-6"}]}]',
        },
        {"app.py": FROM_ENVIRONMENT} | litellm(triage="gpt-6"),
    ],
    ids=["chosen", "first", "default", "variables", "gateway"],
)
def test_a_list_that_gives_the_model_stops_the_run(workspace, model, files):
    assert "the model here is `gpt-6`" in dry_run(workspace, files, 2)
