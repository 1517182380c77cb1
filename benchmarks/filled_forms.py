"""How many holdout cases fill a form that a seen case fills too: python -m benchmarks.filled_forms DATA_FOLDER

The forms are short texts of Banking77 with gaps put in. What fills the gaps, and the labels, are generated.
"""

import random
import sys
from pathlib import Path

from benchmarks.edited_copies import share_with_a_seen_copy, two_typos
from benchmarks.grouping import banking_texts
from benchmarks.word_lists import filled, form_of, word_lists

FILES = {
    "80 forms, 3 times each": (80, 3, 0, None),
    "40, 10 times": (40, 10, 0, None),
    "the same, 30% with typos": (40, 10, 0, "typos"),
    "the same, each before two other texts": (40, 10, 0, "tails"),
    "10, 30 times": (10, 30, 0, None),
    "20, 5 times, among 300 others": (20, 5, 300, None),
    "4, 10 times, among 360 others": (4, 10, 360, None),
}
"""The forms, the rows that each has, the texts that fill no form, and what is then done to the rows."""
GAPS = (2, 3, 5)


def form_rows(texts, forms, times, gaps, rng):
    """Rows for `texts`, of which the first `forms` are filled `times` times. `__family` is their text's place."""
    lists = word_lists(rng)
    for family, text in enumerate(texts):
        label = rng.choice(("north", "south", "east", "west"))
        form = form_of(text.split(), lists, gaps, rng)
        for each in dict.fromkeys(filled(form, rng) for _ in range(times)) if family < forms else [text]:
            yield {"input": each, "expected": label, "__family": family}


def with_typos(rows, share, rng):
    return [row | {"input": two_typos(row["input"], rng)} if rng.random() < share else row for row in rows]


def with_tails(rows, texts, rng):
    """The rows, each followed by two of the texts. No text is used twice."""
    tails = iter(rng.sample(texts, 2 * len(rows)))
    return [row | {"input": f"{row['input'].rstrip('.?!')}. {next(tails)} {next(tails)}"} for row in rows]


def main(data):
    short = sorted({text.strip() for text in banking_texts(data) if 5 <= len(text.split()) <= 9})
    for name, (forms, times, others, change) in FILES.items():
        print(f"{name}:")
        for gaps in GAPS:
            shares = []
            for rng in map(random.Random, range(10)):
                rows = list(form_rows(rng.sample(short, forms + others), forms, times, gaps, rng))
                rows = with_tails(rows, short, rng) if change == "tails" else rows
                rows = with_typos(rows, 0.3, rng) if change == "typos" else rows
                shares.append(share_with_a_seen_copy(rows))
            print(f"  {gaps} gaps: {sum(shares) / len(shares):.1%} on average, at most {max(shares):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
