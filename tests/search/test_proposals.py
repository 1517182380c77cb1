import itertools

import pytest

from promptsearch.search.proposal_reply import extract_instructions, read_reply
from tests.support import parity

NESTED = 'Reply as:\n\n```json\n{"label": ""}\n```\n\nNothing else.'


@pytest.mark.parametrize(
    ("reply", "instructions"),
    [
        (f"Sure! Here it is:\n\n```plaintext\n{NESTED}\n```\nHope that helps.", NESTED),
        (f"````\n{NESTED}\n````", NESTED),
        (NESTED, NESTED),
        ("Sort it.", "Sort it."),
        ("Here:\n<instructions>\nSort it.\n</instructions>", "Sort it."),
        ("```\n<instructions>\nSort it.\n</instructions>\n```", "Sort it."),
        ("It answered:\n```\nno\n```\nSo I suggest:\n```text\nSort it by size.\n```", "Sort it by size."),
        ("```text\nSort it.```", "Sort it."),
        ("```\r\nSort it.\r\n```\r\n", "Sort it."),
        ("```\nSort it.", "Sort it."),
    ],
)
def test_only_the_wrapper_is_removed(reply, instructions):
    assert extract_instructions(reply, "Reply as:\n\nplain text") == instructions


def test_a_proposer_that_repeats_itself_is_scored_once_and_the_seed_says_why(workspace, model):
    model.answer = lambda call: "Say odd or even." if call.model == "proposer" else "even"
    result = workspace.cli("run", "--search-only", "--seeds", "7")
    asked = [call.text for call in model.calls_to("task")]
    assert len(asked) == len(set(asked))
    assert [trial["fate"] for trial in workspace.json_lines("out/trials.jsonl")].count("dropped") == 1
    assert "repeats trial 1" in result.output


def test_repeats_are_separate_calls_and_seeds_get_their_own_proposals(workspace, model):
    numbers = itertools.count()
    model.answer = lambda call: f"Rule {next(numbers)}." if call.model == "proposer" else "even"
    workspace.configure({"search.repeats": 3, "search.trials": 1})
    workspace.cli("run", "--search-only")
    assert [call.text for call in model.calls].count(f"{parity.BASELINE}\nParcel 120 has arrived") == 3
    assert len({call.body["seed"] for call in model.calls_to("proposer")}) == 3
    assert len({trial["prompt"] for trial in workspace.json_lines("out/trials.jsonl")}) == 1 + 3


def test_results_are_keyed_by_content_and_not_by_id(workspace, model):
    workspace.write_cases([{**case, "id": n % 16} for n, case in enumerate(parity.cases())])
    workspace.cli("run", "--search-only")
    baseline = workspace.json_lines("out/trials.jsonl")[0]
    assert len({result["case"] for result in baseline["results"]}) == 32
    assert workspace.read("out/winner.txt") == parity.BETTER


def test_excerpts_of_large_cases_are_bounded_and_the_prompt_is_never_cut(workspace, model):
    prompt = parity.BASELINE + "".join(f"\nHouse rule {n}: be exact.\n" for n in range(400))
    workspace.write("prompts/triage/v1.txt", prompt)
    workspace.write_cases([{**case, "input": "x" * 50_000 + " " + case["input"]} for case in parity.cases()])
    workspace.configure({"search.budget.usd": 20, "search.trials": 1})
    workspace.cli("run", "--search-only", "--seeds", "7")
    (request,) = model.edit_requests
    assert prompt.strip() in request.text
    assert len(request.text) < len(prompt) + 10_000
    assert "has arrived" in request.text


def test_another_language_stays_unescaped_in_requests_files_and_the_pull_request(workspace, model):
    rule = "只看最后一位数字，très simple。"
    workspace.write("prompts/triage/v1.txt", "包裹编号是奇数还是偶数？\n")
    workspace.write_cases([{**case, "input": f"{case['input']} 已到达"} for case in parity.cases()])
    workspace.commit()

    def answer(call):
        if call.model == "proposer":
            return f"包裹编号是奇数还是偶数？\n\n{rule}"
        return ("even", "odd")[rule in call.text and int(call.text.split()[-4]) % 2]

    model.answer = answer
    workspace.cli("run")
    assert "已到达" in model.calls_to("proposer")[0].text
    for name in ("winner.txt", "trials.jsonl", "pr_body.md", "manifest.json"):
        assert rule in workspace.read(f"out/{name}")


@pytest.mark.parametrize(
    ("reply", "instructions", "examples"),
    [
        (
            '```\nNew.\n```\n<written_examples>\n{"input": "a", "output": "b"}\n</written_examples>',
            "New.",
            [("a", "b")],
        ),
        (
            '```\nNew.\n```\n```json\n<written_examples>[{"input": "a", "output": {"n": 1}}]</written_examples>\n```',
            "New.",
            [("a", '{"n": 1}')],
        ),
        (
            '```\nNew.\n<written_examples>\n{"input": "a", "output": "b"}\n{"input": \n</written_examples>\n```',
            "New.",
            [("a", "b")],
        ),
        (
            'Only these:\n<written_examples>{"input": "a", "output": "b"}</written_examples>',
            "One.\n\n- two\n- too",
            [("a", "b")],
        ),
        ('```\nNew.\n```\n<written_examples>\n{"input": "a", "output": "b"}', "New.", [("a", "b")]),
        ('```\nNew.\n<written_examples>\n{"input": "a", "output": "b"}\n```', "New.", [("a", "b")]),
        ("No <written_examples> are needed.\n```\nNew.\n```", "New.", None),
        ("<edit><old>- two</old><new></new></edit>", "One.\n\n- too", None),
        ("<edit>\n<old>One. - two</old>\n<new>Uno.\n- dos</new>\n</edit>", "Uno.\n- dos\n- too", None),
    ],
)
def test_a_reply_may_hold_edits_and_examples(reply, instructions, examples):
    assert read_reply(reply, "One.\n\n- two\n- too") == (instructions, examples, None)


@pytest.mark.parametrize(("old", "times"), [("- t", 2), ("three", 0)])
def test_an_edit_must_name_one_place(old, times):
    draft = read_reply(f"<edit><old>{old}</old><new>x</new></edit>", "One.\n\n- two\n- too")
    assert f"stands {times} times" in draft.rejection.detail
