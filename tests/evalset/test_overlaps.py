"""Cases that share a document, sentences, an id or a numbered conversation are one cluster."""

import pytest

from promptsearch.evalset.unseal import unseal
from tests.evalset.test_grouping import held_out, sentence


def prose(seed, start, end):
    return " ".join(f"{sentence(f'{seed}/{n}')}." for n in range(start, end))


def own(family, n):
    return sentence(f"{family}/{n}")


LANGUAGES = ("en", "de", "fr", "es")
RELATED = {
    "one document": lambda f, n: {"input": own(f, n), "context": prose(f"d{f}", 0, 4)},
    "overlapping chunks": lambda f, n: {"input": prose(f, 2 * n, 2 * n + 4)},
    "chunks of so many characters": lambda f, n: {"input": sentence(f, 250)[250 * n : 250 * n + 330]},
    "footers": lambda f, n: {"input": f"{sentence(f)}\n\n{prose(f'footer {n}', 0, 2)}"},
    "inside longer texts": lambda f, n: {
        "input": f"{prose(own(f, n), 0, 3 * n)} {sentence(f)}. {prose(own(f, n), 20, 20 + n)}"
    },
    "shuffled choices": lambda f, n: {
        "input": "\n".join([sentence(f, 4), *(sentence(f"{f}/{(n + k) % 4}", 2) for k in range(4))])
    },
    "translations": lambda f, n: {"input": own(f, n), "id": f},
    "a language after the id": lambda f, n: {"input": own(f, n), "id": f"q{f}-{LANGUAGES[n]}"},
    "a language before the id": lambda f, n: {"input": own(f, n), "id": f"{LANGUAGES[n]}_{f:03}"},
    "a key": lambda f, n: {"input": own(f, n), "key": f"faq.{f}", "locale": LANGUAGES[n]},
    "the English text": lambda f, n: {"input": own(f, n), "text_en": own(f, 0)},
    "turns in the id": lambda f, n: {"input": own(f, n), "id": f"conv_{f}_turn_{n}"},
    "variants in the id": lambda f, n: {"input": own(f, n), "id": f"q{f}-aug{n}" if n else f"q{f}"},
    "a call's id": lambda f, n: {"input": own(f, n), "CallSid": f"CA{f}"},
    "numbered turns": lambda f, n: {"input": own(f, n), "recording": f"{f}.wav", "Turn": n},
}


def rows_of(cells):
    return [{**cells(f, n), "expected": "abc"[f % 3]} for f in range(30) for n in range(4)]


@pytest.mark.parametrize("cells", RELATED.values(), ids=RELATED)
def test_related_cases_share_a_split_and_a_cluster(load, cells):
    rows = rows_of(cells)
    families = {row["input"]: n // 4 for n, row in enumerate(rows)}
    evalset = load.target(rows).evalset
    splits = (evalset.tuning, evalset.validation, unseal(evalset.holdout))
    places = {(families[c.row["input"]], c.cluster, n) for n, cases in enumerate(splits) for c in cases}
    assert len(places) == len({cluster for _, cluster, _ in places}) == 30
    assert all(splits)


def test_showing_the_document_moves_no_case(load):
    rows = rows_of(RELATED["one document"])
    shown = load.target(rows, prompt="{{context}} {{input}}").evalset
    assert held_out(shown) == held_out(load.target(rows).evalset)


UNRELATED = {
    "a handbook": lambda n: {"input": sentence(n), "context": prose(f"d{n % 10}", 0, 4)},
    "splits by hand": lambda n: {
        "input": sentence(n),
        "context": prose(f"d{n // 3}", 0, 4),
        "split": ("train", "dev", "test")[n % 3],
    },
    "a footer": lambda n: {"input": f"{sentence(n)}\n\n{sentence(f'footer {n % 10}')}"},
    "a greeting and a footer": lambda n: {
        "input": f"{sentence(n % 10, 3)} {sentence(f'own {n}', 8)} {sentence(10 + n % 10, 3)}"
    },
    "stock sentences": lambda n: {"input": f"{sentence(f'a{n % 23}')}. {sentence(f'b{n % 29}')}."},
    "a bot's menu": lambda n: {
        "input": [
            {"role": ("user", "assistant")[at % 2], "content": text}
            for at, text in enumerate(["Hi", "Pick one.", ("Cards", "Loans")[n % 2], "Go on.", sentence(n)])
        ]
    },
    "ids that start again": lambda n: {"input": sentence(n), "id": n % 40},
    "ids by batch": lambda n: {"input": sentence(n), "id": f"batch{n // 10}_{n % 10}"},
    "turns beside a category": lambda n: {"input": sentence(n), "turn": n % 4, "desk": n % 15},
}


@pytest.mark.parametrize("cells", UNRELATED.values(), ids=UNRELATED)
def test_cases_that_only_share_stock_material_stay_apart(load, cells):
    cases = load.cases([{**cells(n), "expected": "abc"[n % 3]} for n in range(120)])
    assert len({case.cluster for case in cases}) == 120


GREETINGS = ("Hi there,", "Guten Tag!", "Sorry to bother you, but", "To whom it may concern:")
CLOSINGS = ("Any help is appreciated.", "Let me know soon.", "Can someone look into this?", "Danke sehr.")


@pytest.mark.parametrize(("messages", "copies"), [(30, 4), (10, 12), (120, 1)])
def test_a_message_between_stock_phrases_is_one_cluster(load, messages, copies):
    def text(m, n):
        return (
            f"{GREETINGS[(m + n) % 4]} {sentence(m, 7)}{'.' * (m % 3 > 0)} {CLOSINGS[(m + n + n // 4) % 4]}"
        )

    rows = [
        {"input": text(m, n), "expected": "abc"[m % 3], "m": m}
        for m in range(messages)
        for n in range(copies)
    ]
    cases = load.cases(rows)
    assert (
        len({(case.row["m"], case.cluster) for case in cases}) == len({c.cluster for c in cases}) == messages
    )


def test_a_run_says_how_many_equal_rows_count_once(load):
    rows = [{"input": sentence(min(n, 9)), "expected": "a"} for n in range(15)]
    assert "count once: 5 of 15" in load.target(rows).evalset.reading.lines[1]


@pytest.mark.parametrize(("column", "named"), [("session_id", "`session_id`"), ("Group", "their `group`")])
def test_a_split_that_is_small_for_its_large_clusters_says_so(workspace, model, column, named):
    rows = ({"input": sentence(n), "expected": "abc"[n % 3], column: f"s{n % 2}"} for n in range(200))
    workspace.write_cases(rows)
    workspace.commit()
    said = workspace.cli("run", code=2).stderr
    assert "Its 200 cases make only 2 clusters" in said and named in said
