"""A file that user code opens while it runs is an input too: it is found, or the run is refused."""

import json
import py_compile
import random
import sys

import pytest

from tests.evalset.test_grouping import sentence
from tests.support import parity
from tests.support.applications import PREAMBLE, calls, everything_shown, use_application, verify_candidate
from tests.support.programs import needs

READING = """
def answer(prompt, case):
    log(prompt, case)
    {}
    return parity(prompt, case)

def check(output, row):
    answer("", row)
    return output == row["expected"]

if __name__ == "__main__":
    print(answer(**json.load(sys.stdin)))
"""
BY_SETTING = 'open(os.environ["FACTS"]).read()'


@pytest.fixture(autouse=True)
def facts(workspace, model):
    workspace.write("kb/even.txt", "Ends in 0, 2, 4, 6 or 8.")
    workspace.write("kb/odd.txt", "Ends otherwise.")
    workspace.env["FACTS"] = "kb/odd.txt"
    workspace.configure({"search.algorithm": "rewrite"})


def assert_an_edit_makes_it_stale(workspace):
    workspace.cli("run")
    branch = verify_candidate(workspace)
    workspace.write("kb/odd.txt", "Ends in 1.")
    workspace.commit()
    assert "stale: kb" in workspace.cli("verify", "--base", "main", "--head", branch, code=1).stdout


def test_a_path_that_is_put_together_below_a_named_folder_is_found(workspace):
    use_application(workspace, READING.format('open(f"kb/{truth(case)}.txt").read()'))
    assert_an_edit_makes_it_stale(workspace)


@pytest.mark.parametrize("kind", ["function", "command", "eval"])
def test_any_other_is_refused_at_the_first_calls(workspace, model, kind):
    command = {"command": [sys.executable, "app.py"]} if kind == "command" else {}
    task = workspace.read("search.yaml")
    use_application(workspace, READING.format(BY_SETTING), command)
    if kind == "eval":
        workspace.write("search.yaml", task)
        workspace.configure({"targets.triage.evals": {"type": "python", "value": "app.py:check"}})
        workspace.commit()
    assert "read kb/odd.txt" in workspace.cli("run", code=2).stderr
    assert (workspace.ledger(), [call for call in model.calls if call.model == "proposer"]) == ([], [])
    if kind == "function":
        assert len(calls(workspace)) < 10
        workspace.configure({"targets.triage.pipeline": "kb"})
        workspace.commit()
        assert_an_edit_makes_it_stale(workspace)


@pytest.mark.parametrize(
    ("code", "is_refused"),
    [
        ("import sqlite3; sqlite3.connect(f\"file:{os.environ['FACTS']}?mode=ro\", uri=True)", True),
        ('import subprocess; subprocess.run(["cat", os.environ["FACTS"]])', True),
        ('import subprocess; subprocess.run("wc <odd.txt", shell=True, cwd=os.environ["FACTS"][:2])', True),
        ('os.system("cat " + os.environ["FACTS"] + "|wc")', True),
        ('import subprocess; subprocess.run(["grep", "-r", "Ends", os.environ["FACTS"][:2]])', True),
        ('import subprocess; subprocess.run(["/bin/echo", "what is a " + os.environ["FACTS"][:2]])', False),
        ('os.system("/bin/echo called >> calls.out")', False),
    ],
    ids=[
        "a database's URI",
        "an argument",
        "a shell in a folder",
        "os.system",
        "a folder",
        "a question that names one",
        "a command's own output",
    ],
)
def test_a_file_that_is_handed_to_other_code_counts_as_read(workspace, code, is_refused):
    use_application(workspace, READING.format(code))
    said = workspace.cli("eval", "--split", "holdout", code=2 if is_refused else 0).output
    assert ("read a file in kb/," in said) == is_refused


@needs("node")
@pytest.mark.parametrize(
    ("app", "code", "read"),
    [
        ("app.cjs", "require('fs').readFileSync(process.env.FACTS); require('./a.cjs')", "a.cjs, kb/odd.txt"),
        ("app.mjs", "import './b.mjs'; import './a.cjs'", "a.cjs, b.mjs"),
        ("app.mjs", "import {readFile} from 'fs/promises'; await readFile(process.env.FACTS)", "kb/odd.txt"),
        ("app.cjs", "require('child_process').execSync('wc <' + process.env.FACTS)", "kb/odd.txt"),
        (
            "app.mjs",
            "import {spawnSync} from 'child_process'; spawnSync('ls', ['kb'])",
            "kb/even.txt, kb/odd.txt",
        ),
    ],
)
def test_what_a_node_application_reads_is_held_to_its_pipeline(workspace, app, code, read):
    for file, text in {app: f"{code}; console.log('even')", "a.cjs": "", "b.mjs": ""}.items():
        workspace.write(file, text)
    use_application(workspace, "", {"command": ["node", app]}, {"targets.triage.pipeline": app})
    assert f"read {read}, so" in workspace.cli("run", code=2).stderr


@pytest.mark.parametrize("has_bytecode", [False, True])
def test_a_module_that_git_ignores_is_refused_unless_it_is_declared(workspace, has_bytecode):
    workspace.write(".gitignore", "local.py\n__pycache__\n")
    workspace.write("local.py", "STRICT = False\n")
    if has_bytecode:
        py_compile.compile(workspace.root / "local.py")
    use_application(workspace, READING.format("import local"))
    assert "read local.py" in workspace.cli("run", code=2).stderr
    workspace.configure({"targets.triage.unpinned": "local.py"})
    workspace.commit()
    workspace.cli("eval", "--split", "holdout")


def test_the_pull_request_names_what_is_unpinned(workspace):
    use_application(workspace, READING.format(BY_SETTING))
    workspace.configure({"targets.triage.unpinned": "kb"})
    workspace.commit()
    workspace.cli("run")
    body = workspace.read("out/pr_body.md")
    assert "a change to them goes unnoticed: `kb`." in body
    assert "[ ] The unpinned paths cannot change an answer" in body


def test_keys_and_what_the_code_writes_itself_are_no_inputs(workspace):
    workspace.write(".gitignore", ".env\n*.log\n")
    workspace.write(".env", "MODEL_API_KEY=1\nLOG_LEVEL=info\n")
    workspace.write("../theirs/sitecustomize.py", "import sys\nsys.is_customised = True\n")
    workspace.env["PYTHONPATH"] = str(workspace.root.parent / "theirs")
    lines = 'open(".env").read(), open("app.log", "a").close(), open("app.log").read(), sys.is_customised'
    use_application(workspace, READING.format(lines))
    assert "50.0%" in workspace.cli("eval", "--split", "holdout").stdout


def test_a_file_that_only_one_holdout_case_opens_gives_no_score_and_is_not_named(workspace):
    use_application(workspace, READING.format(f'case["id"] == "p140" and {BY_SETTING}'))
    for _ in range(2):
        said = workspace.cli("eval", "--split", "holdout", code=2).output
        assert "read a file in kb/," in said
        assert "odd.txt" not in said
    assert [entry["kind"] for entry in workspace.ledger()] == ["open"]


@pytest.mark.parametrize("command", ["run", "eval"])
def test_an_application_that_reads_the_holdout_is_stopped_before_it_shows_any(workspace, model, command):
    use_application(workspace, READING.format('return open("cases.jsonl").readlines()[-1]'))
    done = workspace.cli(command, code=2)
    assert "read cases.jsonl, which holds holdout cases" in done.output
    assert "Parcel 163" not in done.output
    assert (workspace.ledger(), model.calls) == ([], [])


def test_an_application_may_read_a_file_of_tuning_cases(workspace):
    files = {split: f"{split}.jsonl" for split in ("tuning", "validation", "holdout")}
    for split, file in files.items():
        workspace.write_cases([case for case in parity.cases() if case["split"] == split], file)
    use_application(
        workspace, READING.format('open("tuning.jsonl").read()'), None, {"targets.triage.evalset": files}
    )
    workspace.cli("eval")


@pytest.mark.parametrize(
    ("cells", "count", "code"),
    [(["input", "expected"], 64, 2), (["input", "expected"], 34, 0), (["input"], 64, 0)],
)
def test_nor_may_it_read_a_copy_of_many_holdout_cases_with_their_answers(workspace, cells, count, code):
    cases = [case | {"input": f"{case['input']} this morning"} for case in parity.cases()]
    workspace.write_cases(cases)
    workspace.write("past.csv", "\n".join(",".join(case[cell] for cell in cells) for case in cases[:count]))
    use_application(workspace, READING.format('open("past.csv").read()'))
    assert ("read past.csv, which holds holdout" in workspace.cli("eval", code=code).output) == bool(code)


INDEXES = {
    "chunks": lambda text: [text[at : at + 60] for at in range(0, len(text), 50)],
    "previews": lambda text: [text[:70]],
    "stems without small words": lambda text: [" ".join(word[:5] for word in text.split() if len(word) > 3)],
}


@pytest.mark.parametrize(("of", "code"), [("case", 2), ("other", 0)])
@pytest.mark.parametrize("pieces", INDEXES.values(), ids=INDEXES)
def test_nor_an_index_that_was_made_from_them(workspace, pieces, of, code):
    cases = parity.cases()
    workspace.write_cases(
        case | {"input": f"Parcel {case['id'][1:]} {sentence(f'case {case}', 30)}"} for case in cases
    )
    index = [[piece, case["expected"]] for case in cases for piece in pieces(sentence(f"{of} {case}", 30))]
    workspace.write("index.json", json.dumps(index))
    use_application(workspace, READING.format('open("index.json").read()'))
    assert ("read index.json, which holds holdout" in workspace.cli("eval", code=code).output) == bool(code)


@pytest.mark.parametrize(("rows", "code"), [(slice(64), 2), (slice(32), 0), (slice(None, None, -1), 0)])
def test_nor_vectors_with_their_labels(workspace, rows, code):
    rng = random.Random(0)
    cases = [case | {"expected": rng.choice(("even", "odd"))} for case in parity.cases()]
    workspace.write_cases(cases)
    index = [{"vector": [rng.random()], "label": case["expected"]} for case in cases[rows]]
    workspace.write("index.json", json.dumps(index))
    use_application(workspace, READING.format('open("index.json").read()'))
    assert ("read index.json, which holds holdout" in workspace.cli("eval", code=code).output) == bool(code)


@pytest.mark.parametrize(("shift", "code"), [("int(case['id'][1:]) + 32", 2), ("150", 0)])
@pytest.mark.parametrize(
    "returned", ["dict(output=parity(prompt, case), trace={})", 'parity(prompt, case) + "! " + {}']
)
def test_no_trace_or_reply_shows_a_holdout_case_and_many_stop_the_run(
    workspace, model, returned, shift, code
):
    workspace.write_cases(case | {"input": f"{case['input']} today"} for case in parity.cases())
    quote = f'"Parcel %d has arrived today" % min(163, {shift} - 9)'
    use_application(workspace, READING.format(f"return {returned.format(quote)}"))
    done = workspace.cli("run", "--search-only", code=code)
    assert ("retrieved texts that are holdout cases" in done.output) == bool(code)
    assert bool(model.calls) != bool(code)
    assert "Parcel 141" not in everything_shown(workspace, done) + "".join(call.text for call in model.calls)


def test_an_env_file_that_chooses_the_model_is_an_input(workspace):
    workspace.write(".gitignore", ".env\n")
    workspace.write(".env", "MODEL_API_KEY=1\nexport CHAT_MODEL=small\n")
    use_application(workspace, READING.format('open(".env").read()'))
    assert "read .env, which sets CHAT_MODEL" in workspace.cli("run", code=2).stderr


def test_the_files_that_a_shell_script_names_are_inputs(workspace):
    workspace.write(
        "bin/run.sh", '# See kb/even.txt\nfor f in conf/*; do . "$f"; done\ncat "$DIR/../kb/odd.txt" >log.txt'
    )
    for file in ("conf/a.sh", "log.txt"):
        workspace.write(file, "")
    use_application(workspace, "", {"command": ["sh", "bin/run.sh"]})
    for file in ("conf/a.sh", "kb/even.txt", "kb/odd.txt", "log.txt"):
        workspace.write(file, "changed")
    assert "Not committed: conf/a.sh, kb/odd.txt." in workspace.cli("run", code=2).stderr


@pytest.mark.parametrize(
    "command", ['["grep", "-r", case["input"], "kb"]', '[sys.executable, "-S", "-m", "tools.search"]']
)
def test_what_a_command_in_the_code_spells_out_is_found(workspace, command):
    workspace.write("tools/search.py", 'open("kb/odd.txt")')
    use_application(workspace, READING.format(f"subprocess.run({command})"))
    assert_an_edit_makes_it_stale(workspace)


def test_a_cache_that_an_earlier_run_has_filled_is_refused_though_the_code_writes_it_too(workspace):
    workspace.write(".gitignore", "replies.json\nout\n")
    code = """
        try:
            KEPT = open("replies.json").read()
        except FileNotFoundError:
            KEPT = ""

        def answer(prompt, case):
            open("replies.json", "w").write("{}")
            return parity(prompt, case)
    """
    use_application(workspace, code)
    workspace.cli("run")
    assert "read replies.json" in workspace.cli("run", code=2).stderr


def test_no_trace_shows_a_holdout_case_as_an_index_keeps_it(workspace, model):
    texts = [f"Parcel {n} " + sentence(n, 12).replace(" ", " of ") for n in range(100, 164)]
    workspace.write_cases(case | {"input": text} for case, text in zip(parity.cases(), texts, strict=True))
    seen, held_out = (texts[at].replace(" of ", " ") for at in (0, -1))
    trace = f'{held_out!r} if case["id"] < "p108" else {seen!r}'
    use_application(workspace, READING.format(f"return dict(output=parity(prompt, case), trace={trace})"))
    shown = everything_shown(workspace, workspace.cli("run")) + "".join(call.text for call in model.calls)
    assert seen in shown and held_out not in shown


@pytest.mark.parametrize(("line", "code"), [("pass", 0), (f'case["id"] == "p140" and {BY_SETTING}', 2)])
def test_what_another_target_reads_is_kept_apart(workspace, line, code):
    """A winner is tried on each target with the same prompt, and their applications run in one folder."""
    workspace.write("other.py", PREAMBLE + READING.format('open("kb/even.txt").read()'))
    other = {
        "prompt": "prompts/triage",
        "evalset": "cases.jsonl",
        "application": {"function": "other.py:answer"},
    }
    grading = other["evals"] = {"type": "python", "value": "app.py:check"}
    use_application(
        workspace, READING.format(line), None, {"targets.other": other, "targets.triage.evals": grading}
    )
    workspace.write("draft.txt", parity.BETTER)
    said = workspace.cli("run", "--target", "triage", "--candidate", "draft.txt", code=code).output
    assert "The target `other` has this prompt too" in said
    assert ("read a file in kb/" in said) == bool(code)
