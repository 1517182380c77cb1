"""A gain does not hide the loss of each case's own fact, of one argument, or of another target."""

import json
import re

import pytest

from tests.support import parity
from tests.support.servers import completion


def number_in(call):
    return int(re.findall(r"Parcel (\d+)", call.text)[-1])


def rejections(workspace, *options):
    workspace.write("draft.txt", parity.BETTER)
    workspace.commit()
    said = workspace.cli("run", *options, "--candidate", "prompt=draft.txt").output
    manifest = workspace.json("out/manifest.json")
    assert (manifest["verdict"] == "proposed") != bool(manifest["constraints"]["reject_reasons"])
    return said if manifest["constraints"]["reject_reasons"] else ""


@pytest.mark.parametrize("loses", [True, False])
def test_checks_of_style_that_all_share_do_not_hide_each_case_s_own(workspace, model, loses):
    def answer(call):
        number = number_in(call)
        if parity.RULE not in call.text:
            return f"**Sorry**, it is in bay b{number}"
        return f"It is in bay {'c' if loses and number % 2 else 'b'}{number}"

    model.answer = answer
    workspace.write_cases(
        case | {"expected": None, "checks": [f"contains:b{n}", "not-icontains:sorry", "not-contains:**"]}
        for n, case in enumerate(parity.cases(20, 40, 60), 100)
    )
    assert ("`check = any that few cases share` falls from 100% to 50%" in rejections(workspace)) == loses


@pytest.mark.parametrize("loses", [True, False])
def test_the_other_arguments_of_a_call_do_not_hide_one(workspace, model, loses):
    def answer(call):
        number, is_draft = number_in(call), parity.RULE in call.text
        order = f"#{number}" if is_draft and loses and number % 2 else str(number)
        arguments = {"order": order, **dict.fromkeys("ab", f"x{number}" if is_draft else "?")}
        body = completion(call, None)
        function = {"name": "track", "arguments": json.dumps(arguments)}
        body["choices"][0]["message"]["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
        return body

    model.answer = answer
    workspace.write("tools.json", json.dumps([{"name": "track", "description": "Go.", "input_schema": {}}]))
    workspace.configure({"targets.triage.tools": "tools.json", "targets.triage.evals": "tool-call"})
    workspace.write_cases(
        case | {"expected": {"name": "track", "arguments": {"order": str(n), "a": f"x{n}", "b": f"x{n}"}}}
        for n, case in enumerate(parity.cases(20, 40, 60), 100)
    )
    assert ("`$.track.order is set` falls from 100% to 50%" in rejections(workspace)) == loses


@pytest.mark.parametrize(
    ("prompt", "harms", "is_rejected"),
    [("prompts/triage", True, True), ("prompts/triage", False, False), ("other.txt", True, False)],
)
def test_a_winner_is_held_to_another_target_with_the_same_prompt(
    workspace, model, prompt, harms, is_rejected
):
    def answer(call):
        if "Letter" not in call.text:
            return parity.answer(call)
        return "odd" if harms and parity.RULE in call.text else "no parcel"

    model.answer = answer
    workspace.write("other.txt", parity.BASELINE)
    letters = [
        case | {"input": case["input"].replace("Parcel", "Letter"), "expected": "no parcel"}
        for case in parity.cases()
    ]
    workspace.write_cases(letters, "letters.jsonl")
    workspace.configure(
        {"targets.letters": {"prompt": prompt, "evalset": "letters.jsonl", "optimize": False}}
    )
    said = rejections(workspace, "--target", "triage")
    assert ("on `letters`, which has the same prompt, it loses 100.0 points" in said) == is_rejected
    assert bool(workspace.ledger()) != is_rejected
    assert sum("Letter" in call.text for call in model.calls) == (32 if prompt == "prompts/triage" else 0)


@pytest.mark.parametrize(("split", "code"), [("holdout", 2), ("tuning", 0)])
def test_a_case_that_must_not_regress_is_never_left_out_in_silence(workspace, model, split, code):
    first, *others, last = parity.cases()
    marked = last | {"group": "g", "must_not_regress": True, "split": split}
    workspace.write_cases([first | {"group": "g"}, *others, marked])
    workspace.commit()
    said = workspace.cli("run", "--dry-run", code=code).output
    assert ("cases.jsonl:64: this case must not regress, but would not be scored" in said) == bool(code)


@pytest.mark.parametrize(
    ("reply", "finish", "intended", "is_rejected"),
    [
        ("I'm sorry, but I can't help with that.", "stop", [], True),
        ("Let me think about where parcel {} could", "length", [], True),
        ("I'm sorry, but I can't help with that.", "stop", ["one_answer"], False),
        ("Parcel {} waits in bay b{}, by the door.", "stop", [], False),
    ],
)
def test_no_gain_comes_from_not_answering_the_cases_that_failed(
    workspace, model, reply, finish, intended, is_rejected
):
    def answer(call):
        number = number_in(call)
        if number % 7 == 0 and parity.RULE in call.text:
            return completion(call, reply.format(number, number), finish)
        return f"Parcel {number} waits in bay b{number}" + (", guaranteed." if number % 7 == 0 else ".")

    model.answer = answer
    workspace.write_cases(case | {"expected": None} for case in parity.cases(20, 40, 100))
    grading = [{"type": "not-icontains", "value": "guaranteed"}]
    workspace.configure({"targets.triage.evals": grading, "targets.triage.intended": intended})
    assert ("replies that refuse or are cut off" in rejections(workspace)) == is_rejected


@pytest.mark.parametrize(("wish", "code"), [("Give all labels that apply.", 2), ("Give one label.", 0)])
def test_a_prompt_that_asks_for_several_labels_is_not_held_to_one(workspace, model, wish, code):
    model.answer = lambda call: "odd, even" if number_in(call) % 4 == 0 else parity.answer(call)
    workspace.write("prompts/triage/v1.txt", f"{parity.BASELINE}{wish}\n")
    workspace.write("draft.txt", parity.BETTER)
    workspace.commit()
    said = workspace.cli("run", "--candidate", "draft.txt", code=code).output
    assert ("4 of the baseline's 16 replies fail because they list several" in said) == bool(code)


def share_the_prompt(workspace, cases, **settings):
    workspace.write_cases(cases, "other.jsonl")
    workspace.configure({"targets.other": {"prompt": "prompts/triage", "evalset": "other.jsonl", **settings}})


def test_and_to_its_constraints_and_guarded_cases(workspace, model):
    share_the_prompt(workspace, parity.cases(), constraints={"banned": "digit"})
    assert 'same prompt, "digit" matches the banned pattern' in rejections(workspace, "--target", "triage")
    guarded = {"input": "Parcel 7 is lost", "expected": "even", "split": "tuning", "must_not_regress": True}
    share_the_prompt(workspace, [guarded, *parity.cases()])
    assert "same prompt, it does worse on 1 of the cases" in rejections(workspace, "--target", "triage")


def test_another_target_s_validation_scores_none_of_this_holdout(workspace, model):
    share_the_prompt(workspace, parity.cases(16, 32, 16))
    assert not rejections(workspace, "--target", "triage")
    assert sum("Parcel 140 " in call.text for call in model.calls) == 2


def test_its_guarded_cases_count_also_if_this_holdout_has_all_its_validation_cases(workspace, model):
    guarded = {"input": "Parcel 7 is lost", "expected": "even", "split": "tuning", "must_not_regress": True}
    share_the_prompt(workspace, [guarded, *parity.cases(32, 16, 16)])
    assert "same prompt, it does worse on 1 of the cases" in rejections(workspace, "--target", "triage")


def test_a_target_that_cannot_be_run_is_flagged(workspace, model):
    share_the_prompt(workspace, parity.cases(), evalset="missing.jsonl")
    assert not rejections(workspace, "--target", "triage")
    assert "**Another target has this prompt:** `other` could not be run" in workspace.read("out/pr_body.md")


@pytest.mark.parametrize("loses", [True, False])
def test_shared_words_do_not_hide_a_lost_negation(workspace, model, loses):
    def written(number, says_not):
        return f"The box p{number} is {'not ' * says_not}ready to go out to q{number}"

    def answer(call):
        number, is_draft = number_in(call), parity.RULE in call.text
        return written(number if is_draft else 0, number % 2 and not (is_draft and loses))

    model.answer = answer
    workspace.configure({"targets.triage.evals": "token-f1"})
    workspace.write_cases(
        case | {"expected": written(n, n % 2)} for n, case in enumerate(parity.cases(), 100)
    )
    assert ("recall of `answer has a negation` falls from 100% to 0%" in rejections(workspace)) == loses


@pytest.mark.parametrize("loses", [True, False])
@pytest.mark.parametrize(
    ("more", "trait"),
    [
        (" посылка пришла вчера вечером", "input in cyrillic script"),
        (" and so on" * 40, "300 characters or more"),
    ],
)
def test_a_mean_does_not_hide_the_inputs_of_one_script_or_length(workspace, model, more, trait, loses):
    def answer(call):
        number, is_draft = number_in(call), parity.RULE in call.text
        is_right = not (is_draft and loses) if number % 5 == 0 else is_draft
        return ("even", "odd")[(number + (not is_right)) % 2]

    model.answer = answer
    cases = enumerate(parity.cases(20, 40, 60), 100)
    workspace.write_cases(case | {"input": case["input"] + more * (n % 5 == 0)} for n, case in cases)
    assert (f"{trait}` falls from 100% to 0%" in rejections(workspace)) == loses


@pytest.mark.parametrize(("slip", "loses"), [("x", True), ("", False)])
def test_partial_credit_does_not_hide_that_no_reply_is_right_any_more(workspace, model, slip, loses):
    def answer(call):
        number = number_in(call)
        return (
            f"REFERENCE{number}{slip}"
            if parity.RULE in call.text
            else (f"REFERENCE{number}", "?")[number % 2]
        )

    model.answer = answer
    code = "def check(output, row):\n    return 1 if output == row['expected'] else 0.9 * ('R' in output)\n"
    workspace.write("checks.py", code)
    workspace.configure({"targets.triage.evals": {"type": "python", "value": "checks.py:check"}})
    workspace.write_cases(case | {"expected": f"REFERENCE{n}"} for n, case in enumerate(parity.cases(), 100))
    assert ("wholly right replies falls from 50% to 0%" in rejections(workspace)) == loses


@pytest.mark.parametrize("loses", [True, False])
def test_nor_do_shared_words_hide_wrong_numbers(workspace, model, loses):
    def answer(call):
        number = number_in(call)
        worded = f"The fee for this box is {25 if loses else number} euros"
        return worded if parity.RULE in call.text else f"Fee {number}"

    model.answer = answer
    workspace.configure({"targets.triage.evals": "rouge-l"})
    cases = enumerate(parity.cases(), 100)
    workspace.write_cases(case | {"expected": f"The fee for this box is {n} euros"} for n, case in cases)
    assert ("recall of `numbers in the answer` falls from 100% to 0%" in rejections(workspace)) == loses


def test_a_baseline_that_gives_one_label_of_each_set_is_searched_from(workspace, model):
    def tags(number):
        return [("even", "odd")[number % 2], ("north", "south", "west")[number % 3]]

    model.answer = lambda call: ", ".join(tags(number_in(call))[: 1 + (parity.RULE in call.text)])
    workspace.configure({"targets.triage.evals": "label-set"})
    workspace.write_cases(case | {"expected": tags(n)} for n, case in enumerate(parity.cases(), 100))
    assert not rejections(workspace)


@pytest.mark.parametrize("loses", [True, False])
def test_a_field_that_no_eval_grades_is_held_to_its_column(workspace, model, loses):
    def urgency(number):
        return "high" if number % 4 < 2 else "low"

    def answer(call):
        is_lost = loses and parity.RULE in call.text
        return json.dumps(
            {"kind": parity.answer(call), "urgency": "low" if is_lost else urgency(number_in(call))}
        )

    model.answer = answer
    workspace.configure(
        {"targets.triage.evals": {"type": "equals", "extract": {"path": "kind", "only": "output"}}}
    )
    workspace.write_cases(case | {"urgency": urgency(n)} for n, case in enumerate(parity.cases(), 100))
    assert ("its `$.urgency` no longer agrees with that column" in rejections(workspace)) == loses


@pytest.mark.parametrize(
    ("more", "is_offered"),
    [
        ("Reply with odd, even or escalate.", True),
        ("One of: `odd`, `escalate`, `even`", True),
        ("- odd: not even\n- even\n- escalate: for threats", True),
        ("- odd: not even\n- even\n## Rules\n- escalate: never", False),
        ("- odd: not even\n- even\n- Output: one word", False),
        ("Reply with odd, even, if you can.", False),
        ("- Be brief.\n- escalate", False),
    ],
)
def test_a_label_that_no_case_expects_is_not_dropped(workspace, model, more, is_offered):
    workspace.write("prompts/triage/v1.txt", f"{parity.BASELINE}{more}\n")
    workspace.write("draft.txt", parity.BETTER)
    workspace.commit()
    said = workspace.cli("run", "--candidate", "draft.txt", code=2 if is_offered else 0).output
    assert ("it no longer offers `escalate`" in said) == is_offered
    if is_offered:
        workspace.cli("run")
        assert "lost_label" in workspace.json("out/manifest.json")["constraints"]["reject_reasons"]
