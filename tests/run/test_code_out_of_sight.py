"""What production may do where its code cannot be followed is not assumed to be nothing."""

import pytest

from promptsearch.prompt.uses import READERS
from tests.run.test_code_around_the_call import PLAIN, PYTHON, TASK, answer_with, prove_a_rule, stop, use
from tests.run.test_whole_request import POLICY, verify_a_candidate
from tests.support import parity

UNFOLLOWED = "what becomes of the reply cannot be followed"
READ = 'PROMPT = open("p.txt").read()\n'
VALIDATED = "class Kind(BaseModel):\n    def tidy(cls, value): return value.lower()"
ASK = 'def sort(parcel):\n    return create(open("p.txt").read(), parcel).output_text\n'


def use_file(workspace, files):
    for path, text in {"p.txt": TASK, "policy.md": POLICY, **files}.items():
        workspace.write(path, text)
    workspace.configure({"targets.triage.prompt": "p.txt"})
    workspace.commit()


def handling(body):
    return READ + (PYTHON % ("", body)).partition("\n")[2]


@pytest.mark.parametrize(
    ("files", "form", "place"),
    [
        ({"app.py": handling("return labels.normalise(text)")}, str.title, "app.py:5"),
        (
            {"app.py": handling("return text if text in KINDS else closest(text)")},
            "It is {}.".format,
            "app.py:5",
        ),
        ({"app.py": handling("return text.strip(string.punctuation)")}, "{}.".format, "app.py:5"),
        ({"app.py": handling("return parser.parse(text)")}, "```\n{}\n```".format, "app.py:5"),
        ({"app.py": READ + "kind = typed.invoke([PROMPT, parcel]).kind"}, str.title, "app.py:2"),
        ({"app.py": READ + "chain = from_template(PROMPT) | llm | parser"}, str.title, "app.py:1"),
        ({"app.py": ASK, "web.py": "from app import sort\nkind = tidy(sort(parcel))"}, str.title, "web.py:2"),
        ({"main.go": "package main\n//go:embed p.txt\nvar prompt string"}, str.title, "main.go:2"),
        ({"app.py": handling("return load_aliases().get(text)")}, str.title, "app.py:5"),
        ({"app.py": handling("return Kind.model_validate_json(text)\n") + VALIDATED}, str.title, "app.py:5"),
    ],
    ids=[
        "helper",
        "fallback",
        "computed",
        "parser",
        "schema",
        "chain",
        "caller",
        "go",
        "aliases",
        "validator",
    ],
)
def test_a_baseline_that_fails_by_form_stops_the_run(workspace, model, files, form, place):
    workspace.configure({"targets.triage.template": "format"})
    answer_with(model, form)
    use_file(workspace, files)
    assert f"{place}: {UNFOLLOWED}" in stop(workspace)
    assert not model.calls_to("proposer")


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"main.go": "// Nothing reads p.txt yet.", "tests/test_it.py": handling("return tidy(text)")},
        {"app.py": handling('track(reply.usage.total_tokens)\n    return text.strip() == "odd"')},
        {"app.py": handling("return Kind(text)\n") + 'class Kind(Enum):\n    ODD = "odd"'},
        {"app.py": ASK, "web.py": "from app import sort\nqueue = QUEUES[sort(parcel)]"},
    ],
    ids=["no code", "no production code", "equals", "enum", "caller"],
)
def test_form_is_a_gain_without_code_or_with_strict_code(workspace, model, files):
    answer_with(model, str.title)
    use_file(workspace, files)
    assert prove_a_rule(workspace)[0]["verdict"] == "proposed"


def test_code_that_reads_a_whole_folder_uses_the_prompt_in_it(workspace, model):
    answer_with(model, str.title)
    workspace.write("app.py", 'PROMPTS = [each.read_text() for each in Path("prompts").rglob("*.txt")]')
    workspace.commit()
    assert f"app.py:1: {UNFOLLOWED}" in stop(workspace)
    workspace.write("app.py", 'TABS = ["prompts", "users"]')
    workspace.commit()
    assert prove_a_rule(workspace)[0]["verdict"] == "proposed"


def test_better_answers_are_a_gain_whatever_becomes_of_them(workspace, model):
    use(workspace, PYTHON % ("", "return tidy(text)"))
    assert prove_a_rule(workspace)[0]["verdict"] == "proposed"


def test_a_gain_on_the_few_failures_of_form_is_rejected_unless_intended(workspace, model):
    def answer(call):
        number = int(call.text.rpartition("Parcel ")[2].split()[0])
        label = ("even", "odd")[(number + (number % 5 < 3)) % 2]
        return label + "." * (number % 5 == 3 and parity.RULE not in call.text)

    model.answer = answer
    use(workspace, PYTHON % ("", "return tidy(text)"))
    assert prove_a_rule(workspace)[0]["constraints"]["reject_reasons"] == {"tidied": 1}
    workspace.configure({"targets.triage.intended": "answer_form"})
    workspace.commit()
    assert not prove_a_rule(workspace)[0]["constraints"]["reject_reasons"]


LOADER = {"store.py": 'def text(name):\n    return (HERE / f"{name}.md").read_text()'}


@pytest.mark.parametrize(
    ("files", "is_refused"),
    [
        ({"app.py": 'ask(read("p.txt") + read("policy.md"))'}, True),
        ({"app.py": 'ask(load_prompt("p") + load_prompt("policy"))'}, True),
        ({"app.py": 'from store import text; ask(read("p.txt") + text("policy"))'} | LOADER, True),
        ({"app.py": 'ask([("system", read("p.txt")), ("system", read("policy.md")), parcel])'}, True),
        (
            {"app.py": 'ask(read("p.txt") + safe_load(open("a.yaml"))["more"])', "a.yaml": f"more: {POLICY}"},
            True,
        ),
        ({"app.ts": 'ask(readFileSync("p.txt", "utf8") + readFileSync("./policy.md", "utf8"))'}, True),
        ({"app.py": 'ask(read("p.txt")); ask(read("policy.md"))'}, False),
        ({"app.py": 'ask(read("p.txt") + read("untracked.txt") + read(path))'}, False),
        ({"app.py": 'ask(read("p.txt") + read("sample_parcel.txt"))', "sample_parcel.txt": POLICY}, False),
        ({"app.py": 'ask(read("p.txt") + read("policy.md"))', "p.txt": f"{TASK}\n{POLICY}"}, False),
    ],
)
def test_another_file_that_is_sent_with_the_prompt_is_refused(workspace, model, files, is_refused):
    use_file(workspace, files)
    said = workspace.cli("run", "--dry-run", code=2 if is_refused else 0).output
    assert (f"{next(iter(files))}:1: " in said) == is_refused


@pytest.mark.parametrize(
    ("files", "is_dead"),
    [
        ({"app.py": f'# Keep in step with "p.txt".\n{PLAIN}'}, True),
        ({"main.go": f"package main\nconst prompt = `{TASK.replace('even', 'not')}`"}, True),
        ({"app.py": PLAIN + 'PROMPT = open("p.txt").read() or PROMPT'}, False),
        ({"app.py": PLAIN, "config.yaml": "prompt_file: p.txt"}, False),
        ({"app.py": f"# {TASK}", "tests/test_app.py": PLAIN}, False),
        ({"app.py": PLAIN.replace("number is odd", "weight is high")}, False),
    ],
    ids=["same", "nearly", "fallback", "configured", "comment and test", "another prompt"],
)
def test_a_file_that_only_copies_a_string_in_the_code_is_refused(workspace, model, files, is_dead):
    use_file(workspace, files)
    said = workspace.cli("run", "--dry-run", code=2 if is_dead else 0).output
    assert (f"{next(iter(files))}:2: this has its own copy" in said) == is_dead


def test_a_candidate_is_stale_once_the_base_handles_the_reply_otherwise(workspace, model):
    use_file(workspace, {"app.py": handling("return text")})
    head = verify_a_candidate(workspace)
    use_file(workspace, {"app.py": "import os\n" + handling("log.info(text)\n    return text.strip()")})
    workspace.cli("verify", "--base", "main", "--head", head)

    use_file(workspace, {"app.py": handling("return text.lower()")})
    run_id = workspace.json("out/manifest.json")["run_id"]
    for command in (("verify", "--base", "main", "--head", head), ("refresh", run_id, "--branch-only")):
        assert "app.py:5 handles the reply otherwise" in " ".join(
            workspace.cli(*command, code=1).output.split()
        )

    workspace.configure({"targets.triage.intended": "answer_form"})
    workspace.commit()
    workspace.cli("verify", "--base", "main", "--head", head)


def test_only_importers_that_can_get_at_the_prompt_are_parsed(workspace, model, monkeypatch):
    parsed, read = set(), READERS[".py"]
    monkeypatch.setitem(READERS, ".py", lambda source, path, key: parsed.add(path) or read(source, path, key))
    files = {
        "utils.py": READ + "def system(): return PROMPT\ndef slug(text): return text",
        "page.py": "from utils import slug\nslug(title)",
        "every.py": "from utils import *",
        "bot.py": f'import every\nask(every.system() + "{POLICY}")',
    }
    use_file(workspace, files)
    assert "bot.py:2: the code joins" in workspace.cli("run", "--dry-run", code=2).output
    assert "page.py" not in parsed
