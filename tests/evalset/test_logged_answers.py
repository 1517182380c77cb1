"""What a log shows to be a model's reply is not taken for the truth."""

import pytest

from tests.evalset.test_grouping import sentence

LIVE = "Name the desk for the message: north or south."


def rows_of(cells):
    return [cells(sentence(n), ("north", "south")[n % 2]) for n in range(60)]


def chat(text, reply):
    return [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]


@pytest.mark.parametrize(
    ("column", "sign"), [("answer", "completion_tokens"), ("intent", "intent_confidence")]
)
def test_a_column_beside_what_is_logged_of_a_reply_must_be_named(load, column, sign):
    rows = rows_of(lambda text, reply: {"text": text, column: reply, sign: 2})
    assert f"beside `{sign}`, `{column}` is likely what a model once said" in load.refusal(rows, prompt=LIVE)
    assert not load.refusal(rows, prompt=LIVE, columns={"expected": column})


@pytest.mark.parametrize(("name", "is_refused"), [("usage", True), ("__usage", False)])
def test_so_is_the_last_reply_of_a_logged_chat(load, name, is_refused):
    rows = rows_of(lambda text, reply: {"messages": chat(text, reply), name: {"total_tokens": 80}})
    assert ("beside `usage.total_tokens`" in load.refusal(rows, prompt=LIVE)) == is_refused


@pytest.mark.parametrize(
    "cells",
    [
        lambda text, reply: {"text": text, "label": reply, "label_confidence": 1},
        lambda text, reply: {"text": text, "answer": reply, "output": "north", "finish_reason": "stop"},
        lambda text, reply: {"messages": chat(text, "north"), "expected": reply, "finish_reason": "stop"},
    ],
    ids=["a person's label", "the reply has a column", "the answer has one"],
)
def test_an_answer_that_stands_apart_from_the_reply_is_taken(load, cells):
    assert not load.refusal(rows_of(cells), prompt=LIVE)
