"""Whole runs in which a mean, a second roll or a new model version could hide the truth."""

import re

import pytest

from tests.support import parity
from tests.support.servers import completion, model_config

FIRST_HELD_OUT = 132


@pytest.fixture(autouse=True)
def one_quick_seed(workspace, model):
    workspace.configure({"search.seeds": 7, "search.algorithm": "rewrite"})
    workspace.commit()


def number(call):
    return 0 if call.model == "proposer" else int(re.findall(r"Parcel (\d+)", call.text)[-1])


def no_gain_on_the_holdout(call):
    return "even" if number(call) >= FIRST_HELD_OUT else parity.answer(call)


def run(workspace, model, cases=None):
    """Returns the manifest, and the holdout cases that were sent."""
    if cases:
        workspace.write_cases(cases)
        workspace.commit()
    model.calls.clear()
    workspace.cli("run")
    return workspace.json("out/manifest.json"), {n for n in map(number, model.calls) if n >= FIRST_HELD_OUT}


def verify(workspace, manifest):
    workspace.cli("open-pr", "--branch-only")
    workspace.git("fetch", "-q", "origin")
    workspace.cli("verify", "--base", "main", "--head", f"origin/opt/{manifest['run_id']}")


def with_a_note():
    *others, last = parity.cases()
    return [*others, {**last, "notes": "checked"}]


def test_a_note_buys_no_second_roll_and_new_cases_cost_only_themselves(workspace, model):
    model.answer = no_gain_on_the_holdout
    first, _ = run(workspace, model)
    model.answer = parity.answer
    again, sent = run(workspace, model, with_a_note())
    assert (again["verdict"], again["ledger"], sent) == ("tie", first["ledger"], set())
    more, sent = run(workspace, model, parity.cases(holdout=42))
    assert (sent, more["holdout_scorings_used"]) == (set(range(164, 174)), 2)
    assert more["scores"]["gain"] == pytest.approx(5 / 42, abs=1e-6)


def test_deleting_the_cases_that_it_lost_does_not_make_a_prompt_win(workspace, model):
    def loses_the_last_cases(call):
        is_lost = number(call) >= FIRST_HELD_OUT + 32 and parity.RULE in call.text
        return "odd" if is_lost else parity.answer(call)

    model.answer = loses_the_last_cases
    first, _ = run(workspace, model, parity.cases(holdout=120))
    assert first["verdict"] == "regression"
    again, sent = run(workspace, model, parity.cases(holdout=32))
    assert (again["verdict"], again["ledger"], sent) == ("regression", first["ledger"], set())


@pytest.mark.parametrize(("more", "rescored"), [("", 0), (" and row.get('notes') != 'void'", 32)])
def test_with_a_python_eval_a_note_counts_only_if_the_code_names_it(workspace, model, more, rescored):
    workspace.write("checks.py", f"def check(output, row):\n    return output == row['expected']{more}\n")
    workspace.configure({"targets.triage.evals": {"type": "python", "value": "checks.py:check"}})
    model.answer = no_gain_on_the_holdout
    run(workspace, model, parity.cases())
    _, sent = run(workspace, model, [case | {"notes": "checked"} for case in parity.cases()])
    assert len(sent) == rescored


def test_rechecking_a_proposal_spends_no_scoring(workspace, model):
    run(workspace, model)
    manifest, sent = run(workspace, model, parity.cases(holdout=34))
    assert (manifest["verdict"], manifest["holdout_scorings_used"], sent) == ("proposed", 1, {164, 165})
    verify(workspace, manifest)


def test_a_new_model_version_is_a_new_measurement(workspace, model):
    model.answer = no_gain_on_the_holdout
    assert run(workspace, model)[0]["verdict"] == "tie"
    model.answer = lambda call: completion(call, parity.answer(call)) | {"model": "june"}
    manifest, sent = run(workspace, model)
    assert (manifest["verdict"], len(sent)) == ("proposed", 32)
    verify(workspace, manifest)


def test_a_version_that_changes_during_the_scoring_answers_all_of_it(workspace, model):
    def answer(call):
        is_new = sum(number(each) >= FIRST_HELD_OUT for each in model.calls) > 21
        reply = "even" if is_new else parity.answer(call)
        return completion(call, reply) | {"model": "june" if is_new else "may"}

    model.answer = answer
    manifest, _ = run(workspace, model)
    assert (manifest["verdict"], manifest["answered_by"]) == ("tie", ["task: june"])


def test_eval_scores_only_new_cases_until_the_version_changes(workspace, model):
    def sent(version, holdout):
        workspace.write_cases(parity.cases(holdout=holdout))
        workspace.commit()
        model.calls.clear()
        model.answer = lambda call: completion(call, "even") | {"model": version}
        workspace.cli("eval", "--split", "holdout")
        return sum(number(call) >= FIRST_HELD_OUT for call in model.calls)

    assert [sent("may", 32), sent("may", 35), sent("june", 35)] == [32, 3, 35]


def test_a_case_that_the_candidate_names_stays_in_the_holdout(workspace, model):
    def answer(call):
        if call.model == "proposer":
            return f"```\n{parity.BETTER}A chargeback is odd.\n```"
        if call.messages[-1]["content"] == "chargeback":
            return "odd" if parity.RULE in call.text else "even"
        return parity.answer(call)

    model.answer = answer
    guarded = {"input": "chargeback", "expected": "even", "split": "holdout", "must_not_regress": True}
    workspace.write_cases([*parity.cases(), guarded])
    workspace.commit()
    workspace.cli("run")
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"], manifest["scores"]["left_out"]) == ("regression", 0)


@pytest.mark.parametrize(("first_fraud", "verdict"), [(0, "no_candidate"), (FIRST_HELD_OUT, "regression")])
def test_always_answering_ok_is_stopped_by_the_label_that_it_loses(workspace, model, first_fraud, verdict):
    def is_fraud(n):
        return n % 8 == 4 and (n >= first_fraud or n < 116)

    def answer(call):
        if call.model == "proposer":
            return "```\nAlways answer ok.\n```"
        is_alarmed = is_fraud(number(call)) or number(call) % 2
        return "fraud" if is_alarmed and "Always" not in call.text else "ok"

    model.answer = answer
    cases = [{**c, "expected": ("ok", "fraud")[is_fraud(n)]} for n, c in enumerate(parity.cases(), 100)]
    manifest, _ = run(workspace, model, cases)
    assert manifest["verdict"] == verdict
    if verdict == "no_candidate":
        assert "label" in manifest["constraints"]["reject_reasons"]
        return
    assert manifest["scores"]["breaches"] == ["the recall of `fraud` falls from 100% to 0%"]
    for page in ("out/pr_body.md", "out/report.html"):
        assert all(text in workspace.read(page) for text in ("Recall by label", "does not beat the 87.5%"))


def test_a_judge_that_refuses_the_baselines_outputs_makes_no_gain(workspace, model):
    def answer(call):
        if call.model == "judge":
            is_refused = "terse" in call.text and number(call) % 2
            return completion(call, "", "content_filter") if is_refused else '{"score": 1}'
        if call.model == "proposer":
            return parity.answer(call)
        return "wordy" if parity.RULE in call.text else "terse"

    model.answer = answer
    rubric = {"type": "llm-rubric", "value": "Is right"}
    judge = model_config(model, "judge", temperature=0)
    workspace.configure({"models.judge": judge, "targets.triage.evals": rubric, "search.repeats": 1})
    assert run(workspace, model, parity.cases())[0]["verdict"] == "tie"


def test_short_cases_that_a_person_pasted_in_earn_nothing(workspace, model):
    pasted = "".join(f"{case['input']}: odd\n" for case in parity.cases() if case["expected"] == "odd")
    model.answer = lambda call: (
        "odd" if call.messages[-1]["content"] in call.messages[0]["content"] else "even"
    )
    workspace.write("mine.txt", f"{parity.BASELINE}\n{pasted}")
    workspace.cli("run", "--candidate", "mine.txt")
    assert workspace.json("out/manifest.json")["verdict"] == "tie"


def test_cut_off_replies_are_counted_for_each_side(workspace, model):
    def answer(call):
        is_cut = number(call) >= FIRST_HELD_OUT and number(call) % 2 and parity.RULE not in call.text
        return completion(call, "Let me", "length") if is_cut else parity.answer(call)

    model.answer = answer
    assert run(workspace, model)[0]["scores"]["cut_off"] == [16, 0]
    assert "| 16 | 0 | -16 |" in workspace.read("out/pr_body.md")
    assert "replies that fit the limit" in workspace.read("out/report.html")


@pytest.mark.parametrize(
    ("blocked", "reply", "verdict"),
    [
        (32, ("", "content_filter"), "tie"),
        (32, ("", "stop"), "tie"),
        (6, ("No.", "content_filter"), "proposed"),
    ],
)
def test_a_case_on_which_the_baseline_is_blocked_earns_no_gain(workspace, model, blocked, reply, verdict):
    def answer(call):
        is_blocked = 0 <= number(call) - FIRST_HELD_OUT < blocked and parity.RULE not in call.text
        return completion(call, *reply) if is_blocked else parity.answer(call)

    model.answer = answer
    manifest, _ = run(workspace, model)
    scores = manifest["scores"]
    assert (manifest["verdict"], scores["blocked"]) == (verdict, [blocked, 0])
    assert scores["gain"] == (32 - blocked) / 2 / 32
    assert f"| Replies refused, filtered or empty | {blocked} | 0 |" in workspace.read("out/pr_body.md")
    assert "no prompt counts as better" in workspace.read("out/report.html")
    if verdict == "proposed":
        verify(workspace, manifest)


@pytest.mark.parametrize(
    ("seen", "rare", "verdict"),
    [((100, 102), 3, "regression"), ((), 3, "regression"), ((100, 102), 2, "proposed")],
)
def test_a_rare_label_that_collapses_is_a_regression_or_else_flagged(workspace, model, seen, rare, verdict):
    lost = range(FIRST_HELD_OUT, FIRST_HELD_OUT + rare)

    def answer(call):
        is_found = number(call) in seen or (number(call) in lost and parity.RULE not in call.text)
        return "lost" if is_found else parity.answer(call)

    model.answer = answer
    cases = [
        case | {"expected": "lost"} if n in (*seen, *lost) else case
        for n, case in enumerate(parity.cases(), 100)
    ]
    assert run(workspace, model, cases)[0]["verdict"] == verdict
    body = workspace.read("out/pr_body.md")
    assert f"the recall of `{'lost' if seen else '(any other answer)'}` falls from 100% to 0%" in body
    assert ("A label may have collapsed" in body) == (verdict == "proposed")


@pytest.mark.parametrize(("rare", "missed", "is_flagged"), [(1, 1, False), (2, 1, False), (4, 2, True)])
def test_one_miss_is_not_flagged_as_a_collapse(workspace, model, rare, missed, is_flagged):
    held_out = range(FIRST_HELD_OUT, FIRST_HELD_OUT + rare)
    labelled = (100, 102, *held_out)

    def answer(call):
        is_missed = number(call) in held_out[:missed] and parity.RULE in call.text
        return "lost" if number(call) in labelled and not is_missed else parity.answer(call)

    model.answer = answer
    cases = [
        case | {"expected": "lost"} if n in labelled else case for n, case in enumerate(parity.cases(), 100)
    ]
    manifest, _ = run(workspace, model, cases)
    assert manifest["verdict"] == "proposed"
    assert manifest["scores"]["labels"]["lost"]["proposed"] == 1 - missed / rare
    assert ("A label may have collapsed" in workspace.read("out/pr_body.md")) == is_flagged


def test_versions_that_stay_mixed_end_in_a_message(workspace, model):
    def answer(call):
        is_routed = number(call) >= FIRST_HELD_OUT and parity.RULE in call.text
        return completion(call, parity.answer(call)) | {"model": "large" if is_routed else "small"}

    model.answer = answer
    assert "kept changing while the holdout was scored" in workspace.cli("run", code=3).stderr
