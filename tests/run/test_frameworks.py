"""What classes, libraries and schemas send with the prompt is measured with it, or refused."""

import json

import pytest

from tests.run.test_code_out_of_sight import ASK, READ, use_file
from tests.run.test_whole_request import verify_a_candidate
from tests.support import parity

RULE = "Parcels from abroad are always odd."
SCRIPT = 'const PROMPT = fs.readFileSync("p.txt", "utf8")\n'
BASE = f"""class Base:
    def __init__(self, system=None): self.system = system
    def sort(self, parcel): return create(self.system + "{RULE}", parcel)
"""
HELPER = f"""def ask(system, text, strict=False):
    if strict:
        system += "{RULE}"
    return create(system, text)
"""


def refusal(workspace, files):
    use_file(workspace, files)
    done = workspace.cli("run", "--dry-run", code=None)
    return " ".join(done.stderr.split()) if done.code else ""


ADDING = {
    "a wrapper": {"llm.py": BASE, "app.py": f"from llm import Base\n{READ}sorter = Base(PROMPT)"},
    "a base class": {
        "llm.py": BASE,
        "app.py": f"from llm import Base\n{READ}class A(Base):\n    system = PROMPT",
    },
    "super": {
        "llm.py": BASE,
        "app.py": f"from llm import Base\n{READ}class A(Base):\n    def __init__(self): super().__init__(PROMPT)",
    },
    "extends": {
        "llm.ts": "export class Base { constructor(s) { this.s = s }\n"
        f'sort(p) {{ return create(this.s + "{RULE}", p) }} }}',
        "app.ts": f'import {{ Base }} from "./llm"\n{SCRIPT}'
        f"class A extends Base {{ constructor() {{ super(PROMPT) }} }}",
    },
    "a flag that is set": {
        "llm.py": HELPER,
        "app.py": f"from llm import ask\n{READ}ask(PROMPT, text, strict=True)",
    },
    "dataclasses": {
        "app.py": f'{READ}class Kind:\n    name: str\n    about: str\nKINDS = [Kind("odd", "{RULE}")]\n'
        'create(PROMPT + "\\n".join(each.about for each in KINDS))'
    },
    "settings": {
        "app.py": f'{READ}class Settings:\n    hint: str = "{RULE}"\ncreate(PROMPT + Settings().hint)'
    },
    "a folder": {
        "app.py": READ
        + 'create(PROMPT + "".join(each.read_text() for each in sorted(Path("more").glob("*.md"))))',
        "more/a.md": RULE,
    },
    "imported JSON": {
        "app.ts": f'import kinds from "./kinds.json"\n{SCRIPT}create(PROMPT + JSON.stringify(kinds))',
        "kinds.json": json.dumps({"odd": RULE}),
    },
    "a decorator": {
        "app.py": f'{READ}agent = Agent(system_prompt=PROMPT)\n@agent.system_prompt\ndef more(): return "{RULE}"'
    },
}


@pytest.mark.parametrize("files", ADDING.values(), ids=ADDING)
def test_text_that_they_add_is_refused(workspace, model, files):
    assert "the code joins `p.txt` to more text" in refusal(workspace, files)


HARMLESS = {
    "a flag that is left off": {"llm.py": HELPER, "app.py": f"from llm import ask\n{READ}ask(PROMPT, text)"},
    "a method that is overridden": {
        "llm.py": BASE,
        "app.py": f"from llm import Base\n{READ}class A(Base):\n    system = PROMPT\n"
        "    def sort(self, parcel): return create(self.system, parcel)",
    },
    "another user of the class": {"llm.py": BASE, "app.py": f"from llm import Base\n{ASK}other = Base(text)"},
    "a notice of a cut": {
        "app.py": READ + 'create(PROMPT + text[:6000] + "[Content truncated due to length]")'
    },
    "a retry": {
        "app.py": f'{READ}if attempt: PROMPT += "Your last answer was no kind. Try again."\ncreate(PROMPT)'
    },
    "a schema without descriptions": {
        "app.py": READ
        + 'class Kind:\n    kind: str = Field(description="A kind")\nparse(PROMPT, text_format=Kind)'
    },
    "a model that is not called": {"app.py": f"{ASK}writer = ChatOpenAI(temperature=0.9)"},
}


@pytest.mark.parametrize("files", HARMLESS.values(), ids=HARMLESS)
def test_what_no_case_is_sent_with_stops_nothing(workspace, model, files):
    assert refusal(workspace, files) == ""


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": READ + "ChatOpenAI(top_p=0.5).invoke([PROMPT, text])"},
        {"app.py": READ + "llm = ChatOpenAI().bind(top_p=0.5)\nchain = from_template(PROMPT) | llm | parser"},
        {
            "llm.py": "def make(): return init_chat_model(top_p=0.5)",
            "app.py": f"from llm import make\n{READ}make().invoke([PROMPT, text])",
        },
        {"app.ts": SCRIPT + "const chain = fromTemplate(PROMPT).pipe(new ChatOpenAI({ topP: 0.5 }))"},
    ],
)
def test_the_settings_of_a_client_are_those_of_its_calls(workspace, model, files):
    workspace.configure({"targets.triage.template": "format"})
    assert '`options: {"top_p": 0.5}`' in refusal(workspace, files)
    workspace.configure({"models.task.options": {"top_p": 0.5}})
    assert refusal(workspace, files) == ""


DESCRIBED = f'{READ}class Kind(BaseModel):\n    kind: str = Field(description="{RULE}")\n'


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": DESCRIBED + "client.parse(messages=[PROMPT, text], response_format=Kind)"},
        {"app.py": DESCRIBED + "ChatOpenAI().with_structured_output(Kind).invoke([PROMPT, text])"},
        {
            "app.ts": f'{SCRIPT}const schema = z.object({{ kind: z.string().describe("{RULE}").optional() }})\n'
            "generateObject({ system: PROMPT, schema })"
        },
    ],
)
def test_a_schema_that_instructs_the_model_must_be_measured(workspace, model, files):
    assert "the call's schema has descriptions" in refusal(workspace, files)
    schema = {"properties": {"kind": {"description": RULE}}}
    workspace.configure(
        {"models.task.options.response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}
    )
    assert refusal(workspace, files) == ""


def test_a_file_that_a_copy_has_replaced_is_refused(workspace, model):
    files = {"app.py": ASK.replace("p.txt", "texts/sort.md"), "texts/sort.md": parity.BETTER}
    assert "app.py:2: this names texts/sort.md in place of p.txt" in refusal(workspace, files)


def test_a_candidate_is_stale_once_the_base_no_longer_reads_the_prompt(workspace, model):
    use_file(workspace, {"app.py": ASK})
    head = verify_a_candidate(workspace)
    use_file(workspace, {"app.py": ASK.replace('open("p.txt").read()', "hub.pull()")})
    assert "no longer reads p.txt" in workspace.cli("verify", "--base", "main", "--head", head, code=1).output


@pytest.mark.parametrize(("more", "is_refused"), [({}, True), ({"app.py": ASK}, False)])
def test_code_reads_the_nearer_of_two_copies(workspace, model, more, is_refused):
    files = {"service/app.py": ASK, "service/p.txt": parity.BETTER, **more}
    assert ("service/app.py:2: this names service/p.txt" in refusal(workspace, files)) == is_refused


@pytest.mark.parametrize("name", ["Modelfile", "application.properties", "res/strings.xml"])
def test_a_whole_config_is_no_prompt(workspace, model, name):
    workspace.write(name, parity.BASELINE)
    workspace.configure({"targets.triage.prompt": name})
    assert "or a config, and not a prompt" in workspace.cli("run", "--dry-run", code=2).stderr
