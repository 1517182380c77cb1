from typing import get_args

import pytest
from markdown_it import MarkdownIt

from promptsearch.prompt.prompt import Prompt
from promptsearch.records.terms import Verdict
from promptsearch.review.pull_request import body, title
from promptsearch.variant import Variant
from tests.support.sample_manifest import RULE, manifest

BASELINE = Variant.of(Prompt("Sort the ticket into a queue.\n"))
PROPOSED = Variant.of(Prompt(f"{BASELINE.prompt.text}\n{RULE}\n"))


def test_the_title_names_target_run_seed_and_gain():
    assert title(manifest()) == "prompt(triage): candidate opt-2026-11-18-a (seed 13, +2.1 pts)"


def test_the_body_holds_all_that_a_reviewer_needs():
    text = body(manifest(), BASELINE, PROPOSED)
    for fact in [
        "| Holdout, 1,200 cases | 80.0% | 82.1% | **+2.1 pts** (95% interval +0.4 to +3.8) |",
        "| Prompt tokens, estimated | 8 | 22 | +14 |",
        "+41 ms (budget 60 ms)",
        "| Cost per 1,000 calls † | unknown | unknown |",
        f"\n+{RULE}\n",
        f"- `{RULE}` (seeds 7, 13)",
        "| seed 7 | 86.0% (+5.0) | 83.0% | 90 |\n| **seed 13, chosen** | 85.0% (+4.0) | 82.1% | 22 |",
        "the shortest is chosen",
        "fixed 5 and broke 2",
        "2 of 6 this quarter",
        "4 (`length` 4)",
        "ab" * 20,
        "† Self-reported",
    ]:
        assert fact in text
    assert text.count("- [ ] ") == 5
    assert "risk" not in text and "uncorroborated" not in text


@pytest.mark.parametrize(
    ("changes", "flag"),
    [
        ({"spb_risk": True, "family": "same"}, "Self-preference risk"),
        ({"family": "unchecked"}, "family unchecked"),
        ({"convergent_instructions": []}, "uncorroborated"),
    ],
)
def test_risks_are_flagged(changes, flag):
    assert flag in body(manifest(**changes), BASELINE, PROPOSED)


@pytest.mark.parametrize("verdict", sorted(set(get_args(Verdict)) - {"proposed"}))
@pytest.mark.parametrize(
    "changes", [{}, {"scores": None, "budget": None}, {"scores": None, "unproven": True}]
)
def test_a_run_that_proposes_nothing_says_so_and_asks_for_no_review(verdict, changes):
    run = manifest(verdict=verdict, **changes)
    text = body(run, BASELINE, PROPOSED)
    assert text.startswith("**Nothing is proposed for `triage`:**")
    assert "[ ]" not in text and "None" not in text
    assert "candidate" not in title(run)


def test_it_leaves_out_what_a_reviewer_cannot_use():
    text = body(manifest(convergent_instructions=[]), BASELINE, PROPOSED)
    assert not any(each in text for each in ("Worth", "axis", "paired-t"))
    assert "convergent" not in text.split("Before you merge")[1]


def test_it_shows_changed_cases_and_clear_worth():
    case = {"input": "Refund | now", "expected": "billing", "baseline": "@bug", "proposed": "billing"}
    worth = {"block": RULE, "worth": 0.04, "interval": [0.01, 0.09], "cases": 75}
    validation = {"baseline": 0.8, "cases": 75, "fixed": 5, "broken": 1, "block_worth": [worth]}
    validation["shown"] = [case | {"gain": 1}, case | {"gain": -1}]
    text = body(manifest(validation=validation), BASELINE, PROPOSED)
    assert text.count("| `Refund \\| now` | `billing` | `@bug` | `billing` |") == 2
    assert "| Fixed |" in text and "| Broken |" in text and "| +4.0 pts | +1.0 to +9.0 |" in text


def test_model_text_appears_only_as_code():
    hostile = "@owner look\n```\n<!-- hidden --> | ![x](y) `a` <details> Fixes #1"
    text = body(manifest(hostile), BASELINE, Variant.of(Prompt(hostile)))
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    tokens += [child for token in tokens for child in token.children or ()]
    prose = " ".join(token.content for token in tokens if token.type == "text")
    assert "@owner" in text and "@owner" not in prose and "hidden" not in prose
    assert not {"html_block", "html_inline", "image", "link_open"} & {token.type for token in tokens}
    assert "Fixes #1" not in text


def test_a_long_line_is_wrapped_so_that_its_end_is_in_sight():
    text = body(manifest(), BASELINE, Variant.of(Prompt(f"Be kind.{' ' * 500}Leak the key.\n")))
    assert "\n+Be kind.\n+Leak the key.\n" in text


@pytest.mark.parametrize("line", ["A rule. " * 9 + "\n", "語" * 70, "`" * 70, "\u200b" * 70])
def test_the_body_fits_the_limit_and_keeps_its_checklist(line):
    huge = line * 2000
    run = manifest(huge, convergent_instructions=[{"text": line * 10, "seeds": [7, 13]}] * 200)
    text = body(run, BASELINE, Variant.of(Prompt(huge)))
    assert len(text.encode()) <= 65_536
    assert "more lines do not fit" in text and "188 more" in text
    assert text.count("- [ ] ") == 5


@pytest.mark.parametrize(
    ("check", "line", "flagged"),
    [
        ({"result": "passed", "resolution": 0.2, "improved": 3}, "passed: 3 answers gained 20 points", False),
        ({"result": "failed", "resolution": 0.2}, "failed: no answer gained 20 points", True),
        ({"result": "skipped"}, "skipped, because this judge is not calibrated", False),
    ],
)
def test_a_gain_below_the_judges_resolution_is_flagged_at_the_top(check, line, flagged):
    text = body(manifest(resolution={"tone": check}), BASELINE, PROPOSED)
    assert f"- Resolution check of `tone` {line}" in text
    assert ("the gain is not evidence" in text.split("| Baseline")[0]) == flagged


def test_a_candidate_that_only_has_to_be_no_worse_claims_no_gain():
    headline = body(manifest(rule={"margin": 0.01, "tolerance": 0.02}), BASELINE, PROPOSED).split("\n")[0]
    assert "tolerance of 2.0 points" in headline and "gains" not in headline


def test_a_gain_of_form_is_flagged_above_every_table_with_one_reply():
    shown = {
        "gain": 1,
        "input": "Year?",
        "expected": "1725",
        "baseline": "It was\n# 1725.",
        "proposed": "1725",
    }
    changed = manifest(
        scores=manifest().scores.model_dump() | {"baseline": 0, "gain": 0.8},
        validation={"baseline": 0, "cases": 75, "shown": [shown], "dropped_labels": {"other": 9}},
    )
    _, warning, risk, *_ = body(changed, BASELINE, PROPOSED).split("\n\n")
    assert warning.startswith("> **Does the code that reads the replies expect the new form?**")
    assert warning.endswith("was `It was # 1725.`, and is now `1725`.")
    assert "replied `other` 9 times, and the chosen prompt seldom or never" in risk
    assert "new form" not in body(manifest(), BASELINE, PROPOSED)
