import json


def test_it_lists_scorings_and_the_budget_left_across_a_rename(proposed):
    proposed.write_ledger(proposed.log().extended([proposed.another_opening()]).data)
    proposed.edit_base("search.yaml", lambda text: text.replace("  triage:", "  renamed:"))
    text = proposed.workspace.cli("ledger", "--target", "renamed").stdout
    first, second = (line.split() for line in text.split("\n")[1:3])
    assert (first[3:6], first[-2:], second[-1]) == (
        ["triage", "32", "50.0%"],
        ["100.0%", "proposed"],
        "unfinished",
    )
    assert "renamed: 4 of 6 scorings left" in text


def test_it_names_a_scoring_that_contradicts_itself(proposed):
    proposed.relog(scores={"cases": [1]}, agree=False)
    (row,) = json.loads(proposed.workspace.cli("ledger", "--json").stdout)["scorings"]
    assert row["outcome"] == "inconsistent"


def test_it_fails_on_a_cut_ledger(proposed):
    proposed.write_ledger(b"")
    assert "removed entries" in proposed.workspace.cli("ledger", code=1).stderr


def test_before_the_first_run_the_whole_budget_is_left(workspace, model):
    assert "empty.\ntriage: 6 of 6 scorings left" in workspace.cli("ledger").stdout
