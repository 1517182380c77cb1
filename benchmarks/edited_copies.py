"""How many holdout cases have an edited copy in a seen split: python -m benchmarks.edited_copies DATA_FOLDER

The originals are short texts of Banking77. The edits and the labels are generated.
"""

import random
import sys
from pathlib import Path

from benchmarks.grouping import banking_texts
from benchmarks.word_lists import word
from promptsearch.config.evalset import Splits
from promptsearch.evalset.case import Case, normalise, short_hash
from promptsearch.evalset.splits import split_cases
from promptsearch.evalset.unseal import unseal

FILES = {
    "80 texts, 5 times each": (80, 5, 0),
    "200, twice": (200, 2, 0),
    "30, 5 times, among 350 others": (30, 5, 350),
    "40, twice, among 320 others": (40, 2, 320),
    "20, twice, among 360 others": (20, 2, 360),
}
"""The originals, the rows that each has, and the texts without a copy."""


def two_typos(text, rng):
    for at in rng.sample(range(len(text) - 1), 2):
        text = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return text


def splice(dropped, added):
    """The edit that takes out so many words at a random place, and puts in so many."""

    def edit(text, rng):
        words = text.split()
        at = rng.randrange(len(words))
        words[at : at + dropped] = [word(rng) for _ in range(added)]
        return " ".join(words)

    return edit


EDITS = {
    "two typos": two_typos,
    "a word dropped": splice(1, 0),
    "a word replaced": splice(1, 1),
    "two words added": splice(0, 2),
    "a name in lower case": lambda text, rng: f"{text} {word(rng)} {word(rng)}",
}


def copied_rows(texts, edit, originals, times, rng):
    """Rows for `texts`, of which the first `originals` stand `times` times. `__family` is their text's place."""
    for family, text in enumerate(texts):
        label = rng.choice(("north", "south", "east", "west"))
        copies = [edit(text, rng) for _ in range(times - 1 if family < originals else 0)]
        for each in dict.fromkeys([text, *copies]):
            yield {"input": each, "expected": label, "__family": family}


def share_with_a_seen_copy(rows):
    cases = [
        Case(row["input"], short_hash(normalise(row["input"])), row["input"], {}, (row["expected"],), row, "")
        for row in rows
    ]
    evalset = split_cases(cases, Splits())
    seen = {case.row["__family"] for case in evalset.seen}
    return sum(case.row["__family"] in seen for case in unseal(evalset.holdout)) / len(evalset.holdout)


def main(data):
    short = sorted({text.strip() for text in banking_texts(data) if 7 <= len(text.split()) <= 11})
    for name, (originals, times, others) in FILES.items():
        print(f"{name}:")
        for kind, edit in EDITS.items():
            shares = []
            for rng in map(random.Random, range(10)):
                rows = copied_rows(rng.sample(short, originals + others), edit, originals, times, rng)
                shares.append(share_with_a_seen_copy(rows))
            print(f"  {kind}: {sum(shares) / len(shares):.1%} on average, at most {max(shares):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
