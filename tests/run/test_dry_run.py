import re

from tests.support import parity


def files(workspace):
    return {file: file.read_bytes() for file in workspace.root.rglob("*") if file.is_file()}


def test_it_estimates_with_no_call_no_key_and_no_file(workspace, model):
    workspace.configure({"models.task.api_key_env": "NOT_SET", "search.budget": {"calls": 1200}})
    before = files(workspace)
    said = workspace.cli("run", "--dry-run").stdout
    assert (model.calls, files(workspace)) == ([], before)
    for line in (
        r"Splits +16 tuning, 16 validation, 32 holdout",
        r"Caps +calls 1,200",
        r"Each seed +3\d\d calls, \$0\.0",
        r"Calls +about 1,\d+ if no seed stops early; up to 1,200, the cap",
        r"Cost +about \$0\.\d+; there is no cap on this",
        r"Time +about 3 min",
        r"Detectable gain .* about \d\d points",
    ):
        assert re.search(line, said), said


def test_an_unknown_price_is_not_zero(workspace, model):
    workspace.configure({"models.task.price": None, "search.budget": None})
    said = workspace.cli("run", "--dry-run").stdout
    assert re.search("Cost +unknown", said) and "$" not in said


def test_it_shows_stored_tuning_failures_of_the_same_setup_only(workspace, model):
    workspace.cli("run", "--search-only")
    shown = re.findall(r"input: +(.*)", workspace.cli("run", "--dry-run").stdout)
    failing = {
        case["input"] for case in parity.cases() if (case["split"], case["expected"]) == ("tuning", "odd")
    }
    assert shown and set(shown) <= failing

    workspace.write("prompts/triage/v1.txt", "Odd or even?\n")
    assert "No stored run" in workspace.cli("run", "--dry-run").stdout
