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
    "80 forms, 3 times each": (80, 3, 0, 0),
    "40, 10 times": (40, 10, 0, 0),
    "the same, 30% with typos": (40, 10, 0, 0.3),
    "10, 30 times": (10, 30, 0, 0),
    "20, 5 times, among 300 others": (20, 5, 300, 0),
    "4, 10 times, among 360 others": (4, 10, 360, 0),
}
"""The forms, the rows that each has, the texts that fill no form, and the share of rows with two typos."""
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


def main(data):
    short = sorted({text.strip() for text in banking_texts(data) if 5 <= len(text.split()) <= 9})
    for name, (forms, times, others, typos) in FILES.items():
        print(f"{name}:")
        for gaps in GAPS:
            shares = []
            for rng in map(random.Random, range(10)):
                rows = form_rows(rng.sample(short, forms + others), forms, times, gaps, rng)
                shares.append(share_with_a_seen_copy(with_typos(list(rows), typos, rng)))
            print(f"  {gaps} gaps: {sum(shares) / len(shares):.1%} on average, at most {max(shares):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
