"""A run's last lines, and `promptsearch report`."""

import json
import re

from promptsearch.report.page import cases
from promptsearch.stats.intervals import cases_needed
from tests.support import parity


def number_in(call):
    return int(re.findall(r"Parcel (\d+)", call.text)[-1])


def test_a_gain_within_noise_says_how_many_more_cases_it_needs(workspace, model):
    def helps_little_on_the_holdout(call):
        return "even" if call.model == "task" and number_in(call) > 137 else parity.answer(call)

    model.answer = helps_little_on_the_holdout
    said = workspace.cli("run").stdout
    scores = workspace.json("out/manifest.json")["scores"]
    assert "triage: within_noise" in said
    assert f"add about {cases_needed(scores['gain'], scores['disagreement']) - 32} holdout cases" in said
    assert "cannot be told from noise" in workspace.read("out/report.html")


def test_the_cases_of_one_group_count_as_one_in_that_advice(workspace, model):
    def helps_two_groups(call):
        return "even" if call.model == "task" and number_in(call) > 139 else parity.answer(call)

    model.answer = helps_two_groups
    workspace.write_cases(
        case | {"group": f"g{n // 4}" if case["split"] == "holdout" else f"own{n}"}
        for n, case in enumerate(parity.cases(holdout=128), 100)
    )
    workspace.commit()
    said = " ".join(workspace.cli("run").stdout.split())
    scores = workspace.json("out/manifest.json")["scores"]
    needed = cases_needed(scores["gain"], scores["disagreement"])
    assert "triage: within_noise" in said
    assert f"add about {4 * needed - 128:,} holdout cases from new groups" in said
    assert "these 128 count as about 32" in said


def test_with_no_candidate_it_says_why_each_seed_stopped_and_names_the_best_variation(workspace, model):
    def only_worse(call):
        if call.model == "proposer":
            return "```\nSay whether the parcel's number is odd or even.\n\nGuess.\n```"
        return "neither" if "Guess." in call.text else "even"

    model.answer = only_worse
    said = workspace.cli("run").stdout
    for outcome in workspace.json("out/search.json")["outcomes"]:
        assert re.search(rf"seed {outcome['seed']}: +\d+ trials?; {re.escape(outcome['stopped'])}", said)
    assert re.search(r"rejected: duplicate \d+", said)
    assert re.search(r"best: +seed \d+, trial \d+: (-\d+\.\d|\+0\.0) points against the baseline", said)
    assert "next:" in said
    assert "Nothing beat the baseline" in workspace.read("out/report.html")


def test_a_target_above_its_goal_is_told_so(workspace, model):
    workspace.configure({"targets.triage.goal": 0.4})
    workspace.commit()
    for options in ([], ["--search-only"]):
        said = workspace.cli("run", *options).stdout
        assert "triage: skipped" in said
        assert "raise or remove the target's `goal`" in said
        assert ">skipped<" in workspace.read("out/report.html")


def test_any_stored_run_can_be_reported(workspace, model):
    assert "holds no run" in workspace.cli("report", code=2).stderr
    assert "triage: unproven" in workspace.cli("run", "--search-only").stdout
    first, page = workspace.json("out/manifest.json")["run_id"], workspace.read("out/report.html")
    workspace.cli("run")

    (workspace.root / f"out/_earlier/{first}/report.html").unlink()
    assert workspace.read(workspace.cli("report", first).stdout.strip()) == page.replace(
        "out/", f"out/_earlier/{first}/"
    )
    (latest,) = json.loads(workspace.cli("report", "--json").stdout)["runs"]
    assert latest["manifest"] == workspace.json("out/manifest.json")
    assert "`triage`: unproven" in workspace.cli("report", f"out/_earlier/{first}", "--markdown").stdout
    summary = workspace.cli("report", "--markdown").stdout
    assert "50.0% to 100.0% on 32 cases" in summary
    assert f"+{parity.RULE}" in summary
    assert first in workspace.cli("report", "another", code=2).stderr


def test_a_failed_run_is_reported_with_its_error_as_text(workspace, model):
    model.answer = lambda call: (401, {"error": {"message": "<b>@team</b> no"}}, {})
    assert workspace.cli("run", code=None).code in (2, 3)
    error = workspace.json("out/status.json")["error"]
    summary = workspace.cli("report", "--markdown").stdout
    assert "`triage`: failed" in summary
    assert f"```text\n{error}\n```" in summary
    workspace.cli("report")
    assert "&lt;b&gt;@team" in workspace.read("out/report.html")


def test_a_page_too_large_keeps_the_baseline_and_the_winner(workspace, model, monkeypatch):
    monkeypatch.setattr(cases, "MOST_CHARACTERS", 0)
    workspace.cli("run", "--search-only")
    blocks = re.findall(r'id="data-[\w-]+">(.*)</script>', workspace.read("out/report.html"))
    kept = [block["prompt"] for block in map(json.loads, blocks) if block["results"]]
    assert len(blocks) > 2
    assert kept == [parity.BASELINE, parity.BETTER]


def test_a_saving_is_shown_against_the_tolerance(workspace, model):
    workspace.cli("run")
    manifest = workspace.json("out/manifest.json")
    manifest["rule"] |= {"objective": "cost", "tolerance": 0.2, "min_saving": 0.1}
    manifest["budget"]["saving"] = 0.25
    workspace.write("out/manifest.json", json.dumps(manifest))
    summary = workspace.cli("report", "--markdown").stdout
    assert "no worse than the baseline, to within 20.0 points" in summary
    assert "Saving: 25.0% of a call's cost" in summary
    workspace.cli("report")
    page = workspace.read("out/report.html")
    bar, zero = (float(re.search(f'class="{name}" x1="([0-9.]+)%', page)[1]) for name in ("bar", "dashed"))
    assert 0 < bar < zero
    assert "above the tolerance of -20.0 points" in page
