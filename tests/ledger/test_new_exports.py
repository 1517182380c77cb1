"""A seen case stays seen when its file is exported again with shorter or longer texts, or with other rows."""

import re

import pytest

from promptsearch.config.project import open_project
from promptsearch.evalset.unseal import unseal
from promptsearch.target import load_target
from tests.evalset.test_grouping import sentence

FAMILIES = 120


def subject(n):
    return sentence(f"subject {n}", 4)


def body(n):
    return sentence(f"body {n}", 40)


def left_out_and_seen(workspace, first, second):
    """Logs a search on the `first` rows. Of the `second`, counts the holdout cases left out, and the seen ones."""

    def evalset_of(rows_of):
        rows = [{"expected": "abcd"[n % 4], "__n": n} | row for n in range(FAMILIES) for row in rows_of(n)]
        workspace.write_cases(rows)
        workspace.commit()
        return load_target(open_project(workspace.root / "search.yaml"), "triage").evalset

    seen = {case.row["__n"] for case in evalset_of(first).seen}
    workspace.cli("matrix")
    holdout = unseal(evalset_of(second).holdout)
    left_out = re.search(r"(\d+) left out", workspace.cli("ledger").output)[1]
    return int(left_out), sum(case.row["__n"] in seen for case in holdout)


def chat(n):
    turns = zip(("user", "assistant", "user"), (subject(n), "Tell me more.", body(n)), strict=True)
    return [{"role": role, "content": text} for role, text in turns]


SHORT_AND_LONG = {
    "a body below": (subject, lambda n: f"{subject(n)}\n\n{body(n)}"),
    "a quoted email": (subject, lambda n: f"{subject(n)}\n\nOn Monday, Support wrote:\n> {body(n)}"),
    "a second sentence": (lambda n: f"{subject(n)}?", lambda n: f"{subject(n)}? {body(n)}"),
    "a preview": (lambda n: f"{body(n)[:80]}...", body),
    "an email around it": (
        body,
        lambda n: f"Subject: {subject(n)}\n\nHi, {body(n)} Thanks, Sam\n\n{sentence('legal', 30)}",
    ),
    "a chat": (subject, chat),
}


@pytest.mark.parametrize("order", [1, -1], ids=["grown", "cut"])
@pytest.mark.parametrize("texts", SHORT_AND_LONG.values(), ids=SHORT_AND_LONG)
def test_a_seen_case_is_known_after_its_text_has_grown_or_was_cut(workspace, model, texts, order):
    first, second = texts[::order]
    left_out, seen = left_out_and_seen(
        workspace, lambda n: [{"input": first(n)}], lambda n: [{"input": second(n)}]
    )
    assert left_out == seen > 10


def two_rows(export, cells):
    return lambda n: [{"input": sentence(f"{export}/{n}/{k}"), **cells(n)} for k in range(2)]


TIES = {
    "conversation_id": lambda n: {"conversation_id": f"c{n}"},
    "seed_id": lambda n: {"seed_id": 1000 + n},
    "context": lambda n: {"context": body(n)},
}


@pytest.mark.parametrize("cells", TIES.values(), ids=TIES)
def test_a_seen_cluster_is_known_after_its_rows_were_replaced(workspace, model, cells):
    workspace.write("prompts/triage/v1.txt", "Sort it. {{context}}" if "context" in cells(0) else "Sort it.")
    left_out, seen = left_out_and_seen(workspace, two_rows(1, cells), two_rows(2, cells))
    assert left_out == seen > 10


def test_ids_that_have_come_to_name_other_conversations_leave_nothing_out(workspace, model):
    second = two_rows(2, lambda n: {"conversation_id": f"c{n}", "expected": "abcd"[n // 4 % 4]})
    left_out, with_a_seen_id = left_out_and_seen(workspace, two_rows(1, TIES["conversation_id"]), second)
    assert left_out == 0 < with_a_seen_id


def test_texts_that_only_open_alike_leave_nothing_out(workspace, model):
    first, second = (
        lambda n, k=k: [{"input": f"{sentence(n % 10, 12)}.\n{sentence(f'{k}/{n}', 30)}"}] for k in (1, 2)
    )
    left_out, _ = left_out_and_seen(workspace, first, second)
    assert left_out == 0
