"""Edited copies of short texts are one cluster, and short texts that only share a topic are not."""

import itertools
import random
from urllib.parse import quote, quote_plus

import pytest

from benchmarks.edited_copies import EDITS, copied_rows, two_typos
from promptsearch.config.project import open_project
from promptsearch.target import load_target
from tests.evalset.test_forms import rows_of as form_rows
from tests.evalset.test_grouping import assert_one_cluster_and_split_each, sentence
from tests.support.servers import ScriptedModel, serving, use_server


def rows_of(edit, originals, times, others=0):
    texts = [sentence(n, 7) for n in range(originals + others)]
    return list(copied_rows(texts, edit, originals, times, random.Random(0)))


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize(
    ("originals", "times", "others"), [(80, 5, 0), (200, 2, 0), (24, 60, 0), (30, 5, 350), (40, 2, 300)]
)
def test_edited_copies_share_a_split_and_a_cluster(load, edit, originals, times, others):
    evalset = load.target(rows_of(edit, originals, times, others)).evalset
    assert_one_cluster_and_split_each(evalset, originals + others)


def test_the_order_of_the_rows_changes_no_cluster(load):
    rows = rows_of(two_typos, 40, 3, 100)
    clusters = [case.cluster for case in load.cases(rows)]
    assert [case.cluster for case in load.cases(rows[::-1])] == clusters


def test_texts_with_neighbours_at_every_distance_stay_apart(load):
    parts = (
        ("how do i", "can i", "may we"),
        ("stop", "check", "renew", "move"),
        ("my card", "a loan", "the pin", "our plan"),
    )
    cases = load.cases([{"input": " ".join(each), "expected": "a"} for each in itertools.product(*parts)])
    assert len({case.cluster for case in cases}) == 48


@pytest.mark.parametrize("encode", [quote, quote_plus])
def test_a_text_with_url_encoding_is_the_same(load, encode):
    texts = [f"{sentence(n)}?" for n in range(3)]
    cases = load.cases([{"input": text} for text in (*texts, encode(texts[0]))])
    clusters = {case.input: case.cluster for case in cases}
    assert clusters[texts[0]] == clusters[encode(texts[0])] != clusters[texts[1]]


def test_a_text_typed_without_its_accents_is_the_same(load):
    texts = ["Tôi muốn đổi mật khẩu", "Toi muon đoi mat khau", "Thẻ của tôi ở đâu"]
    clusters = {case.input: case.cluster for case in load.cases([{"input": text} for text in texts])}
    assert clusters[texts[0]] == clusters[texts[1]] != clusters[texts[2]]


@pytest.mark.parametrize(
    ("answer", "clusters"),
    [
        (lambda f, n: "abcd"[f % 4], 20),
        (lambda f, n: "abcd"[n % 4], 200),
        (lambda f, n: "a" if f else "b", 191),
    ],
    ids=["it tells the answer", "it tells nothing", "nearly all have that answer"],
)
def test_one_shared_sentence_ties_cases_if_it_tells_their_answer(load, answer, clusters):
    rows = [
        {
            "input": f"{sentence(f'{f}/{n}')}. {sentence(f, 6)}. {sentence(f'{n}.{f}')}.",
            "expected": answer(f, n),
        }
        for f in range(20)
        for n in range(10)
    ]
    assert len({case.cluster for case in load.cases(rows)}) == clusters


@pytest.mark.parametrize("rows", [rows_of(two_typos, 40, 4), form_rows(40, 6, 4)], ids=["typos", "forms"])
def test_a_draft_that_knows_the_seen_texts_by_heart_is_not_proposed(workspace, rows):
    rows = {row["input"]: row for row in rows}
    learnt = set()

    def answer(call):
        row = rows[call.messages[-1]["content"]]
        is_right = row["__family"] % 2 or ("Recall" in call.text and row["__family"] in learnt)
        return row["expected"] if is_right else {"north": "south"}.get(row["expected"], "north")

    with serving(ScriptedModel(answer)) as server:
        live = "Name the desk: north, south, east or west.\n"
        workspace.write("prompts/triage/v1.txt", live)
        workspace.write("draft.txt", f"{live}\nRecall the earlier messages.\n")
        workspace.write_cases(rows.values())
        use_server(workspace, server)
        evalset = load_target(open_project(workspace.root / "search.yaml"), "triage").evalset
        learnt.update(case.row["__family"] for case in evalset.seen)
        workspace.cli("run", "--candidate", "draft.txt")
    assert workspace.json("out/manifest.json")["verdict"] == "tie"
