import ast

import pytest
import yaml
from hypothesis import given

from promptsearch.errors import InputError
from promptsearch.files import Folder
from promptsearch.prompt.location import locate
from promptsearch.prompt.template import Jinja
from tests.support.texts import awkward, rewriting_files

DRAFTS = awkward().map(lambda text: Jinja().escape(text).strip() or "x")
LITERALS = [
    '"Route it."',
    "'Route\\n'",
    'r"""Route \\d\n"""',
    "'''\\\nRoute \\\nit.'''",
    '("Route " # a\n "it.")',
]
SCALARS = [
    "Route it. # why",
    "'Route it.'",
    '"Route it."',
    "| # why\n    Route it.",
    "&a >-\n    Route\n    it.",
]


@pytest.fixture
def place(tmp_path):
    def write(name, source):
        (tmp_path / name.partition(":")[0]).write_bytes(source.encode())
        return Folder(tmp_path), locate(Folder(tmp_path), name, "jinja")

    return write


@pytest.fixture
def revised(place):
    def revise(name, source, change):
        tree, location = place(name, source)
        prompt = location.read(tree)
        winner = prompt.revise(change(prompt.instructions))
        return winner, location.with_prompt(tree, winner).decode()

    return revise


@pytest.mark.parametrize("literal", LITERALS)
@rewriting_files(max_examples=50)
@given(draft=DRAFTS)
def test_python_reads_back_any_winner_and_the_rest_stays(revised, literal, draft):
    before, after = "raise SystemExit('é')\r\né = 1; PROMPT: str = ", "  # keep\nB = 'Route it.'\r\n"
    winner, source = revised("app.py:PROMPT", before + literal + after, lambda _: draft)
    assert ast.parse(source).body[2].value.value == winner.text
    assert source.startswith("raise SystemExit('é')\r\né = 1; PROMPT: str = ")
    assert source.endswith("B = 'Route it.'\r\n")


@pytest.mark.parametrize("scalar", SCALARS)
@rewriting_files(max_examples=50)
@given(draft=DRAFTS)
def test_yaml_reads_back_any_winner_and_the_rest_stays(revised, scalar, draft):
    before, after = "# é\ntriage:\n  system: ", "\n\n  # keep\n  n: 1\n"
    winner, source = revised("a.yaml:triage.system", before + scalar + after, lambda _: draft)
    assert yaml.safe_load(source) == {"triage": {"system": winner.text, "n": 1}}
    assert source.startswith(before)
    assert source.endswith(after)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py:P", '\ufeffP = """\\\r\nOne \\\r\nline, caf\\xe9.\r\nOld.\r\n"""\r\nx = 1\n'),
        ("a.py:P", 'P = (\n    "One "  # why\n    "line.\\n"\n    "Old."\n)\n'),
        ("a.py:P", "P = r'''\\d+\nOld.'''"),
        ("a.py:Bot.P", "P = 'x'\nclass Bot:\n    P = 'Old.'\n"),
        ("a.py:agent.instructions", "agent = Agent(name='x', instructions='Old.')"),
        ("a.py:ALL.triage", 'ALL = {"other": "x", "triage": "Old."}'),
        ("a.yaml:p", "p: >\n  One\n  line.\n\n  Old.\nq: 1\n"),
        ("a.yaml:p", "p: &shared 'Old.' # why\nq: *shared\n"),
        ("a.yaml:p.1", "p:\n- x\n- Old.\n"),
        ("a.json:p.1.text", '{\r\n\t"p": [1, {"text": "Old.\\n"}], "q": "x"}'),
        ("a.py:P", 'P = textwrap.dedent("""\n    One\n      two\n\n    Old.\n    """).strip()'),
        ("a.py:P", 'P = inspect.cleandoc("""One\n    Old.\n    """)'),
        ("a.py:P", 'P = (\n    f"{RULES}\\n"\n    "{a}\\n"\n    f"Old. {x!r:>3}"\n)'),
        ("a.py:a.instructions", 'def f(c):\n    return f"Old. {c}"\na = Agent[C](instructions=f)'),
        ("a.py:p", 'S = "Old."\np = T.from_messages([("system", S), ("human", "{q}")])'),
        ("a.py:p.0", 'p = T.from_messages([("system", "Old."), MessagesPlaceholder("h")])'),
        ("a.py:p", 'p = PromptTemplate.from_template("Old. {q}")'),
        ("a.ts:P", "export const P: string = `\n\\x41 \\\n${ user.name }\nOld.\n`.trim() as string;"),
        ("a.js:P", "const P =\n  'One\\n' + // why\n  'Old.' +\n  ' Two';"),
        ("a.tsx:agent.instructions", "const agent = new Agent({ name: <b/>, instructions: 'Old.' })"),
        ("a.mjs:default.triage", "const triage = 'Old.'\nexport default { triage }"),
        ("a.cjs:exports.triage", "module.exports = { 'triage': \"Old.\" }"),
        ("a.ts:Bot.system", "class Bot { static readonly system = 'Old.' }"),
        ("a.ts:make", "export function make(name: string) { return `Old. ${name}` }"),
    ],
)
def test_the_diff_shows_only_the_change(revised, name, source):
    assert revised(name, source, lambda text: text.replace("Old", "Né"))[1] == source.replace("Old", "Né")


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("a.py:P", "\nP = f'Hi {user.name}'", "a.py:2: only running the code can fill `{user.name}`"),
        ("a.py:P", "P = dedent(f'Hi {name}')", "dedented after it is filled"),
        ("a.py:P", "P = load('Hi')", "is computed.*a name of its own"),
        ("a.py:P", "P = Q\nQ = P.strip()", "is computed"),
        ("a.py:f", "P = 'Hi'\ndef f(P):\n    return P", "is computed"),
        ("a.py:p", "p = T.from_messages([('system', 'Hi'), MessagesPlaceholder('h')])", "such as `a.py:p.0`"),
        ("a.py:p", "p = T.from_messages([('system', f'Hi {x}')])", "filled twice"),
        ("a.ts", "export const P = 'Hi'", "such as `a.ts:PROMPT`"),
        ("a.go", "package main", "source code or a config, and not a prompt"),
        ("a.ts:P", "\nconst P = `Hi ${names.join()}`", "a.ts:2: only running the code can fill"),
        ("a.ts:P", "const P = dedent`Hi`", "is computed"),
        ("a.ts:P", "const P = 'Hi ' + name", "is computed"),
        ("a.ts:f", "const P = 'Hi'; const f = (P) => P", "is computed"),
        ("a.js:P", "let P = 'Hi'\nif (x) { P += '!' }", "a.js:2: `P` is set again"),
        ("a.js:P", "const = ) 'Hi", "a.js:1: not valid JavaScript"),
        ("a.js:promt", "const prompt = 'Hi'", "Did you mean `prompt`"),
        ("a.json:t.sistem", '{"t":\n {"system": "Hi"}}', "a.json:2: .*Did you mean `system`"),
        ("a.json:t", '{"t": 1}', "is not a string"),
        ("a.py:P", "P = 'Hi'\nif x:\n    P += '!'", "a.py:3: `P` is set again"),
        ("a.py:promt", "prompt = 'Hi'", "Did you mean `prompt`"),
        ("a.py:P", "P = (", "a.py:1: not valid Python"),
        ("a.py", "P = 'Hi'", "such as `a.py:PROMPT`"),
        ("a.yaml:t.sistem", "t: {system: Hi}", "Did you mean `system`"),
        ("a.yaml:t", "t: {system: Hi}", "is not a string"),
        ("a.yaml:b", "a: &x Hi\nb: *x", "is an alias of line 1"),
        ("a.rb:P", "P = 'Hi'", "JSON or YAML file"),
    ],
)
def test_what_is_no_plain_string_is_refused_with_the_cure(place, name, source, cause):
    tree, location = place(name, source)
    with pytest.raises(InputError, match=cause):
        location.read(tree)


def test_two_strings_of_one_file_have_their_own_digests_and_manifests(place):
    tree, first = place("app.py:A", "A = 'One'\nB = 'Two'")
    digest, second = first.read(tree).digest, place("app.py:B", "import os\nA = '''One'''\nB = 'Three'")[1]
    assert first.read(tree).digest == digest != second.read(tree).digest
    assert first.candidate_files(0).manifest == "app.py.A-manifest.json"
    assert second.files_of("app.py.A-manifest.json") is None
