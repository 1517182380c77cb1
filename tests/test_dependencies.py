import pytest

from promptsearch.config.project import open_project
from promptsearch.dependencies import Dependencies
from promptsearch.files import Folder
from promptsearch.git import Repo
from promptsearch.target import load_target

FILES = {
    "evals/near.py": "import top",
    "top.py": "",
    "pack/__init__.py": "",
    "pack/one.py": "from . import two",
    "pack/two.py": "",
    "src/installed/__init__.py": "",
    "graders/a.py": "",
    "graders/b.py": "",
    "tools/json.py": "",
    "evals/data/labels.json": "{}",
    "other/labels.json": "{}",
    "keys.py": "",
    ".gitignore": "keys.py",
}
FOUND = {
    "import near": {"evals/near.py", "top.py"},
    "def f():\n    from pack.one import x": {"pack/__init__.py", "pack/one.py", "pack/two.py"},
    "import installed": {"src/installed/__init__.py"},
    "importlib.import_module('top')": {"top.py"},
    "import_module(f'graders.{kind}')": {"graders/a.py", "graders/b.py"},
    "Path(__file__).parent / 'data' / 'labels.json'": {"evals/data/labels.json"},
    "Path('graders').glob('*')": {"graders/a.py", "graders/b.py"},
    "open(f'graders/{kind}.py')": {"graders/a.py", "graders/b.py"},
    "DATA = Path(__file__).parent / 'data'\nopen(DATA / row['file'])": {"evals/data/labels.json"},
    "os.path.join(ROOT, 'graders', kind + '.txt')": set(),
    "import json, numpy, keys": set(),
    "def broken(": set(),
}


def test_the_same_files_are_found_on_disk_and_in_the_commit(workspace):
    entries = {f"evals/check{n}.py": source for n, source in enumerate(FOUND)}
    for path, text in (FILES | entries).items():
        workspace.write(path, text)
    workspace.commit(push=False)
    for tree in (Folder(workspace.root), Repo.containing(workspace.root).tree("HEAD")):
        for path, source in entries.items():
            assert Dependencies(tree, "").of([path]) - {path} == FOUND[source], source


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("open('notes.txt')", {"lib/notes.txt"}),
        ("open('notes.txt', 'a')", set()),
        ("import_module(os.environ['GRADER'])", {"lib/neighbour.py"}),
    ],
)
def test_an_untracked_file_counts_unless_it_is_written_and_a_computed_name_means_any_neighbour(
    workspace, source, found
):
    workspace.write("lib/check.py", source)
    workspace.write("lib/neighbour.py", "")
    workspace.git("add", ".")
    workspace.write("lib/notes.txt", "")
    assert Dependencies(Folder(workspace.root), "").of(["lib/check.py"]) == {"lib/check.py", *found}


@pytest.mark.parametrize(("edited", "moved"), [("helper.py", []), ("checks.py", ["checks.py"])])
def test_a_result_of_the_first_release_is_held_to_the_files_that_it_recorded(workspace, model, edited, moved):
    workspace.write("checks.py", "import helper\n")
    workspace.write("helper.py", "")
    workspace.configure({"targets.triage.evals": {"type": "python", "value": "checks.py:check"}})

    def target():
        return load_target(open_project(workspace.root / "search.yaml"), "triage")

    now = target().fingerprint()
    recorded = now.model_copy(update={"eval_code": {"checks.py": now.eval_code["checks.py"]}})
    workspace.write(edited, "import helper, os\n")
    assert target().moved_since(recorded, 1) == moved
    assert target().moved_since(recorded, 2) == [*moved, "helper.py"]
