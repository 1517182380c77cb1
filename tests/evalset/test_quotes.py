"""A holdout case reaches the proposer in no other case and no reason, and a quote of it earns nothing."""

import pytest

from promptsearch.evalset.unseal import unseal
from tests.evalset.test_grouping import sentence
from tests.run.test_candidate import verified
from tests.support import parity


def test_a_case_that_a_seen_one_shows_as_a_neighbour_is_left_out(load):
    rows = [
        {"input": sentence(n), "similar": [f"{sentence(n + 20).title()}?", "billing"], "split": split}
        for n, split in enumerate(["tuning"] * 10 + ["holdout"] * 30)
    ]
    holdout = load.target(rows, prompt="{{similar}} {{input}}").evalset.holdout
    assert {case.subject for case in unseal(holdout)} == set(map(sentence, [*range(10, 20), *range(30, 40)]))
    assert len(holdout.left_out) == 10


EVAL = """
import json

ROWS = [json.loads(line) for line in open("cases.jsonl")]


def check(output, row):
    like = ROWS[-1] if row["id"] < "p108" else row
    return output == row["expected"], f"see {like['input']!r}"
"""


def test_a_reason_that_quotes_a_holdout_case_is_left_out(workspace, model):
    workspace.write_cases(case | {"input": f"{case['input']} here today"} for case in parity.cases())
    workspace.write("checks.py", EVAL)
    workspace.configure({"targets.triage.evals": [{"type": "python", "value": "checks.py:check"}]})
    workspace.cli("run", "--search-only", "--seeds", "7")
    read = "".join(call.text for call in model.calls_to("proposer"))
    assert "it quotes a holdout case" in read
    assert "see 'Parcel 1" in read
    assert "Parcel 163" not in read + workspace.read("out/report.html")


def long_cases():
    return [
        case | {"input": f"{case['input']}, {sentence(n)} {sentence(n + 500)}?"}
        for n, case in enumerate(parity.cases())
    ]


@pytest.mark.parametrize("part", ["[:60]", "[-60:]", "[25:105]"])
def test_a_reason_with_a_part_of_a_holdout_case_is_left_out(workspace, model, part):
    workspace.write_cases(cases := long_cases())
    workspace.write("checks.py", EVAL.replace("like['input']", f"like['input']{part}"))
    workspace.configure({"targets.triage.evals": [{"type": "python", "value": "checks.py:check"}]})
    workspace.cli("run", "--search-only", "--seeds", "7")
    read = "".join(call.text for call in model.calls_to("proposer"))
    assert "it quotes a holdout case" in read and "see '" in read
    assert eval(f"text{part}", {"text": cases[-1]["input"]}) not in read


@pytest.mark.parametrize(
    ("rows", "quote"),
    [
        ([case | {"input": f"{case['input']}?"} for case in parity.cases()], lambda text: text[:-1]),
        (long_cases(), lambda text: text.lower().replace(",", "")[:-3]),
        (long_cases(), lambda text: text[:60]),
    ],
    ids=["short, without its mark", "chopped", "its start"],
)
def test_a_draft_gains_nothing_on_the_cases_that_it_quotes_loosely(workspace, model, rows, quote):
    answers = {row["input"]: row["expected"] for row in rows}

    def look_up(call):
        prompt, asked = (message["content"] for message in call.messages)
        return answers[asked] if quote(asked) in prompt else "even"

    model.answer = look_up
    workspace.write_cases(rows)
    workspace.commit()
    workspace.write(
        "draft.txt", parity.BASELINE + "".join(f"{quote(q)} => {a}\n" for q, a in answers.items())
    )
    workspace.cli("run", "--candidate", "draft.txt")
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"], manifest["scores"]["gain"]) == ("tie", 0)


@pytest.mark.parametrize("splits", [("tuning", "validation", "holdout"), ("holdout",)])
def test_a_passage_that_many_cases_have_is_no_quote(workspace, model, splits):
    notice = "Please read this notice from the depot with care and then reply"
    rows = [
        row | {"input": f"{notice}: {row['input']}"} if row["split"] in splits else row
        for row in long_cases()
    ]
    workspace.write_cases(rows)
    workspace.write("prompts/triage/v1.txt", f"{parity.BASELINE}{notice}.\n")
    workspace.commit()
    workspace.write("draft.txt", f"{parity.BETTER}{notice}.\n")
    verified(workspace, "--candidate", "draft.txt")
    scores = workspace.json("out/manifest.json")["scores"]
    assert (scores["cases"], scores["gain"]) == (32, 0.5)


def test_a_case_without_words_is_found_by_its_signs(load):
    holdout = load.target([{"input": "👍👍", "split": "test"}]).evalset.holdout
    assert (len(holdout.quoted_in("👍👍 => happy")), len(holdout.quoted_in("Be brief."))) == (1, 0)
