"""An application gets whole chats and every column, so those may hold neither the prompt nor the answer."""

import pytest

from tests.evalset.test_grouping import sentence

LIVE = "Name the desk that should handle the message: north or south."


def refusal(load, cells, returned, **settings):
    rows = [{"input": sentence(n), "expected": ("north", "south")[n % 2]} for n in range(90)]
    load.write("app.py", f"def answer(prompt, row):\n    return ask(prompt, {returned})\n")
    return load.refusal(
        [row | cells(n, row) for n, row in enumerate(rows)],
        prompt=LIVE,
        application={"function": "app.py:answer"},
        **settings,
    )


def logged_with(system):
    return lambda n, row: {
        "input": [{"role": "system", "content": system}, {"role": "user", "content": row["input"]}]
    }


@pytest.mark.parametrize("system", [LIVE, "Name the desk for the message: north or south. Be brief."])
def test_a_chat_that_holds_the_prompt_is_refused(load, system):
    assert "is a version of your prompt" in refusal(load, logged_with(system), '*row["input"]')
    assert not refusal(load, logged_with(system), '*row["input"]', intended="logged_prompt")


@pytest.mark.parametrize(
    ("system", "returned"),
    [
        ("This customer has a gold card.", '*row["input"]'),
        (LIVE, 'row["input"][-1]'),
        (LIVE, '[m for m in row["input"] if m["role"] != "system"]'),
    ],
)
def test_another_system_message_or_one_that_is_dropped_is_allowed(load, system, returned):
    assert not refusal(load, logged_with(system), returned)


def noted(n, row):
    return {"resolution": f"Passed on to the {row['expected']} desk." if n % 5 else "Closed."}


@pytest.mark.parametrize("returned", ["json.dumps(row)", 'row["resolution"]', "prompt.format(**row)"])
def test_a_note_that_names_the_answer_is_refused(load, returned):
    assert "`resolution` names the answer" in refusal(load, noted, returned)
    assert not refusal(load, noted, returned, intended="copying")


def test_a_note_that_is_not_sent_or_is_often_wrong_is_allowed(load):
    assert not refusal(load, noted, 'row["input"]')
    guessed = {"resolution": "They first wrote to the north desk."}
    assert not refusal(load, lambda n, row: noted(n, row) if n % 3 else guessed, "json.dumps(row)")
