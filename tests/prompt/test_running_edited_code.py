"""An edited source file, when it is run, gives exactly the text that was measured."""

import json
import runpy
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptsearch.files import Folder
from promptsearch.prompt.location import locate
from promptsearch.prompt.message import Example
from tests.support.texts import awkward, rewriting_files

TEXTS = awkward("`", "${", "${name}", "$", "{", "\\u", "\\N", "0", "\n  \n", "*/")
VALUES = {"name": "Zoé {x} ${y}"}

PYTHON = [
    '"""\nRoute it.\n""".strip()',
    'textwrap.dedent("""\\\n    Route it.\n      Now.\n    """)',
    "textwrap.dedent('''\n\tRoute it.\n\tNow.\n''').strip()",
    'inspect.cleandoc("""Route it.\n    Now.""")',
    'f"Route it. {name!r}"',
    'rf"""\n\\d Route it.\n{name}""".lstrip()',
    '(\n    f"{name}\\n"\n    "{a} Route it.\\n"\n    \'Now.\'\n)',
]
SCRIPT = [
    "'Route it.'",
    '"\\u{1F600}\\ud83d\\ude00\\0 Route it.\\x41"',
    "`$Route it.{`",
    "`\n\\${a} Route it.\n\n${name} \\\nNow.\n`.trim()",
    "'One\\n' + // why\n  \"it's Route it.\" +\n  'Now.'",
    "'a `b` Route it.' + `${name}`",
]


def edit(folder, file, source, wording):
    """Puts `wording` in the prompt `P`, writes the file, and returns the text that a run would measure."""
    (folder / file).write_bytes(source.encode())
    tree = Folder(folder)
    location = locate(tree, f"{file}:P", "format" if file.endswith("py") else "dollar")
    live = location.read(tree)
    winner = live.revise(live.instructions.replace("Route it.", f"a{live.engine.escape(wording)}."))
    (folder / file).write_bytes(location.with_prompt(tree, winner))
    assert location.read(tree) == winner
    # Without fields the code does no filling in, and gives the text itself.
    return winner.render(VALUES)[0].content if live.variables else winner.text


@pytest.mark.parametrize("literal", PYTHON)
@rewriting_files(max_examples=20)
@given(wording=TEXTS)
def test_python(tmp_path, literal, wording):
    before, after = "import inspect, textwrap\né = 1; P = ", "  # keep\nQ = 'Route it.'\n"
    measured = edit(tmp_path, "app.py", before + literal + after, wording)
    assert runpy.run_path(str(tmp_path / "app.py"), VALUES)["P"] == measured
    edited = (tmp_path / "app.py").read_text(encoding="utf-8")
    assert edited.startswith(before)
    assert edited.endswith(after)


@pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH; .ci/run installs it")
@pytest.mark.parametrize("suffix", ["js", "ts"])
def test_javascript_and_typescript(tmp_path, suffix):
    typed = ": string" if suffix == "ts" else ""
    before, after = f"const é = 1, P{typed} = ", "; // keep\nconst Q = 'Route it.';\n"
    sources, measured = [], []

    @rewriting_files(max_examples=80)
    @given(literal=st.sampled_from(SCRIPT), wording=TEXTS)
    def collect(literal, wording):
        measured.append(edit(tmp_path, f"app.{suffix}", before + literal + after, wording))
        edited = (tmp_path / f"app.{suffix}").read_bytes().decode()
        assert edited.startswith(before)
        assert edited.endswith(after)
        # The annotation is the file's only TypeScript, and it is taken out as a compiler would.
        sources.append(edited.replace(f"P{typed} =", "P =", 1))

    collect()
    # One process runs them all: starting it takes longer than the rest of the test.
    program = """const [sources, name] = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(JSON.stringify(sources.map((source) => new Function("name", source + "return P")(name))))"""
    given_to_node = json.dumps([sources, VALUES["name"]]).encode()
    ran = subprocess.run(["node", "-e", program], input=given_to_node, capture_output=True, check=True)
    assert json.loads(ran.stdout) == measured


@pytest.mark.parametrize(
    "items",
    [
        '[("system", "Route it."), ("human", "{name}")]',
        '[\n    ("system", SYSTEM),  # why\n    ("human", "a"),\n    ("ai", "b"),\n    ("user", "{name}"),\n]',
        '[("system", SYSTEM.strip())]',
        '[("human", "Route it.\\n\\n{name}")]',
    ],
)
@rewriting_files(max_examples=15)
@given(wording=TEXTS, examples=st.lists(st.builds(Example, TEXTS, TEXTS), max_size=2))
def test_a_langchain_list(tmp_path, items, wording, examples):
    source = f'class T:\n    from_messages = list\nSYSTEM = "Route it."\nP = T.from_messages({items})\n'
    (tmp_path / "app.py").write_text(source)
    tree = Folder(tmp_path)
    location = locate(tree, "app.py:P", "jinja")
    live = location.read(tree)
    winner = live.revise(live.instructions.replace("Route it.", f"a{live.engine.escape(wording)}."), examples)
    (tmp_path / "app.py").write_bytes(location.with_prompt(tree, winner))

    roles = {"human": "user", "ai": "assistant"}
    ran = runpy.run_path(str(tmp_path / "app.py"))["P"]
    assert tuple((roles.get(role, role), text.format(**VALUES)) for role, text in ran) == winner.render(
        VALUES
    )
    assert location.read(tree) == winner
