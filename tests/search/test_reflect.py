import json

import pytest

from tests.support import parity
from tests.support.servers import use_arena

EXAMPLES = [("A crate marked 48 came in", "even"), ("Box 7 is at the door", "odd")]


def search(workspace, changes=None, seeds="7"):
    workspace.configure(changes or {})
    return workspace.cli("run", "--search-only", "--seeds", seeds)


def proposing(model, reply, task=parity.answer):
    model.answer = lambda call: reply if call.model == "proposer" else task(call)


def with_examples(instructions, examples):
    lines = "\n".join(json.dumps({"input": given, "output": answer}) for given, answer in examples)
    return f"```\n{instructions}```\n<written_examples>\n{lines}\n</written_examples>"


def parity_of(call):
    return ("even", "odd")[int(call.messages[-1]["content"].split()[1]) % 2]


def taught_by_examples(call):
    return parity_of(call) if EXAMPLES[0][0] in call.text else "even"


def test_the_first_request_shows_the_task_whole_and_only_tuning_cases(workspace, model):
    workspace.write_cases(cases := parity.cases(tuning=96))
    search(workspace)
    request = next(call.text for call in model.calls_to("proposer") if "way of working" in call.text)
    assert request.count("<instructions>\n" + parity.BASELINE + "</instructions>") == 1
    failures, successes = request.split("It got these right:")
    assert failures.count("Input: Parcel") >= 24 and failures.count("<case>") == 1
    assert successes.count("Input: Parcel") >= 12
    wanted = failures.count("Input: Parcel")
    assert f"odd: {wanted}, 0, 0" in request
    told = "\n".join(call.text for call in model.calls_to("proposer"))
    assert not any(case["input"] in told for case in cases if case["split"] != "tuning")


def test_written_examples_are_a_transcript_in_a_text_and_the_candidate_verifies(workspace, model):
    proposing(model, with_examples(parity.BASELINE, EXAMPLES), taught_by_examples)
    workspace.cli("run")
    turns = "\n\n".join(f"user\n{given}\nassistant\n{answer}" for given, answer in EXAMPLES)
    assert (
        workspace.read("out/winner.txt") == f"{parity.BASELINE.strip()}\n\n<examples>\n{turns}\n</examples>\n"
    )
    workspace.cli("open-pr", "--branch-only")
    workspace.cli(
        "verify", "--base", "main", "--head", f"origin/opt/{workspace.json('out/manifest.json')['run_id']}"
    )


def test_json_answers_are_shown_as_they_must_end_and_so_is_the_answer_for_nothing(workspace, model):
    def answer_to(given):
        number = int(given.split()[1])
        return json.dumps({"parcel": number} if number % 2 else {})

    def task(call):
        given = call.messages[-1]["content"]
        return answer_to(given) if "assistant\n{} \n" in call.text else f'{{"parcel": {given.split()[1]}}}'

    workspace.write_cases({**case, "expected": answer_to(case["input"])} for case in parity.cases())
    workspace.write("prompts/triage/v1.txt", live := "Extract the parcel as JSON.\n")
    examples = [("A crate marked 48 came in", "{}"), ("Box 7 is at the door", '{"parcel": 7}')]
    proposing(model, with_examples(f"{live}\nFor an even one, reply:\n{{}}\n", examples), task)
    workspace.configure({"targets.triage.evals": ["json-match"]})
    workspace.commit("Extract parcels")
    workspace.cli("run")
    assert "of them expect {} alone" in model.calls_to("proposer")[0].text
    ending = '{"parcel": 7} \n</examples>\n\nFor an even one, reply:\n{}\n'
    assert workspace.read("out/winner.txt").endswith(ending)
    workspace.cli("open-pr", "--branch-only")
    workspace.cli(
        "verify", "--base", "main", "--head", f"origin/opt/{workspace.json('out/manifest.json')['run_id']}"
    )


def test_a_refinement_is_shown_every_case_that_the_new_examples_broke(workspace, model):
    def is_broken(given):
        return given.split()[1].endswith("4")

    def task(call):
        is_misled = EXAMPLES[0][0] in call.text and is_broken(call.messages[-1]["content"])
        return "odd" if is_misled else taught_by_examples(call)

    workspace.write_cases(cases := parity.cases(tuning=120))
    proposing(model, with_examples(parity.BASELINE, EXAMPLES), task)
    search(workspace, {"search.budget.calls": 600})
    opening, refinement, *_ = model.calls_to("proposer")
    assert "way of working" in opening.text and "of them expect" not in opening.text
    failures = refinement.text.split("It got these right:")[0]
    broken = [case["input"] for case in cases if case["split"] == "tuning" and is_broken(case["input"])]
    assert len(broken) == 12 and all(each in failures for each in broken)


def test_written_examples_are_turns_in_a_message_list_and_can_be_turned_off(workspace, model):
    turns = [{"role": "system", "content": "Odd or even?"}, {"role": "user", "content": "{{input}}"}]
    workspace.write("p.json", json.dumps(turns))
    proposing(model, with_examples("Odd or even?\n", EXAMPLES), taught_by_examples)
    search(workspace, {"targets.triage.prompt": "p.json"})
    assert [turn["content"] for turn in workspace.json("out/winner.json")[1:-1]] == [
        *EXAMPLES[0],
        *EXAMPLES[1],
    ]
    search(workspace, {"targets.triage.written_examples": 0})
    assert workspace.json("out/winner.json") == turns


@pytest.mark.parametrize(
    "copy",
    [
        "Parcel 101 has arrived",
        "parcel 117 has arrived!",
        "Parcel 103 has now arrived",
        "A crate for Odile Marchetti, number 5",
        "Write to kim@example.invalid about crate 5",
        "We guarantee crate 5",
    ],
)
def test_an_example_that_copies_a_case_or_is_banned_is_left_out(workspace, model, copy):
    cases = parity.cases()
    cases[5]["input"] += " for Odile Marchetti, kim@example.invalid"
    workspace.write_cases(cases)
    proposing(model, with_examples(parity.BASELINE, [(copy, "odd"), *EXAMPLES]), taught_by_examples)
    search(workspace, {"targets.triage.constraints.banned": "guarantee"})
    assert workspace.read("out/winner.txt").count("\nassistant\n") == 2
    assert not any(copy in call.messages[0]["content"] for call in model.calls_to("task"))


def test_the_outcome_says_when_a_message_list_would_do_better(workspace, model):
    def task(call):
        is_helped = EXAMPLES[0][0] in call.text and int(call.messages[-1]["content"].split()[1]) % 4 == 1
        return parity_of(call) if len(call.messages) > 2 or is_helped else "even"

    workspace.write_cases(parity.cases(tuning=48))
    proposing(model, with_examples(parity.BASELINE, EXAMPLES), task)
    assert "as a list of messages" in search(workspace).stdout
    assert "<examples>" in workspace.read("out/winner.txt")
    proposing(model, with_examples(parity.BASELINE, EXAMPLES), taught_by_examples)
    assert "as a list of messages" not in search(workspace).stdout


def test_the_proposer_is_told_when_its_change_broke_the_format(workspace, model):
    proposing(
        model,
        f"{parity.BASELINE}\nExplain yourself.",
        lambda call: "Well, even" if "Explain" in call.text else "even",
    )
    search(workspace)
    assert (
        "IT BROKE THE FORMAT: 16 outputs were not just one of the expected answers"
        in model.calls_to("proposer")[-1].text
    )
    assert workspace.read("out/winner.txt") == parity.BASELINE


def test_a_winner_that_grew_is_shortened(workspace, model):
    def answer(call):
        if call.model != "proposer":
            return parity.answer(call)
        return (
            parity.BETTER if "much shorter" in call.text else parity.BETTER.strip() + " Take your time." * 40
        )

    model.answer = answer
    search(workspace)
    assert workspace.read("out/winner.txt") == parity.BETTER


def test_a_long_prompt_is_edited_in_place(workspace, model):
    rules = "".join(f"- House rule {n}: be exact.\n" for n in range(100))
    workspace.write("prompts/triage/v1.txt", baseline := f"{parity.BASELINE}<rules>\n{rules}</rules>\n")
    old = "- House rule 50: be exact."
    proposing(model, f"<edit>\n<old>{old}</old>\n<new>{old}\n- {parity.RULE}</new>\n</edit>")
    search(workspace)
    assert "<edit>" in model.calls_to("proposer")[0].text
    assert workspace.read("out/winner.txt") == baseline.replace(old, f"{old}\n- {parity.RULE}")


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_bullets_added_inside_tags_stay_there(workspace, model, gap):
    def prompt(*bullets):
        rules = "\n".join(["<rules>", "- Be exact.", "- One word.", *bullets, "</rules>"])
        return gap.join([f"<role>\n{parity.BASELINE}</role>", rules, "<format>Lower case.</format>\n"])

    workspace.write("prompts/triage/v1.txt", prompt())
    proposing(model, f"```\n{prompt('- Think hard.', f'- {parity.RULE}', '- Be kind.')}```")
    search(workspace)
    assert workspace.read("out/winner.txt") == prompt(f"- {parity.RULE}")


def test_a_proposal_that_leaves_a_tag_open_is_rejected(workspace, model):
    workspace.write("prompts/triage/v1.txt", baseline := f"<rules>\n{parity.BASELINE}</rules>\n")
    proposing(model, f"{baseline}{parity.RULE}\n</rules>")
    search(workspace)
    assert set(workspace.json("out/manifest.json")["constraints"]["reject_reasons"]) == {"structure"}


@pytest.mark.parametrize("helps", [True, False])
def test_swapping_two_paragraphs_is_a_change_and_is_judged(workspace, model, helps):
    good, bad = f"{parity.BASELINE}\nBe brief.\n", f"Be brief.\n\n{parity.BASELINE}"
    workspace.write("prompts/triage/v1.txt", bad if helps else good)

    def task(call):
        is_hard = call.messages[-1]["content"].split()[1].endswith(("0", "5"))
        return parity_of(call) if is_hard != call.text.startswith("Say") else "unsure"

    proposing(model, good if helps else bad, task)
    search(workspace)
    assert workspace.read("out/winner.txt") == good


@pytest.mark.parametrize("split", ["tuning", "validation"])
def test_a_broken_guard_is_shown_to_the_proposer_if_it_may_be_and_named_in_the_outcome(
    workspace, model, split
):
    guard = {"input": "Parcel 901 has arrived", "expected": "even", "split": split, "must_not_regress": True}
    workspace.write_cases([*parity.cases(), guard])
    said = search(workspace).stdout
    last = model.calls_to("proposer")[-1].text
    assert ("Input: Parcel 901 has arrived\nOutput: odd" in last) == (split == "tuning")
    assert "no seed beat the baseline" not in said
    assert "must not regress" in said


def test_a_winner_that_does_worse_on_validation_is_not_handed_back(workspace, model):
    def task(call):
        is_tuning = int(call.messages[-1]["content"].split()[1]) < 116
        return parity.answer(call) if is_tuning or parity.RULE not in call.text else "unsure"

    proposing(model, parity.BETTER, task)
    search(workspace)
    assert workspace.read("out/winner.txt") == parity.BASELINE


def test_seeds_pay_once_between_them_for_the_baselines_failures(workspace, model):
    proposing(model, parity.BASELINE)
    search(workspace, seeds="7,13")
    paid = [seed["calls"] for seed in workspace.json("out/status.json")["seeds"]]
    assert sum(paid) == len(model.calls) - 16


def test_an_edit_that_gains_nothing_on_its_own_cases_is_undone_before_the_race(workspace, model):
    topics = ("amber refund", "jade parcel", "ivory login", "olive invoice", "cobalt plan", "scarlet router")
    workspace.write_cases(
        {
            "input": f"About my {topic}, case {n}",
            "expected": topic[0],
            "split": ("tuning", "validation")[n % 2],
        }
        for topic in topics
        for n in range(40)
    )
    right, wrong = "Answer a for the amber refund.", "Answer a for the jade parcel."

    def task(call):
        topic = call.messages[-1]["content"].removeprefix("About my ").partition(",")[0]
        return "a" if topic in call.messages[0]["content"] else "unsure"

    proposing(model, f"{parity.BASELINE}\n{right}\n\n{wrong}", task)
    search(workspace)
    assert workspace.read("out/winner.txt") == f"{parity.BASELINE}\n{right}\n"
    met = [call.messages[-1]["content"] for call in model.calls_to("task") if wrong in call.text]
    assert met and all("amber refund" in each or "jade parcel" in each for each in met)


def test_a_dollar_cap_is_used_and_not_left_over_for_a_proposal_that_the_meter_refuses(workspace, arena):
    use_arena(workspace, arena, {"search.budget.usd": 0.055})
    search(workspace)
    assert 0.04 < arena.usage["usd"] <= 0.055


def test_the_first_request_shows_the_answers_of_unscored_cases_but_for_a_races_worth(workspace, model):
    workspace.write_cases(cases := parity.cases(tuning=180))
    search(workspace, {"search.budget.calls": 900})
    first = model.calls.index(model.calls_to("proposer")[0])
    scored = {call.messages[-1]["content"] for call in model.calls[:first]}
    unscored = [case for case in cases if case["split"] == "tuning" and case["input"] not in scored]
    groups = model.calls[first].text.split("More cases of the task:")[1].split("</case>")
    shown = [case for case in unscored if case["input"] in model.calls[first].text]
    assert shown and len(unscored) - len(shown) == 48
    for case in shown:
        assert any(case["input"] in each and f"Expected: {case['expected']}" in each for each in groups)


def test_a_rewrite_that_fits_only_the_cases_that_were_read_loses_to_its_examples(workspace, model):
    def task(call):
        given = call.messages[-1]["content"]
        if "Learn them by heart." in call.text:
            return parity_of(call) if given in model.calls_to("proposer")[0].text else "even"
        is_taught = EXAMPLES[0][0] in call.text and not given.split()[1].endswith("7")
        return parity_of(call) if is_taught else "even"

    workspace.write_cases(parity.cases(tuning=120))
    proposing(model, with_examples("Learn them by heart.\n\nDo not explain.\n", EXAMPLES), task)
    search(workspace, {"search.budget.calls": 600})
    winner = workspace.read("out/winner.txt")
    assert winner.startswith(f"{parity.BASELINE.strip()}\n\n<examples>")
    assert winner.endswith("</examples>\n\nDo not explain.\n")


def test_small_changes_are_gathered_and_raced_once_also_for_the_commonest_kind(workspace, model):
    sizes = {"amber refund": 90, "jade parcel": 30, "ivory login": 30, "olive invoice": 90}
    workspace.write_cases(
        {
            "input": f"About my {topic}, case {n}",
            "expected": topic[0],
            "split": ("tuning", "validation")[n % 2],
        }
        for topic, size in sizes.items()
        for n in range(size)
    )
    rules = [f"Mind the {topic}." for topic in ("amber refund", "jade parcel", "ivory login")]

    def answer(call):
        if call.model == "proposer":
            current = call.text.split("<instructions>")[1].split("</instructions>")[0]
            return f"{current}\n{next((rule for rule in rules if rule not in current), '')}\n\nBe kind."
        topic = call.messages[-1]["content"].removeprefix("About my ").partition(",")[0]
        return topic[0] if topic in call.messages[0]["content"] else "unsure"

    model.answer = answer
    search(workspace)
    assert workspace.read("out/winner.txt") == "\n\n".join([parity.BASELINE.strip(), *rules]) + "\n"
    leaders = {
        t["trial"] for t in workspace.json_lines("out/trials.jsonl") if t["fate"] in ("accepted", "winner")
    }
    assert len(leaders) == 1


def test_a_new_last_paragraph_follows_the_examples(workspace, model):
    def task(call):
        return (
            taught_by_examples(call)
            if call.messages[0]["content"].strip().endswith("Do not explain.")
            else "even"
        )

    proposing(model, with_examples(f"{parity.BASELINE}\nDo not explain.\n", EXAMPLES), task)
    search(workspace)
    assert workspace.read("out/winner.txt").endswith("odd\n</examples>\n\nDo not explain.\n")


def test_a_small_budget_is_not_spent_on_one_set_of_examples_after_another(workspace, model):
    def answer(call):
        if call.model == "proposer":
            further = (f"We count {len(model.calls_to('proposer')) * 2} crates", "even")
            return with_examples(parity.BASELINE, [*EXAMPLES, further])
        return "unsure" if call.messages[-1]["content"].split()[1].endswith("7") else taught_by_examples(call)

    workspace.write_cases(parity.cases(tuning=96))
    model.answer = answer
    search(workspace, {"search.budget.calls": 450})
    trials = {each["trial"]: each for each in workspace.json_lines("out/trials.jsonl")}
    (winner,) = (each for each in trials.values() if each["fate"] == "winner")
    refinements = [
        t for t in trials.values() if t["parents"] == [winner["trial"]] and t["origin"] == "proposal"
    ]
    assert [len(each["results"]) <= 48 for each in refinements] == [True]
    assert len(model.calls) < 350


@pytest.mark.parametrize(("fixed", "refinements"), [(("07", "17"), 1), (("7", "9"), 2)])
def test_on_a_small_budget_only_more_than_a_slight_gain_buys_another_round(
    workspace, model, fixed, refinements
):
    further = ("We count 31 crates", "odd")

    def answer(call):
        if call.model == "proposer":
            return with_examples(
                parity.BASELINE, [*EXAMPLES, further] if "Fix the" in call.text else EXAMPLES
            )
        failing = ("01", "11") if further[0] in call.text else ("01", "11", *fixed)
        return (
            "even" if call.messages[-1]["content"].split()[1].endswith(failing) else taught_by_examples(call)
        )

    workspace.write_cases(parity.cases(tuning=48))
    model.answer = answer
    search(workspace, {"search.budget.calls": 420})
    assert further[0] in workspace.read("out/winner.txt")
    asked = sum("Fix the commonest" in call.text for call in model.calls_to("proposer"))
    assert min(asked, 2) == refinements


def test_other_examples_for_a_prompt_that_has_some_bring_no_second_closing(workspace, model):
    live = f"{parity.BASELINE}\n<examples>\nuser\nA box of 2\nassistant\neven\n</examples>\n\nOne word.\n"
    workspace.write("prompts/triage/v1.txt", live)
    proposing(model, with_examples("Is it odd or even?\n\nDo not explain.\n", EXAMPLES), taught_by_examples)
    search(workspace)
    (alone,) = {
        t["prompt"] for t in workspace.json_lines("out/trials.jsonl") if t["origin"] == "examples alone"
    }
    assert alone.endswith("odd\n</examples>\n\nOne word.\n") and "Do not explain." not in alone


@pytest.mark.parametrize(("failing", "calls"), [(("3", "7"), range(5, 13)), (("107", "117"), [0])])
def test_a_message_list_that_fixes_nothing_meets_only_the_winners_failures(workspace, model, failing, calls):
    def task(call):
        is_hard = call.messages[-1]["content"].split()[1].endswith(failing)
        return "unsure" if is_hard else taught_by_examples(call)

    workspace.write_cases(parity.cases(tuning=48))
    proposing(model, with_examples(parity.BASELINE, EXAMPLES), task)
    search(workspace)
    met = [call.messages[-1]["content"] for call in model.calls_to("task") if len(call.messages) > 2]
    assert len(met) in calls and all(each.split()[1].endswith(failing) for each in met)


@pytest.mark.parametrize(
    ("reply", "is_kept"),
    [
        ("I cannot help.", False),
        ("We have noted: {given}", False),
        ("It left depot D{number} in van V{number}.", True),
    ],
)
def test_one_reply_to_every_case_does_not_win_on_checks_of_what_must_not_be_said(
    workspace, model, reply, is_kept
):
    def task(call):
        given = call.messages[-1]["content"]
        return (
            reply.format(given=given, number=given.split()[1])
            if parity.RULE in call.text
            else f"A refund is due: {given}"
        )

    workspace.write_cases({"input": each["input"], "split": each["split"]} for each in parity.cases())
    proposing(model, parity.BETTER, task)
    search(workspace, {"targets.triage.evals": [{"type": "not-icontains", "value": "refund"}]})
    assert workspace.read("out/winner.txt") == (parity.BETTER if is_kept else parity.BASELINE)
