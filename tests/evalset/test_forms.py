"""Texts that fill one form from lists of words are one cluster, however little they are alike."""

import random

import pytest

from benchmarks.edited_copies import share_with_a_seen_copy
from benchmarks.filled_forms import form_rows, with_typos
from tests.evalset.test_grouping import assert_one_cluster_and_split_each, sentence

FORMS = (
    "my {thing} arrived {state}",
    "is the {thing} in stock in {town}",
    "tracking shows the {thing} stuck in {town}",
    "can you ship a {thing} to {town}",
    "need an invoice for the {thing} sent to {town}",
    "insurance claim about the {state} {thing}",
    "i want a refund for the {state} {thing}",
    "why is the {thing} so expensive in {town}",
    "photo of the {thing} from {town} looks {state}",
    "who repairs a {thing} near {town}",
)
FILLINGS = {
    "thing": (
        "kettle",
        "sofa",
        "desk lamp",
        "office chair",
        "winter coat",
        "coffee grinder",
        "tent",
        "drill",
    ),
    "state": ("wet", "late", "scratched", "in pieces", "without a manual", "dented"),
    "town": ("leeds", "paris", "new york", "oslo", "cape town", "lima"),
}


def rows_of(forms, times, gaps, others=0):
    texts = [sentence(n, 4 + n % 4) for n in range(forms + others)]
    return list(form_rows(texts, forms, times, gaps, random.Random(0)))


@pytest.mark.parametrize("gaps", [3, 5])
@pytest.mark.parametrize(("forms", "times", "others"), [(80, 3, 0), (40, 10, 0), (20, 5, 300), (4, 10, 360)])
def test_the_texts_of_a_form_share_a_split_and_a_cluster(load, forms, times, others, gaps):
    evalset = load.target(rows_of(forms, times, gaps, others)).evalset
    assert_one_cluster_and_split_each(evalset, forms + others)


def test_forms_that_are_chained_by_what_fills_them_are_still_whole(load):
    rng = random.Random(0)
    rows = [
        {
            "input": form.format(**{name: rng.choice(words) for name, words in FILLINGS.items()}),
            "expected": "abcde"[family % 5],
            "__family": family,
        }
        for family, form in enumerate(FORMS)
        for _ in range(30)
    ]
    places = {(case.row["__family"], case.cluster) for case in load.cases(rows)}
    assert len(places) == len(FORMS)
    assert len({cluster for _, cluster in places}) > len(FORMS) / 2


def test_a_text_with_a_typo_in_a_fixed_word_joins_its_form(load):
    rows = rows_of(40, 6, 5)
    rows[0]["input"] = rows[0]["input"].replace(sentence(0, 1), "tpyo")
    assert "tpyo" in rows[0]["input"]
    assert_one_cluster_and_split_each(load.target(rows).evalset, 40)


def test_the_order_of_the_rows_changes_no_cluster(load):
    rows = rows_of(20, 5, 3, 100)
    assert [case.cluster for case in load.cases(rows[::-1])] == [case.cluster for case in load.cases(rows)]


def test_a_few_forms_that_make_up_the_task_are_no_clusters(load):
    rows = [
        {
            "input": f"{sentence(f'a{n}', 3)} {sentence(n % 4)} {sentence(f'b{n}', 5)}",
            "expected": "abc"[n % 3],
        }
        for n in range(200)
    ]
    assert len({case.cluster for case in load.cases(rows)}) == 200


def test_typos_in_many_of_their_texts_hide_few_forms():
    files = [with_typos(rows_of(40, 10, 5), 0.3, random.Random(seed)) for seed in range(5)]
    assert sum(map(share_with_a_seen_copy, files)) / len(files) < 0.03


@pytest.mark.parametrize("tells_answer", [True, False])
def test_a_form_before_free_text_is_a_cluster_if_it_tells_the_answer(load, tells_answer):
    rows = [
        row
        | {"input": f"{row['input']}. {sentence(f'a{n}')}. {sentence(f'b{n}')}."}
        | ({} if tells_answer else {"expected": "abcd"[n % 4]})
        for n, row in enumerate(rows_of(40, 10, 2))
    ]
    if tells_answer:
        assert_one_cluster_and_split_each(load.target(rows).evalset, 40)
    else:
        assert len({case.cluster for case in load.cases(rows)}) == len(rows)


def test_a_stock_sentence_that_names_a_topic_is_no_form(load):
    rows = [
        {
            "input": f"Ticket {n} about the {sentence(n % 20, 2)}. {sentence(f'a{n}')}.",
            "expected": "abcd"[n % 4],
        }
        for n in range(400)
    ]
    assert len({case.cluster for case in load.cases(rows)}) == len(rows)
